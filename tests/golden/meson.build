golden = executable('golden', files('golden.c'), dependencies: logitsieve_dep)
test('golden', golden)
