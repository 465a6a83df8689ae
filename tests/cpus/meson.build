# The same tests with the AVX-512 kernels compiled through SIMDe. .ci/cpus.sh builds and runs them.
if host_machine.cpu_family() != 'x86_64' or not cc.has_header('simde/x86/avx512.h')
  subdir_done()
endif

# Linked as objects, so that the linker leaves the library's own two files in their archive.
simde_objects = static_library(
  'simde',
  files('../../src/kernels/avx512.c', 'simde/dispatch.c'),
  c_args: lsv_args + '-Wno-psabi',
  include_directories: [include_directories('simde'), lsv_include, lsv_private_include],
  override_options: ['optimization=1'],
  build_by_default: false,
).extract_all_objects(recursive: false)

foreach name, sources : {
  'golden': files('../golden/golden.c'),
  'kernel-sets': cmocka_tests['kernel-sets']['sources'],
  'sieve-equivalence': cmocka_tests['sieve-equivalence']['sources'],
}
  executable(
    'simde-' + name,
    sources,
    objects: simde_objects,
    dependencies: test_support_dep,
    build_by_default: false,
  )
endforeach
