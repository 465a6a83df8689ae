cmocka_tests += {'base-structs': {'sources': files('structs.c')}}
