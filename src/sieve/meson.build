lsv_sources += files(
  'curve.c',
  'device.c',
  'draw_first.c',
  'greatest.c',
  'input.c',
  'logprobs.c',
  'plan.c',
  'reach.c',
  'sieve.c',
)
