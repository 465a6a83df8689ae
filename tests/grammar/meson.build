cmocka_tests += {
  'grammar-limits': {'sources': files('fixture.c', 'limits.c')},
  'grammar-matcher': {'sources': files('matcher.c')},
  'grammar-memory': {'sources': files('fixture.c', 'memory.c')},
  'grammar-misfires': {'sources': files('misfires.c')},
  'grammar-params': {'sources': files('fixture.c', 'params.c')},
  'grammar-patterns': {'sources': files('backtrack.c', 'patterns.c')},
  'grammar-property': {'sources': files('fixture.c', 'generate.c', 'property.c', 'recognise.c')},
  'grammar-syntax': {'sources': files('fixture.c', 'syntax.c')},
  'grammar-tokens': {'sources': files('fixture.c', 'tokens.c')},
}
