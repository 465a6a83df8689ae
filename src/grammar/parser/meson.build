lsv_sources += files(
  'automaton.c',
  'cache.c',
  'forced_text.c',
  'mask.c',
  'parser.c',
  'proof.c',
  'sharing.c',
  'store.c',
  'tally.c',
  'walk.c',
  'worklist.c',
)
