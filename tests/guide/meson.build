cmocka_tests += {
  'trigger-patterns': {'sources': files('patterns.c', 'backtrack.c', 'fixture.c')},
  'matcher': {'sources': files('matcher.c', 'fixture.c')},
}

if llama_dep.found()
  cmocka_tests += {
    'llama-lazy': {'sources': files('llama_lazy.c', 'fixture.c'), 'dependencies': llama_dep},
  }
endif
