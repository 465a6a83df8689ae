lsv_sources += files('dispatch.c', 'elementary.c', 'scalar.c', 'select.c')

# Each instruction set's flags go to its own file alone, so the library runs on any CPU.
kernel_flags = {}
if cc.get_argument_syntax() == 'gcc'
  if host_machine.cpu_family() == 'x86_64'
    avx2_flags = ['-mavx2', '-mf16c', '-mfma', '-mpopcnt']
    if host_machine.system() == 'windows' and cc.get_id() == 'gcc'
      # MinGW's gcc spills vectors to a stack that it does not align for them.
      avx2_flags += '-Wa,-muse-unaligned-vector-move'
    endif
    kernel_flags = {'avx2': avx2_flags, 'avx512': avx2_flags + '-mavx512f'}
    lsv_args += '-DLSV_HAVE_X86_KERNELS'
  elif host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
    kernel_flags = {'neon': []}
    lsv_args += '-DLSV_HAVE_NEON_KERNELS'
  elif host_machine.cpu_family() == 'x86'
    lsv_args += ['-msse2', '-mfpmath=sse']
  endif
endif

foreach name, flags : kernel_flags
  lsv_kernel_sets += static_library(
    'logitsieve-' + name,
    name + '.c',
    c_args: lsv_args + flags,
    include_directories: [lsv_include, lsv_private_include],
    gnu_symbol_visibility: 'hidden',
  )
endforeach
