test_support_needs = [cmocka_dep, logitsieve_internal_dep, declare_dependency(include_directories: tools_include)]
test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    files('allocator.c', 'check.c', 'random.c', 'shared.c', 'text_fixture.c'),
    files('chains.c', 'model.c', 'plain.c', 'random_stages.c', 'rows.c'),
    tools_recipe_sources,
    c_args: '-DSOURCE_ROOT="@0@"'.format(meson.project_source_root()),
    include_directories: test_include,
    dependencies: test_support_needs,
    build_by_default: false,
  ),
  include_directories: test_include,
  dependencies: test_support_needs,
)
