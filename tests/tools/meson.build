demo_data_dep = declare_dependency(
  compile_args: '-DDEMO_DATA="@0@"'.format(meson.project_source_root() / 'docs/examples/data'),
)
cmocka_tests += {'npy': {'sources': files('npy.c'), 'dependencies': [bench_files_dep, demo_data_dep]}}
