foreach name : ['edges', 'equivalence', 'flushing', 'inputs', 'intervals', 'outputs', 'shortcuts', 'shortlists']
  cmocka_tests += {'sieve-' + name: {'sources': files(name + '.c')}}
endforeach
