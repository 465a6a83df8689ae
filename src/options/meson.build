lsv_sources += files(
  'dialects.c',
  'get.c',
  'names.c',
  'notes.c',
  'order.c',
  'plan.c',
  'set.c',
  'store.c',
  'table.c',
)
