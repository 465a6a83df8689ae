foreach name : ['edges', 'equivalence', 'flushing', 'inputs', 'outputs', 'shortlists']
  cmocka_tests += {'sieve-' + name: {'sources': files(name + '.c')}}
endforeach
