cmocka_tests += {
  'trigger-patterns': {'sources': files('patterns.c', 'backtrack.c', 'fixture.c')},
  'matcher': {'sources': files('matcher.c', 'fixture.c')},
}
