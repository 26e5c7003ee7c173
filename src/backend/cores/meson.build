folders = configuration_data()
folders.set_quoted('STEEL_SOURCE_INCLUDEDIR', meson.project_source_root() / 'include')
folders.set_quoted('STEEL_INSTALLED_INCLUDEDIR', get_option('prefix') / get_option('includedir'))
folders.set_quoted('STEEL_INSTALLED_LIBDIR', get_option('prefix') / get_option('libdir'))
configure_file(output: 'folders.hpp', configuration: folders)

cores_lib = static_library(
  'steel_cores',
  'archive.cpp', 'build.cpp', 'cache.cpp', 'expressions.cpp', 'generate.cpp', 'identity.cpp', 'isolate.cpp',
  'jobs.cpp', 'kernel_code.cpp', 'kernels.cpp', 'machine_code.cpp', 'npu_fit.cpp', 'pack.cpp', 'peano.cpp',
  'process.cpp', 'prototypes.cpp', 'stack.cpp', 'symbolize.cpp', 'toolchain.cpp',
  dependencies: [fmt_dep, dependency('libxxhash'), dependency('threads'), dependency('dl')], kwargs: library_part)
