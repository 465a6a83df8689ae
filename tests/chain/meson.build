foreach name : [
  'bad_calls',
  'calls',
  'cases',
  'edges',
  'equivalence',
  'inputs',
  'life',
  'memory',
  'outputs',
  'shortlists',
  'speculation',
]
  cmocka_tests += {'chain-' + name: {'sources': files(name + '.c')}}
endforeach
