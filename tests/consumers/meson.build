# .ci/consumers.sh builds these outside the checkout as well, in every way that a user can.
test('consumer', executable('consumer', 'consumer.c', dependencies: logitsieve_dep))
test('structs', executable('structs', 'structs.c', dependencies: [logitsieve_dep, lsv_libm]))
executable('option-names', 'option_names.c', dependencies: logitsieve_dep, build_by_default: false)

if add_languages('cpp', native: false, required: false)
  test('cpp-handles', executable('handles', 'handles.cpp', dependencies: logitsieve_dep))
endif
