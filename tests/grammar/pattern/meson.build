pattern_fixture = files('fixture.c')
foreach name : ['formats', 'limits', 'numbers', 'property', 'syntax']
  cmocka_tests += {'pattern-' + name: {'sources': pattern_fixture + files(name + '.c')}}
endforeach
