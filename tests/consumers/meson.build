# .ci/consumers.sh builds these outside the checkout as well, in every way that a user can.
test('consumer', executable('consumer', 'consumer.c', dependencies: logitsieve_dep))
test('structs-1.0', executable('structs-1.0', 'structs-1.0.c', dependencies: [logitsieve_dep, lsv_libm]))
if json_c_dep.found()
  structs_needs = [logitsieve_dep, logitsieve_json_dep, lsv_libm]
  test('structs-1.1', executable('structs-1.1', 'structs-1.1.c', dependencies: structs_needs))
endif
executable('option-names', 'option_names.c', dependencies: logitsieve_dep, build_by_default: false)

if add_languages('cpp', native: false, required: false)
  test('cpp-handles', executable('handles', 'handles.cpp', dependencies: logitsieve_dep))
endif
