# The programs behind `./dev peano` and `./dev device`.
reports = {'suite': 'unit', 'env': test_env, 'timeout': 600}
test('stock_list', find_program('stock_list'), kwargs: reports,
     args: [report_programs['save_stock'], meson.project_source_root() / 'include'])
check_kernel_cycles = find_program('kernel_cycles')
test('kernel_cycles', check_kernel_cycles, args: report_programs['kernel_cycles'], kwargs: reports)
test('long_packets_suppress_tlast', find_program('long_packets'), args: [steel_tool, example_programs['long_packets']],
     kwargs: reports)
if stock_toolchain != ''
  test('peano_report', find_program('peano'), depends: [stock_start, times_integer], kwargs: reports + {'suite': 'stock'},
       args: [peano_report, peano_tools, example_programs['intrinsic'], example_programs['scale']])
endif
