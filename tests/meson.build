cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

test_include = include_directories('.')

subdir('support')
subdir('kernels')
subdir('stages')
subdir('chain')
subdir('vocab')
subdir('grammar')
subdir('guide')
subdir('options')
subdir('peer')
