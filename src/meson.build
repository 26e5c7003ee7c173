# Each folder adds its own files and the libraries that they need.
library_sources = []
library_deps = [fmt_dep]
subdir('backend/formats')
subdir('backend')
subdir('sim')

steel_lib = library('steel', library_sources, include_directories: private_includes, dependencies: library_deps,
                    cpp_args: ['-fno-semantic-interposition', '-fvisibility-inlines-hidden'], install: true)
steel_dep = declare_dependency(link_with: steel_lib, include_directories: public_includes,
                               compile_args: constexpr_args, dependencies: [eigen_dep, fmt_dep])
meson.override_dependency('steel', steel_dep)

subdir('cli')
