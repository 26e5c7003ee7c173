adf_includes = include_directories('../../include/steel/aie')
adf_args = ['-DSTEEL_AIE_VERSAL', '-Wno-psabi']
adf_lib = library('steel-adf', 'advance.cpp', 'calls.cpp', 'carriers.cpp', 'cores.cpp', 'design.cpp', 'flags.cpp',
                  'flatten.cpp', 'graph.cpp', 'macros.cpp', 'preamble.cpp', 'registry.cpp', 'run.cpp', 'samples.cpp',
                  'sources.cpp', 'stall.cpp',
                  include_directories: [private_includes, adf_includes], link_with: steel_lib, cpp_args: adf_args,
                  dependencies: [fmt_dep, dependency('nlohmann_json'), cpp.find_library('dl')], install: true,
                  install_rpath: '$ORIGIN', override_options: fully)

# Kernels are found by name among the program's dynamic symbols.
adf_dep = declare_dependency(link_with: [adf_lib, steel_lib], include_directories: [public_includes, adf_includes],
                             compile_args: adf_args, link_args: '-rdynamic')
meson.override_dependency('steel-adf', adf_dep)
