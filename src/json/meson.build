json_c_dep = dependency('json-c', version: '>= 0.15', required: get_option('json'))
if not json_c_dep.found()
  subdir_done()
endif

subdir('schema')
subdir('tools')

logitsieve_json = library(
  'logitsieve-json',
  files(
    'compile.c',
    'formats.c',
    'lists.c',
    'parse.c',
    'read.c',
    'screen.c',
    'typed_lists.c',
    'values.c',
    'write.c',
  ),
  lsv_schema_sources,
  lsv_tool_call_sources,
  c_args: lsv_args,
  dependencies: [logitsieve_dep, json_c_dep],
  gnu_symbol_visibility: 'hidden',
  version: lsv_abi_version,
  darwin_versions: lsv_abi_version,
  install: true,
)
logitsieve_json_dep = declare_dependency(link_with: logitsieve_json, dependencies: logitsieve_dep)
meson.override_dependency('logitsieve-json', logitsieve_json_dep)
pkgconfig.generate(
  logitsieve_json,
  description: 'Reads and writes logitsieve\'s options as JSON',
  requires: logitsieve,
)

# For tests that link the internal core, so that they hold one copy of it.
logitsieve_json_internal_dep = declare_dependency(
  link_with: static_library(
    'logitsieve-json-internal',
    objects: logitsieve_json.extract_all_objects(recursive: false),
    build_by_default: false,
  ),
  dependencies: [logitsieve_internal_dep, json_c_dep],
)
