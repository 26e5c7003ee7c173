steel_tool = executable(
  'steel', 'build.cpp', 'choices.cpp', 'doctor.cpp', 'run_package.cpp',
  'inspect.cpp', 'intrinsics.cpp', 'list_design.cpp', 'list_registers.cpp', 'main.cpp', 'run.cpp', 'views.cpp',
  include_directories: private_includes, override_options: fully,
  cpp_args: ['-DSTEEL_VERSION="@0@"'.format(meson.project_version()),
             '-DSTEEL_XRT_VERSION="@0@"'.format(xrt_dep.found() ? xrt_dep.version() : '')],
  dependencies: [steel_dep, dependency('CLI11')],
  install: true, install_rpath: '$ORIGIN' / to_prefix['bindir'] / get_option('libdir'))
meson.override_find_program('steel', steel_tool)
