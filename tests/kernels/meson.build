cmocka_tests += {
  'kernel-sets': {'sources': files('test_sets.c')},
  'elementary': {'sources': files('test_elementary.c')},
}
