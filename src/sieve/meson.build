lsv_sources += files(
  'device.c',
  'draw_first.c',
  'input.c',
  'logprobs.c',
  'plan.c',
  'reach.c',
  'sieve.c',
)
