lsv_sources += files('breakers.c', 'pieces.c', 'shapes.c', 'slices.c', 'vocab.c')
