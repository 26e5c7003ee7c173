project('steel', 'cpp', version: '0.1.0', meson_version: '>=1.0',
        default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=release'])

cpp = meson.get_compiler('cpp')
public_includes = include_directories('include')
private_includes = include_directories('include', 'src')
fmt_dep = dependency('fmt')

subdir('src')
if get_option('tests')
  subdir('tests')
endif
