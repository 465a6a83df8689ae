subdir('parser')
subdir('pattern')
subdir('gbnf')
lsv_sources += files('grammar.c', 'matcher.c', 'names.c', 'triggers.c')
