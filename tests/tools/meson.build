demo_data_dep = declare_dependency(
  compile_args: '-DDEMO_DATA="@0@"'.format(meson.project_source_root() / 'src/tools/demo/data'),
)
cmocka_tests += {'npy': {'sources': files('npy.c'), 'dependencies': [tools_files_dep, demo_data_dep]}}

tools_test = files('test_tools.py')
tools_python = find_program('python3')
if tools_option.allowed()
  test('demo', tools_python, args: [tools_test, demo, 'Demo'], timeout: 120)
endif
if with_bench and llama_dep.found()
  test('bench', tools_python, args: [tools_test, bench, 'Benchmark'], suite: 'slow', timeout: 300)
endif
