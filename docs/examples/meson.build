if tools_option.allowed()
  demo = executable(
    'demo',
    files('demo.c', 'demo_vocab.c'),
    dependencies: [bench_support_dep, logitsieve_json_dep],
  )
endif
