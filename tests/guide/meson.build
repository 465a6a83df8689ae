guide_fixture = files('fixture.c')
cmocka_tests += {
  'trigger-patterns': {'sources': [guide_fixture, files('patterns.c', 'backtrack.c')]},
  'matcher': {'sources': [guide_fixture, files('matcher.c')]},
  'guide-grammar': {'sources': [guide_fixture, files('chain.c')]},
  'guide-budget': {'sources': [guide_fixture, files('budget.c')]},
  'guide-saved': {'sources': [guide_fixture, files('saved.c')]},
  'guide-sequences': {'sources': [guide_fixture, files('sequences.c')]},
}

if llama_dep.found()
  cmocka_tests += {
    'llama-lazy': {'sources': [guide_fixture, files('llama_lazy.c')], 'dependencies': llama_dep},
  }
endif
