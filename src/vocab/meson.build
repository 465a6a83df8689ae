lsv_sources += files('breakers.c', 'completions.c', 'phrases.c', 'pieces.c', 'shapes.c', 'shared.c', 'slices.c', 'tokenize.c', 'vocab.c')
