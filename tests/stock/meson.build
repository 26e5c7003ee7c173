# A stock compiler in Peano's place. A test that sets STEEL_TEST_TOOLCHAIN to `stock_toolchain`, and depends on
# `stock_start`, builds cores for an NPU with it. Where it is missing, `stock_toolchain` is empty.
stock_clang = find_program('clang++-19', required: false)
stock_lld = find_program('ld.lld-19', required: false)
stock_gcc = find_program('g++', required: false)
stock_toolchain = ''
stock_start = []
if stock_clang.found() and stock_lld.found() and stock_gcc.found() and host_machine.cpu_family() == 'x86_64'
  stock_start = custom_target(input: 'crt0.S', output: 'crt0.o', build_by_default: true,
                              command: [stock_clang, '--target=x86_64-linux-gnux32', '-c', '@INPUT@', '-o', '@OUTPUT@'])
  configure_file(input: 'toolchain.in', output: 'toolchain', configuration: {
    'clang': stock_clang.full_path(),
    'lld': stock_lld.full_path(),
    'libstdcxx': run_command(stock_gcc, '-dumpversion', check: true).stdout().strip(),
    'source': meson.project_source_root(),
    'build': meson.current_build_dir(),
  })
  stock_toolchain = meson.current_build_dir() / 'toolchain'
endif
test_env += {'STEEL_STOCK': stock_toolchain}
