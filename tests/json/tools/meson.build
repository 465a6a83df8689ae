foreach name : ['calls', 'limits', 'requests', 'structural_tags', 'walks']
  cmocka_tests += {
    'tool-' + name.replace('_', '-'): {
      'sources': files(name + '.c', 'fixture.c'),
      'dependencies': settings_test_dep,
    },
  }
endforeach
