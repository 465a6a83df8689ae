lsv_sources += files('budget.c', 'constraints.c', 'grammar.c', 'reasoning.c')
