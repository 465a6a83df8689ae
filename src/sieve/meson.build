lsv_sources += files(
  'device.c',
  'draw_first.c',
  'input.c',
  'logprobs.c',
  'plan.c',
  'rough_spread.c',
  'sieve.c',
)
