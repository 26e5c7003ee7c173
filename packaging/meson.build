# Every installed file finds the others by a relative path, so the prefix can be moved.
install_subdir('../include/steel', install_dir: get_option('includedir'), exclude_files: 'aie/.clang-tidy')

meson.override_dependency('steel-aie', declare_dependency(
  include_directories: include_directories('../include', '../include/steel/aie'),
  compile_args: ['-Wno-psabi', '-include', 'steel_intrinsics.h']))

# pkgconf escapes the spaces in its own folder's name, but not the quotes. So a prefix with quotes is spelled out.
pc_prefix = '${pcfiledir}/..' / to_prefix['libdir']
if get_option('prefix').contains('"') or get_option('prefix').contains('\'')
  pc_prefix = get_option('prefix')
  foreach special : [' ', '"', '\'', '#']
    pc_prefix = pc_prefix.replace(special, '\\' + special)
  endforeach
endif

values = {
  'pc_prefix': pc_prefix,
  'version': meson.project_version(),
  'description': 'A C++20 DSL, compiler and simulator for AMD Ryzen AI NPUs',
  'bindir': get_option('bindir'),
  'libdir': get_option('libdir'),
  'includedir': get_option('includedir'),
  'datadir': get_option('datadir'),
  'libdir_to_prefix': to_prefix['libdir'],
  'gcc_limits': ' '.join(constexpr_limits['gcc']),
  'clang_limits': ' '.join(constexpr_limits['clang']),
}
foreach name, folder : {
  'steel.pc': get_option('libdir') / 'pkgconfig',
  'steel-runtime.pc': get_option('libdir') / 'pkgconfig',
  'steel-aie.pc': get_option('libdir') / 'pkgconfig',
  'steel-adf.pc': get_option('libdir') / 'pkgconfig',
  'steel-config.cmake': get_option('libdir') / 'cmake/steel',
  'steel-config-version.cmake': get_option('libdir') / 'cmake/steel',
  'steel.specs': get_option('datadir') / 'steel',
}
  configure_file(input: name + '.in', output: name, configuration: values, format: 'cmake@', install_dir: folder)
endforeach
