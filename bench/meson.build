with_bench = tools_option.allowed() and add_languages('cpp', native: false, required: tools_option)
if not with_bench
  subdir_done()
endif

bench_sources = files(
  'data.c',
  'halves.c',
  'main.c',
  'measure.c',
  'modes.c',
  'peers/sorts.cpp',
  'report.c',
  'scenarios.c',
  'suites/cliffs.c',
  'suites/device.c',
  'suites/kernels.c',
  'suites/loop.c',
  'suites/requests.c',
  'suites/scenarios.c',
  'suites/settings.c',
  'suites/stages.c',
  'suites/state.c',
  'suites/text.c',
  'suites/trace.c',
  '../src/tools/demo/demo_vocab.c',
)
bench_needs = [tools_common_dep, logitsieve_json_dep, json_c_dep]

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
