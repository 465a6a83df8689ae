# libFuzzer comes with clang. .ci/fuzz.sh builds these, with the library instrumented.
if not cc.has_argument('-fsanitize=fuzzer-no-link')
  subdir_done()
endif

fuzz_targets = {
  'calls': [],
  'grammar': [],
  'npy': tools_files_dep,
  'pattern': declare_dependency(sources: pattern_fixture),
  'state': [],
  'triggers': [],
}
if json_c_dep.found()
  foreach name : ['options', 'schema', 'tools']
    fuzz_targets += {name: logitsieve_json_internal_dep}
  endforeach
endif
fuzz_support = static_library(
  'fuzz-support',
  files('fuzz.c', 'walk.c'),
  dependencies: test_support_dep,
  build_by_default: false,
)
fuzzers = []
foreach name, needs : fuzz_targets
  fuzzers += executable(
    'fuzz-' + name,
    name + '.c',
    link_with: fuzz_support,
    link_args: '-fsanitize=fuzzer',
    dependencies: [test_support_dep, needs],
    build_by_default: false,
  )
endforeach
alias_target('fuzzers', fuzzers)
