lsv_sources += files('breakers.c', 'pieces.c', 'vocab.c')
