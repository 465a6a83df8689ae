if json_c_dep.found() and llama_dep.found()
  cmocka_tests += {
    'llama-dialect': {
      'sources': files('llama_dialect.c'),
      'dependencies': [settings_test_dep, llama_dep],
    },
  }
endif

# Python loads the shared libraries, which it cannot do if they need a sanitizer's runtime.
dialect_python = find_program('python3', required: false)
if (
  json_c_dep.found()
  and dialect_python.found()
  and get_option('default_library') != 'static'
  and get_option('b_sanitize') == 'none'
)
  test(
    'transformers-dialect',
    dialect_python,
    args: [files('test_transformers_dialect.py'), logitsieve.full_path(), logitsieve_json.full_path()],
    depends: [logitsieve, logitsieve_json],
    suite: 'slow',
    timeout: 600,
  )
endif

if not llama_dep.found()
  test('llama', executable('no-llama', files('no_llama.c')))
  subdir_done()
endif

llama_needs = [llama_dep, gguf_vocabs_dep]
cmocka_tests += {
  'llama-stages': {'sources': files('llama_stages.c'), 'dependencies': llama_dep},
  'llama-breakers': {'sources': files('llama_breakers.c'), 'dependencies': llama_needs},
  'llama-infill': {'sources': files('llama_infill.c'), 'dependencies': llama_needs},
  'llama-grammar': {'sources': files('llama_grammar.c'), 'dependencies': llama_needs},
  'llama-grammar-long': {
    'sources': files('llama_grammar.c'),
    'dependencies': [llama_needs, declare_dependency(compile_args: '-DLONG_RUN')],
    'suite': 'slow',
    'timeout': 1200,
  },
}
