# These tests need XRT, the kernel's header for its NPU driver, and the stock toolchain: .ci/debian13 has them all.
if not xrt_dep.found() or stock_toolchain == '' or not cpp.has_type('struct amdxdna_drm_va_tbl',
                                                                    prefix: '#include <drm/amdxdna_accel.h>')
  subdir_done()
endif

stand_in = shared_library('stand_in', 'stand_in/designs.cpp', 'stand_in/driver.cpp', 'stand_in/system.cpp',
                          include_directories: test_includes, dependencies: [steel_dep, xrt_dep])

xrt_env = test_env + {'STEEL_DEVICE': '', 'STEEL_TEST_TOOLCHAIN': stock_toolchain}
preloaded = xrt_env + {'STEEL_DEVICE': 'npu', 'LD_PRELOAD': stand_in.full_path()}
common = {'suite': 'xrt', 'depends': [stand_in, stock_start, steel_tool, times_integer], 'timeout': 600}

test('host_through_xrt', test_executables['host'], env: preloaded, kwargs: common)

device = executable('test_xrt', 'device.cpp', link_with: stand_in, dependencies: [test_dep, host_designs_dep, xrt_dep])
test('xrt_device', device, env: xrt_env, kwargs: common)

graphs = executable('test_xrt_adf', 'adf.cpp', link_with: [stand_in, adf_kernels], dependencies: [test_dep, adf_dep])
test('xrt_adf', graphs, env: xrt_env, kwargs: common)
foreach name, program : adf_examples
  foreach target, npu : {'npu1': 'NPU Phoenix', 'npu2': 'NPU Strix'}
    # They write their files in the current folder, so they take turns.
    test('adf_@0@_on_@1@'.format(name, target), program, env: preloaded + {'STEEL_TEST_NPU': npu},
         workdir: meson.current_build_dir(), is_parallel: false, kwargs: common)
  endforeach
endforeach

example_paths = []
foreach program : built_examples
  example_paths += program.full_path()
endforeach
tools = executable('test_xrt_tools', 'tools.cpp', link_with: stand_in, dependencies: [test_dep, xrt_dep],
                   cpp_args: '-DSTEEL_EXAMPLE_SOURCES="@0@/examples"'.format(meson.project_source_root()))
common += {'depends': [common['depends'], built_examples]}
tools_env = xrt_env + {'STEEL_STAND_IN': stand_in.full_path(), 'STEEL_TOOL': steel_tool.full_path(),
                       'STEEL_EXAMPLES': '\n'.join(example_paths)}
test('xrt_tools', tools, args: '--test-suite-exclude=reference', env: tools_env, kwargs: common)
if shared != ''
  # It waits for xrt_tools, which compiles the same cores.
  test('xrt_tools_reference', tools, args: '--test-suite=reference', env: tools_env, is_parallel: false,
       kwargs: common + {'suite': ['xrt', 'reference']})
endif

test('device_report', device_report, args: [meson.current_build_dir() / 'report.txt', steel_tool, bench_device,
                                            report_programs['kernel_cycles'], example_programs['copy'],
                                            example_programs['scale']],
     env: preloaded + {'BENCHMARK_FILTER': 'call/(tensor|batch_of_16)/1KiB|no_core/4KiB', 'BENCHMARK_MIN_TIME': '1x',
                       'DESIGN_FILTER': '^relu_'}, kwargs: common)
test('kernel_cycles_through_xrt', check_kernel_cycles, args: report_programs['kernel_cycles'], env: preloaded, kwargs: common)

if has_ggml
  test('ggml_through_xrt', test_ggml, env: ggml_env + preloaded, kwargs: common + {'depends': [ggml_plugin, stand_in]})
endif

alias_target('xrt-tests', common['depends'], test_executables['host'], device, graphs, tools, bench_device,
             adf_examples['fir'], adf_examples['vector_add'], report_programs['kernel_cycles'],
             has_ggml ? [ggml_plugin, test_ggml] : [])
