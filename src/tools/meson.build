llama_prefix = get_option('llama')
llama_dep = dependency('', required: false)
if llama_prefix != ''
  llama_lib = llama_prefix / 'lib'
  llama_dep = declare_dependency(
    # Newer versions deprecate llama_decode, for a call that b9222 lacks.
    compile_args: ['-isystem', llama_prefix / 'include', '-DHAVE_LLAMA', '-Wno-deprecated-declarations'],
    dependencies: [
      cc.find_library('llama', dirs: llama_lib),
      cc.find_library('ggml', dirs: llama_lib),
      cc.find_library('ggml-base', dirs: llama_lib),
    ],
    link_args: ['-Wl,-rpath,' + llama_lib, '-Wl,-rpath-link,' + llama_lib],
  )
endif

subdir('common')

# The benchmark and the demo are for POSIX systems, and read settings as JSON.
tools_option = get_option('tools').require(
  host_machine.system() != 'windows' and json_c_dep.found(),
  error_message: 'the benchmark and the demo need a POSIX system and json-c',
)
if tools_option.allowed()
  subdir('demo')
  if llama_dep.found()
    subdir('generate')
  endif
endif
