lsv_sources += files('guide_budget.c', 'reasoning.c')
