lsv_sources += files('pattern.c', 'pattern_syntax.c', 'scanner.c', 'threads.c')
