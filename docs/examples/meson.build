if tools_option.allowed()
  demo = executable(
    'demo',
    files('demo.c', 'demo_vocab.c'),
    dependencies: [bench_support_dep, logitsieve_json_dep],
    link_args: '-Wl,--unresolved-symbols=ignore-in-object-files,-z,lazy',
    override_options: ['b_lundef=false'],
  )
endif
