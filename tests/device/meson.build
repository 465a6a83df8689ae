foreach name : ['records']
  cmocka_tests += {'device-' + name: {'sources': files(name + '.c')}}
endforeach
