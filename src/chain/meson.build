lsv_sources += files('guide_budget.c', 'reasoning.c')
lsv_sources += files('guide.c', 'guide_grammar.c')
