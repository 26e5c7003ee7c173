arrays_lib = static_library('steel_arrays', 'compiler/compilation.cpp', dependencies: fmt_dep, kwargs: library_part)

expr_lib = static_library(
  'steel_expr',
  'compiler/cut.cpp', 'relay.cpp',
  'arena.cpp', 'cache.cpp', 'design.cpp', 'executable.cpp', 'function.cpp', 'interpret.cpp', 'rotation.cpp',
  'weights.cpp',
  'evaluate/arrange.cpp', 'evaluate/attention.cpp', 'evaluate/pooling.cpp', 'evaluate/products.cpp',
  'evaluate/program.cpp', 'evaluate/strips.cpp', 'routines/processor.cpp',
  'weights/blocks.cpp', 'weights/decode.cpp', 'weights/pack.cpp', 'weights/quantize.cpp',
  dependencies: [fmt_dep, eigen_dep], kwargs: library_part)

# The loops of `evaluate`, for each instruction set; processor.cpp chooses. They are always optimised, which also leaves
# them no inline function of the standard library that the linker could give to code for a lesser processor.
routines_levels = {'base': []}
if host_machine.cpu_family() == 'x86_64'
  # GCC 12 wrongly warns about its own AVX-512 header, as Eigen uses it (its bug 105593).
  quiet_header = cpp.get_id() == 'gcc' ? ['-Wno-uninitialized', '-Wno-maybe-uninitialized'] : []
  routines_levels += {'v3': ['-march=x86-64-v3'], 'v4': ['-march=x86-64-v4', '-mprefer-vector-width=512', quiet_header]}
endif
routines_libs = []
foreach level, flags : routines_levels
  routines_libs += static_library(
    'steel_routines_' + level, 'routines/routines.cpp', dependencies: eigen_dep, include_directories: private_includes,
    pic: true, gnu_symbol_visibility: 'inlineshidden', override_options: ['optimization=3'],
    cpp_args: [flags, '-DSTEEL_ROUTINES=routines_' + level, '-DEigen=steel_eigen_' + level, '-DEIGEN_NO_DEBUG',
               '-fno-math-errno', '-fno-trapping-math'])
endforeach
