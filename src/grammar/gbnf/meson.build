lsv_sources += files(
  'builder.c',
  'compile.c',
  'distinct_members.c',
  'expressions.c',
  'factor.c',
  'forms.c',
  'link.c',
  'lists.c',
  'prune.c',
  'source.c',
  'syntax.c',
  'terminals.c',
)
