# Each folder makes a static library, and may use those before it. tests/layers checks that.
library_part = {'include_directories': private_includes, 'pic': true, 'override_options': fully,
                'cpp_args': ['-fno-semantic-interposition', '-fvisibility-inlines-hidden']}
subdir('base')
subdir('formats')
subdir('compiler')
subdir('expr')
subdir('sim')
subdir('backend')
subdir('runtime')
subdir('ops')
subdir('tools/views')

npu_parts = [base_lib, formats_lib, compiler_lib, backend_lib, runtime_lib, xrt_lib, arrays_lib, ops_lib]

steel_lib = shared_library('steel', install: true,
                           link_whole: [npu_parts, cores_lib, timing_lib, sim_lib, simulated_lib, expr_lib,
                                        views_lib, routines_libs])
steel_dep = declare_dependency(link_with: steel_lib, include_directories: public_includes,
                               compile_args: constexpr_args, dependencies: [eigen_dep, fmt_dep])
meson.override_dependency('steel', steel_dep)

# It only runs packages on an NPU: it has no simulator, and compiles no cores.
steel_runtime_lib = shared_library('steel-runtime', 'runtime/runtime_only.cpp', link_whole: npu_parts, install: true,
                                   dependencies: fmt_dep, include_directories: private_includes, override_options: fully)
steel_runtime_dep = declare_dependency(link_with: steel_runtime_lib, include_directories: public_includes)
meson.override_dependency('steel-runtime', steel_runtime_dep)

subdir('adf')
subdir('ggml')
subdir('tools/cli')
