if not json_c_dep.found()
  subdir_done()
endif

foreach name : ['reading', 'refusals', 'released_state', 'writing']
  cmocka_tests += {'json-' + name: {'sources': files(name + '.c'), 'dependencies': settings_test_dep}}
endforeach

test_env += {'LSV_VERSION_2_FIXTURES': meson.current_source_dir() / 'saved-v2'}

subdir('schema')
subdir('tools')

# Sanitizers and emulators do not keep to a limit on memory.
is_plain_build = get_option('b_sanitize') == 'none' and not meson.is_cross_build()
if is_plain_build and host_machine.system() == 'linux'
  cmocka_tests += {'json-memory': {'sources': files('memory.c'), 'dependencies': settings_test_dep}}
endif

# glibc loads a locale from any folder, so the test need not have one installed.
localedef = find_program('localedef', required: false)
has_german = import('fs').exists('/usr/share/i18n/locales/de_DE')
if localedef.found() and has_german and not meson.is_cross_build()
  test(
    'json-locale',
    executable('test-json-locale', 'locale.c', dependencies: [test_support_dep, settings_test_dep]),
    depends: custom_target(
      'comma',
      output: 'comma',
      command: [localedef, '-i', 'de_DE', '-f', 'ISO-8859-1', '@OUTPUT@'],
    ),
    env: {'LOCPATH': meson.current_build_dir()},
  )
endif
