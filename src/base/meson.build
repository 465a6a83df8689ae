lsv_sources += files('bytes.c', 'error.c', 'memory.c', 'status.c', 'structs.c')
