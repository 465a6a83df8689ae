# The guide's programs. Each fails unless it gives the output that it should.
if get_option('tools').allowed()
  guide_needs = [logitsieve_dep, lsv_libm, dependency('threads')]
  foreach name : ['plain_loop', 'chat', 'speculation', 'device_loop', 'threads']
    test('example-' + name, executable(name, files(name + '.c'), dependencies: guide_needs))
  endforeach
  handoff = executable('handoff', files('handoff.c'), dependencies: guide_needs)
  if not meson.is_cross_build()
    test('example-handoff', find_program('handoff.sh'), args: handoff)
  endif
endif
