project('steel', 'cpp', version: '0.1.0', meson_version: '>=1.0',
        default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=false', 'buildtype=release', 'libdir=lib'])

cpp = meson.get_compiler('cpp')
public_includes = include_directories('include')
private_includes = include_directories('include', 'src')
fmt_dep = dependency('fmt')
eigen_dep = dependency('eigen3', include_type: 'system')

# Designs are compiled in constant evaluation, which takes far more steps than either compiler allows by default.
# The depths stop short of where each compiler's own stack overflows.
constexpr_limits = {
  'gcc': ['-fconstexpr-depth=4096', '-fconstexpr-ops-limit=1099511627776', '-fconstexpr-loop-limit=2147483647'],
  'clang': ['-fconstexpr-depth=1024', '-fconstexpr-steps=2147483647'],
}
constexpr_args = constexpr_limits[cpp.get_id()]

# The way from each folder of the installation back to its prefix.
to_prefix = {}
foreach folder : ['bindir', 'libdir']
  steps = []
  foreach part : get_option(folder).split('/')
    steps += '..'
  endforeach
  to_prefix += {folder: '/'.join(steps)}
endforeach

# GCC 12 wrongly warns about `"text" + string` at -O3 (its bug 105329).
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  add_project_arguments('-Wno-restrict', language: 'cpp')
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'cpp')
endif

# A subproject inherits its parent's level, which is -O0 by default. The simulator would be many times slower there.
unoptimized = get_option('optimization') in ['0', 'g']
fully = meson.is_subproject() and unoptimized and get_option('optimize') ? ['optimization=3'] : []

subdir('src')
subdir('packaging')
if get_option('tests') and not meson.is_subproject()
  # Tests and examples spend their time in the library, so optimising them further only makes the build longer.
  lightly = get_option('optimization') in ['2', '3'] ? ['optimization=1'] : []
  subdir('tests')
  subdir('examples')
  subdir('tests/packages')  # these use the examples
  subdir('benchmarks')
  subdir('tests/reports')
  subdir('tests/ggml')
  subdir('tests/runtime/xrt')
endif
