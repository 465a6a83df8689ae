lsv_sources += files('bytes.c', 'error.c', 'memory.c', 'sequences.c', 'status.c', 'structs.c')
