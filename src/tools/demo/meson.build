demo = executable(
  'demo',
  files('demo_vocab.c', 'main.c'),
  dependencies: [tools_common_dep, logitsieve_json_dep],
)
