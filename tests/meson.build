subdir('golden')

cmocka_dep = dependency('cmocka', required: get_option('tests'))
if not cmocka_dep.found()
  subdir_done()
endif

test_include = include_directories('.')

# Data too big to commit lives beside the checkout. Tests say so when they skip without it.
test_env = {'LSV_SHARED': meson.project_source_root() / '..' / 'shared'}

# A folder adds a cmocka program with one line. `dependencies`, `suite` and `timeout` are optional:
#   cmocka_tests += {'name': {'sources': files('name.c')}}
cmocka_tests = {}

subdir('support')
subdir('fixtures')
subdir('base')
subdir('kernels')
subdir('vocab')
subdir('stages')
subdir('grammar')
subdir('sieve')
subdir('device')
subdir('constraints')
subdir('chain')
subdir('options')
subdir('json')
subdir('peer')
subdir('tools')
subdir('hardening')
subdir('fuzz')
subdir('engine')
subdir('consumers')
subdir('cpus')

tap = find_program('tap.sh')
foreach name, spec : cmocka_tests
  program = executable(
    'test-' + name,
    spec['sources'],
    dependencies: [test_support_dep, spec.get('dependencies', [])],
  )
  test(
    name,
    tap,
    args: program,
    protocol: 'tap',
    env: test_env,
    suite: spec.get('suite', []),
    timeout: spec.get('timeout', 300),
  )
endforeach
