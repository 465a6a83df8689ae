foreach name : ['bad_stages', 'draw_page', 'references', 'statistics', 'values']
  cmocka_tests += {'stages-' + name: {'sources': files(name + '.c')}}
endforeach
