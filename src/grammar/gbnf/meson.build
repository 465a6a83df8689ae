lsv_sources += files(
  'builder.c',
  'compile.c',
  'factor.c',
  'link.c',
  'source.c',
  'syntax.c',
  'terminals.c',
)
