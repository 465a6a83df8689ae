foreach name : ['bad_calls', 'calls', 'cases', 'format_page', 'life', 'memory', 'saving', 'speculation']
  cmocka_tests += {'chain-' + name: {'sources': files(name + '.c')}}
endforeach
test_env += {'LSV_FIXTURES': meson.current_source_dir() / 'saved-v1'}
test_env += {'LSV_FORMAT_PAGE': meson.project_source_root() / 'docs/saved-state.md'}
