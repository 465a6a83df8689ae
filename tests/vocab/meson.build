cmocka_tests += {'vocab': {'sources': files('vocab.c')}}
