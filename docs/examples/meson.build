if tools_json_dep.found()
  demo = executable(
    'demo',
    files('demo.c', 'demo_vocab.c'),
    dependencies: [bench_support_dep, get_variable('logitsieve_json_dep', [])],
    link_args: '-Wl,--unresolved-symbols=ignore-in-object-files,-z,lazy',
    override_options: ['b_lundef=false'],
  )
endif
