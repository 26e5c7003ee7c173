timing_lib = static_library(
  'steel_timing',
  'charges.cpp', 'dataflow.cpp', 'instrument.cpp', 'llvm_text.cpp', 'prices.cpp', 'schedule.cpp', 'sizes.cpp',
  'values.cpp',
  dependencies: fmt_dep, kwargs: library_part)
