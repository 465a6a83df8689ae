test_support_needs = [cmocka_dep, logitsieve_internal_dep]
test_support_dep = declare_dependency(
  link_with: static_library(
    'test-support',
    files('allocator.c', 'check.c', 'random.c', 'shared.c', 'text_fixture.c'),
    files('as_chain.c', 'as_functions.c', 'parameters.c', 'plain.c', 'random_stages.c', 'rows.c'),
    include_directories: test_include,
    dependencies: test_support_needs,
    build_by_default: false,
  ),
  include_directories: test_include,
  dependencies: test_support_needs,
)
