foreach name : ['bad_calls', 'calls', 'cases', 'life', 'memory', 'saving', 'speculation']
  cmocka_tests += {'chain-' + name: {'sources': files(name + '.c')}}
endforeach
test_env += {'LSV_FIXTURES': meson.current_source_dir() / 'saved-v1'}
