if not llama_dep.found()
  subdir_done()
endif

adapter_needs = [llama_dep]
if cc.has_function('llama_sampler_copy', dependencies: llama_dep)
  adapter_needs += declare_dependency(compile_args: '-DHAVE_SAMPLER_COPY')
endif

cmocka_tests += {
  'llama-adapter': {'sources': files('adapter.c', 'elsewhere.c'), 'dependencies': adapter_needs},
  'llama-backend': {'sources': files('backend.c', 'puppet.c'), 'dependencies': llama_dep},
  'llama-vocab': {'sources': files('vocab.c'), 'dependencies': [llama_dep, gguf_vocabs_dep]},
}

# The headers compile alone as C99 and as C++11.
adapter_standards = {'c': 'c_std=c99'}
if add_languages('cpp', native: false, required: false)
  adapter_standards += {'cpp': 'cpp_std=c++11'}
endif
foreach extension, standard : adapter_standards
  static_library(
    'adapter-alone-' + extension,
    import('fs').copyfile('alone.c', 'alone.' + extension),
    dependencies: [logitsieve_dep, llama_dep],
    override_options: [standard],
  )
endforeach

if not is_variable('generate')
  subdir_done()
endif

# These need the model that `./run setup model` fetches. LSV_MODEL names another.
engine_needs = declare_dependency(
  include_directories: include_directories('../../src/tools'),
  link_with: generate_parts,
  dependencies: generate_needs,
)
foreach name : ['backend-text', 'replies', 'text', 'trace']
  cmocka_tests += {
    'engine-' + name: {
      'sources': files(name.underscorify() + '.c', 'fixture.c'),
      'dependencies': engine_needs,
      'suite': 'slow',
      'timeout': 600,
    },
  }
endforeach

engine_python = find_program('python3', required: false)
if engine_python.found()
  print_logits = executable('print-logits', files('print_logits.c'), dependencies: engine_needs)
  foreach name, program : {'generate': generate, 'requests': generate, 'convert': print_logits}
    test(
      'engine-' + name,
      engine_python,
      args: [files('test_@0@.py'.format(name)), program],
      suite: 'slow',
      timeout: 600,
    )
  endforeach
endif
