lsv_private_include = include_directories('.')
lsv_libm = cc.find_library('m', required: false)

# Seeded tokens depend on every rounding, so these come after whatever flags a parent project sets.
if cc.get_id() == 'msvc'
  # It fuses nothing under /fp:precise since Visual Studio 2022, which the atomics need anyway.
  lsv_args = ['/fp:precise', '/experimental:c11atomics']
elif cc.get_argument_syntax() == 'msvc' # clang-cl
  lsv_args = ['/fp:precise', '/clang:-ffp-contract=off']
else
  lsv_args = ['-fno-fast-math', '-ffp-contract=off']
endif
if host_machine.system() == 'windows' and get_option('default_library') != 'static'
  lsv_args += '-DLSV_BUILDING_DLL'
endif

lsv_sources = []
lsv_kernel_sets = []
subdir('base')
subdir('kernels')
subdir('vocab')
subdir('candidates')
subdir('stages')
subdir('grammar')
subdir('sieve')
subdir('constraints')
subdir('chain')
subdir('options')

logitsieve = library(
  'logitsieve',
  lsv_sources,
  c_args: lsv_args,
  include_directories: [lsv_include, lsv_private_include],
  link_whole: lsv_kernel_sets,
  dependencies: lsv_libm,
  gnu_symbol_visibility: 'hidden',
  version: lsv_abi_version,
  darwin_versions: lsv_abi_version,
  install: true,
)
logitsieve_dep = declare_dependency(link_with: logitsieve, include_directories: lsv_include)
meson.override_dependency('logitsieve', logitsieve_dep)
pkgconfig.generate(logitsieve, description: 'Picks a language model\'s next token')

# For tests and benchmarks that go below the public API.
logitsieve_internal_dep = declare_dependency(
  link_with: static_library(
    'logitsieve-internal',
    objects: logitsieve.extract_all_objects(recursive: true),
    link_whole: lsv_kernel_sets,
    build_by_default: false,
  ),
  include_directories: [lsv_include, lsv_private_include],
  dependencies: lsv_libm,
)

subdir('json')
subdir('package')
