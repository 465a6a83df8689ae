cmocka_tests += {'options-values': {'sources': files('values.c', 'notes.c')}}

options_reference = executable(
  'options-reference',
  'reference.c',
  dependencies: logitsieve_internal_dep,
)
test('options-reference', options_reference, args: files('../../docs/options.md'))

if not json_c_dep.found()
  subdir_done()
endif

settings_test_dep = declare_dependency(
  link_with: static_library(
    'test-settings',
    files('notes.c', 'settings.c'),
    dependencies: [test_support_dep, logitsieve_json_internal_dep],
    build_by_default: false,
  ),
  dependencies: logitsieve_json_internal_dep,
)

foreach name : [
  'dialects',
  'effects',
  'ends',
  'formats',
  'front_ends',
  'keys',
  'meanings',
  'text',
  'warnings',
]
  cmocka_tests += {
    'options-' + name: {'sources': files(name + '.c'), 'dependencies': settings_test_dep},
  }
endforeach
