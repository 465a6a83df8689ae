foreach name : ['calls', 'clients', 'combinators', 'containers', 'references', 'refusals', 'rules', 'values']
  cmocka_tests += {
    'schema-' + name: {
      'sources': files(name + '.c', 'fixture.c'),
      'dependencies': logitsieve_json_internal_dep,
    },
  }
endforeach

# Python loads the shared libraries, which it cannot do if they need a sanitizer's runtime.
schema_python = find_program('python3', required: false)
is_loadable = get_option('default_library') != 'static' and get_option('b_sanitize') == 'none'
if schema_python.found() and is_loadable
  foreach part : ['own', 'shared']
    test(
      'schema-walks-' + part,
      schema_python,
      args: [files('in_venv.py', 'test_walks.py'), logitsieve_json.full_path(), part],
      depends: logitsieve_json,
      env: test_env,
      suite: 'slow',
      timeout: 900,
    )
  endforeach
endif
