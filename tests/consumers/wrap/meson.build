# A parent project whose own flags would change the tokens, if they reached the library unopposed.
project('consumer', 'c', default_options: ['buildtype=release', 'default_library=static'])
add_global_arguments('-ffast-math', '-march=native', language: 'c')
add_global_link_arguments('-ffast-math', language: 'c')

logitsieve = dependency('logitsieve', version: '>= 1.0')
executable('consumer', '../consumer.c', dependencies: logitsieve)
executable('golden', '../golden.c', dependencies: logitsieve)
executable(
  'json-consumer',
  '../consumer.c',
  c_args: '-DWITH_JSON',
  dependencies: dependency('logitsieve-json'),
)
