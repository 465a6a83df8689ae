foreach name : ['plans', 'records', 'forms', 'recipes']
  cmocka_tests += {'device-' + name: {'sources': files(name + '.c')}}
endforeach

# Python loads the shared libraries, which it cannot do if they need a sanitizer's runtime.
device_python = find_program('python3', required: false)
if (
  json_c_dep.found()
  and device_python.found()
  and get_option('default_library') != 'static'
  and get_option('b_sanitize') == 'none'
)
  test(
    'example-pytorch',
    device_python,
    args: files('../json/schema/in_venv.py', 'test_pytorch.py'),
    depends: logitsieve_json,
    env: {'LSV_LIBRARY': logitsieve_json.full_path()},
    suite: 'slow',
    timeout: 300,
  )
endif
