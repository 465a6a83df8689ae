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

# The benchmark and the demo are for POSIX systems, and read settings as JSON.
tools_option = get_option('tools').require(
  host_machine.system() != 'windows' and json_c_dep.found(),
  error_message: 'the benchmark and the demo need a POSIX system and json-c',
)
with_bench = tools_option.allowed() and add_languages('cpp', native: false, required: tools_option)
if not with_bench
  subdir_done()
endif

bench_sources = files(
  'data.c',
  'halves.c',
  'main.c',
  'measure.c',
  'peers/sorts.cpp',
  'recipe.c',
  'report.c',
  'suites/cliffs.c',
  'suites/kernels.c',
  'suites/loop.c',
  'suites/scenarios.c',
  'suites/settings.c',
  'suites/stages.c',
  'suites/state.c',
  'suites/trace.c',
)
bench_needs = [bench_support_dep, logitsieve_json_dep, json_c_dep]

if llama_dep.found()
  bench_sources += files('peers/ggml.c', 'peers/llama.c')
  bench_needs += [llama_dep, cc.find_library('ggml-cpu', dirs: llama_lib)]
endif

highway_dep = dependency('libhwy-contrib', required: false)
if highway_dep.found()
  bench_needs += declare_dependency(
    compile_args: '-DHAVE_HIGHWAY',
    dependencies: [highway_dep, dependency('libhwy')],
  )
endif

bench = executable('bench', bench_sources, dependencies: bench_needs)

subdir('grammar')
