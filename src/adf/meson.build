adf_includes = include_directories('../../include/steel/aie')
adf_args = ['-DSTEEL_AIE_VERSAL', '-Wno-psabi']
adf_lib = library('steel-adf', 'cores.cpp', 'design.cpp', 'flatten.cpp', 'front_end.cpp', 'graph.cpp', 'preamble.cpp', 'options.cpp',
                  'registry.cpp', 'replay.cpp', 'run.cpp', 'samples.cpp', 'sources.cpp', 'stall.cpp', 'wiring.cpp',
                  include_directories: [private_includes, adf_includes], link_with: steel_lib,
                  cpp_args: [adf_args, '-DSTEEL_ADF_LIBRARY'],
                  dependencies: [fmt_dep, cpp.find_library('dl')], install: true, install_rpath: '$ORIGIN',
                  override_options: fully)

# They make GCC, and Clang, record a program's macros and include folders for the cores.
adf_recording = ['-B' + meson.project_source_root() / 'packaging/adf', '-frecord-gcc-switches']
# Kernels are found by name among the program's dynamic symbols.
adf_dep = declare_dependency(link_with: [adf_lib, steel_lib], include_directories: [public_includes, adf_includes],
                             compile_args: [adf_args, adf_recording], link_args: '-rdynamic')
meson.override_dependency('steel-adf', adf_dep)
