lsv_sources += files('guide.c', 'guide_budget.c', 'guide_grammar.c', 'reasoning.c')
