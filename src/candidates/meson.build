lsv_sources += files('candidates.c', 'counts.c', 'estimate.c', 'gather.c')
lsv_sources += files('rough_spread.c', 'row.c', 'row_blocks.c', 'row_sums.c', 'summary.c', 'workspace.c')
