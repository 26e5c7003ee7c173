# These need ggml's libraries too, of the version whose source the plug-in is built with.
if not has_ggml
  subdir_done()
endif
ggml_libraries = []
foreach name : ['ggml', 'ggml-base']
  ggml_libraries += cpp.find_library(name, required: false, disabler: true)
endforeach
ggml_dep = declare_dependency(dependencies: [ggml_headers, ggml_libraries, dependency('threads')])
ggml_env = test_env + {'GGML_BACKEND_PATH': ggml_plugin.full_path()}
ggml_common = {'suite': 'ggml', 'depends': ggml_plugin, 'timeout': 1200}

test_ggml = executable('test_ggml', 'graphs.cpp', dependencies: [test_dep, ggml_dep], override_options: lightly)
test('ggml_graphs', test_ggml, env: ggml_env, kwargs: ggml_common)

backend_ops = executable('test-backend-ops', ggml_source / 'tests/test-backend-ops.cpp', dependencies: ggml_dep,
                         cpp_args: '-w', override_options: ['optimization=0'], build_by_default: false)
test('ggml_backend_ops', find_program('backend_ops'), args: backend_ops, env: ggml_env, kwargs: ggml_common)

random_gguf = executable('random_gguf', '../../benchmarks/random_gguf.cpp', dependencies: ggml_dep)
alias_target('ggml-tests', ggml_plugin, test_ggml, backend_ops, random_gguf)
