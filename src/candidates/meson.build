lsv_sources += files('candidates.c', 'gather.c', 'row.c', 'summary.c', 'workspace.c')
