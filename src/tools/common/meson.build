tools_include = include_directories('..')

# Recipes, the mock device and the file readers need only the C library, so that tests and fuzzers build anywhere.
tools_recipe_sources = files('device.c', 'recipe.c')
tools_files_dep = declare_dependency(
  sources: files('files.c', 'npy.c'),
  include_directories: [tools_include, lsv_include],
)

tools_common_dep = declare_dependency(
  link_with: static_library(
    'tools-common',
    files('device.c', 'fatal.c', 'files.c', 'npy.c', 'read.c', 'recipe.c', 'timing.c'),
    include_directories: lsv_include,
    # R must be as fast as it can be, whatever the build type.
    override_options: ['optimization=3'],
    build_by_default: false,
  ),
  include_directories: tools_include,
  compile_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  dependencies: [logitsieve_dep, lsv_libm],
)
