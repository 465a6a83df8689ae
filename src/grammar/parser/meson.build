lsv_sources += files(
  'automaton.c',
  'cache.c',
  'mask.c',
  'parser.c',
  'proof.c',
  'store.c',
  'tally.c',
  'worklist.c',
)
