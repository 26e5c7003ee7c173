project('steel', 'cpp', version: '0.1.0', meson_version: '>=1.0',
        default_options: ['cpp_std=c++20', 'warning_level=3', 'buildtype=release'])

cpp = meson.get_compiler('cpp')
public_includes = include_directories('include')
private_includes = include_directories('include', 'src')
fmt_dep = dependency('fmt')
eigen_dep = dependency('eigen3', include_type: 'system')

# Designs are compiled in constant evaluation, which takes far more steps than either compiler allows by default.
constexpr_limits = {
  'gcc': ['-fconstexpr-depth=2048', '-fconstexpr-ops-limit=1099511627776', '-fconstexpr-loop-limit=2147483647'],
  'clang': ['-fconstexpr-depth=2048', '-fconstexpr-steps=2147483647'],
}
constexpr_args = constexpr_limits[cpp.get_id()]

subdir('src')
if get_option('tests')
  subdir('tests')
endif
