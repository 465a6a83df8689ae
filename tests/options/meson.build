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

foreach name : ['dialects', 'effects', 'keys', 'reading', 'refusals', 'writing']
  cmocka_tests += {
    'options-' + name: {'sources': files(name + '.c'), 'dependencies': settings_test_dep},
  }
endforeach

# glibc loads a locale from any folder, so the test need not have one installed.
localedef = find_program('localedef', required: false)
has_german = import('fs').exists('/usr/share/i18n/locales/de_DE')
if localedef.found() and has_german and not meson.is_cross_build()
  test(
    'options-locale',
    executable('test-options-locale', 'locale.c', dependencies: [test_support_dep, settings_test_dep]),
    depends: custom_target(
      'comma',
      output: 'comma',
      command: [localedef, '-i', 'de_DE', '-f', 'ISO-8859-1', '@OUTPUT@'],
    ),
    env: {'LOCPATH': meson.current_build_dir()},
  )
endif
