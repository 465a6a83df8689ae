llama_prefix = get_option('llama')
llama_dep = dependency('', required: false)
if llama_prefix != ''
  llama_lib = llama_prefix / 'lib'
  llama_dep = declare_dependency(
    compile_args: ['-isystem', llama_prefix / 'include', '-DHAVE_LLAMA'],
    dependencies: [
      cc.find_library('llama', dirs: llama_lib),
      cc.find_library('ggml', dirs: llama_lib),
      cc.find_library('ggml-base', dirs: llama_lib),
    ],
    link_args: ['-Wl,-rpath,' + llama_lib, '-Wl,-rpath-link,' + llama_lib],
  )
endif

subdir('support')
