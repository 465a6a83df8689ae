lsv_sources += files('candidates.c', 'counts.c', 'estimate.c', 'gather.c')
lsv_sources += files('rough_spread.c', 'row.c', 'row_blocks.c', 'row_sums.c', 'stand_ins.c')
lsv_sources += files('summary.c', 'workspace.c')
