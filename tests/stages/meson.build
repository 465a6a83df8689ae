foreach name : ['bad_stages', 'counts', 'draw_page', 'references', 'statistics', 'values']
  cmocka_tests += {'stages-' + name: {'sources': files(name + '.c')}}
endforeach
