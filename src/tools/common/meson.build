# The file readers need only the C library, so that their tests and fuzzer build anywhere.
tools_files_dep = declare_dependency(
  sources: files('files.c', 'npy.c'),
  include_directories: [include_directories('..'), lsv_include],
)

tools_common_dep = declare_dependency(
  link_with: static_library(
    'tools-common',
    files('fatal.c', 'files.c', 'npy.c', 'read.c', 'timing.c'),
    include_directories: lsv_include,
    # R must be as fast as it can be, whatever the build type.
    override_options: ['optimization=3'],
    build_by_default: false,
  ),
  include_directories: include_directories('..'),
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [logitsieve_dep, lsv_libm],
)
