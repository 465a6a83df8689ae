lsv_sources += files('candidates.c', 'counts.c', 'gather.c', 'row.c', 'summary.c', 'workspace.c')
