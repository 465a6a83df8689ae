cmocka_tests += {
  'grammar-distinct': {'sources': files('distinct.c', 'fixture.c')},
  'grammar-forced': {'sources': files('fixture.c', 'forced.c')},
  'grammar-forms': {'sources': files('fixture.c', 'forms.c')},
  'grammar-limits': {'sources': files('fixture.c', 'limits.c')},
  'grammar-lists': {'sources': files('fixture.c', 'lists.c')},
  'grammar-matcher': {'sources': files('matcher.c')},
  'grammar-memory': {'sources': files('fixture.c', 'memory.c')},
  'grammar-misfires': {'sources': files('misfires.c')},
  'grammar-params': {'sources': files('fixture.c', 'params.c')},
  'grammar-patterns': {'sources': files('backtrack.c', 'patterns.c')},
  'grammar-property': {'sources': files('fixture.c', 'generate.c', 'property.c', 'recognise.c')},
  'grammar-sharing': {'sources': files('fixture.c', 'sharing.c')},
  'grammar-syntax': {'sources': files('fixture.c', 'syntax.c')},
  'grammar-tokens': {'sources': files('fixture.c', 'tokens.c')},
}
subdir('pattern')
