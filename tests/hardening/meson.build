cmocka_tests += {'corners': {'sources': files('corners.c')}}

if not json_c_dep.found()
  subdir_done()
endif

cmocka_tests += {
  'allocation': {
    'sources': files('allocation.c', 'server.c'),
    'dependencies': logitsieve_json_internal_dep,
  },
  'costs': {'sources': files('costs.c'), 'dependencies': logitsieve_json_internal_dep},
  'threads': {
    'sources': files('threads.c', 'server.c'),
    'dependencies': [logitsieve_json_internal_dep, dependency('threads')],
  },
}

limits_test = executable(
  'test-stated-limits',
  'limits.c',
  dependencies: [test_support_dep, logitsieve_json_internal_dep],
)
test('stated-limits', limits_test)
test('stated-limits-large', limits_test, args: 'large', suite: 'slow', timeout: 300)
