foreach name : ['phrases', 'tokenize']
  cmocka_tests += {'vocab-' + name: {'sources': files(name + '.c')}}
endforeach
cmocka_tests += {'vocab': {'sources': files('vocab.c')}}
