project(
  'logitsieve',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.1',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=3', 'default_library=both'],
)

# The soname's number changes only if the ABI breaks, whatever the release is called.
lsv_abi_version = '1.1.0'

cc = meson.get_compiler('c')
pkgconfig = import('pkgconfig')
add_project_arguments(
  cc.get_supported_arguments('-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wvla'),
  language: 'c',
)

lsv_include = include_directories('include')
install_subdir('include/logitsieve', install_dir: get_option('includedir'))
subdir('src')

# A project that embeds this one builds the libraries alone.
if not meson.is_subproject()
  subdir('src/tools')
  subdir('bench')
  subdir('docs/examples')
  subdir('tests')
endif
