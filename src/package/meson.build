# CMake's package files are written by hand, so that installing them does not need CMake.
fs = import('fs')
prefix = get_option('prefix')
cmake_dir = get_option('libdir') / 'cmake/logitsieve'
has_shared = get_option('default_library') != 'static'

cmake_values = {
  'version': meson.project_version(),
  'pointer_size': cc.sizeof('void *'),
  'cmake_dir': prefix / cmake_dir,
  'include_dir': prefix / get_option('includedir'),
  'lib_dir': prefix / get_option('libdir'),
  'shared_dir': prefix / get_option(host_machine.system() == 'windows' ? 'bindir' : 'libdir'),
  'shared_name': has_shared ? fs.name(logitsieve.full_path()) : '',
  'has_static': get_option('default_library') != 'shared' ? 'TRUE' : 'FALSE',
  'has_json': json_c_dep.found() ? 'TRUE' : 'FALSE',
  'import_name': cc.get_argument_syntax() == 'msvc' ? 'logitsieve.lib' : 'liblogitsieve.dll.a',
  'libm': lsv_libm.found() ? 'm' : '',
}
foreach name : ['logitsieve-config.cmake', 'logitsieve-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: cmake_dir,
  )
endforeach
