# No package ships the headers that a back end of ggml's needs, so they come from its source.
ggml_source = get_option('ggml_source')
has_ggml = get_option('ggml').require(
  ggml_source != '', error_message: 'name the source folder of ggml with -Dggml_source=').allowed()
if not has_ggml
  subdir_done()
endif

fs = import('fs')
ggml_source = meson.project_source_root() / fs.expanduser(ggml_source)
if not fs.is_file(ggml_source / 'src/ggml-backend-impl.h')
  error(ggml_source, 'lacks src/ggml-backend-impl.h, so it is not the source folder of ggml. In llama.cpp, that is ggml/')
endif
ggml_version = []
foreach part : ['MAJOR', 'MINOR']
  ggml_version += fs.read(ggml_source / 'CMakeLists.txt').split('set(GGML_VERSION_' + part)[1].split(')')[0].strip()
endforeach
ggml_headers = declare_dependency(compile_args: ['-isystem' + ggml_source / 'include', '-isystem' + ggml_source / 'src'])

# ggml's own functions come from the program that loads it.
ggml_plugin = shared_module(
  'ggml-steel',
  'attention.cpp', 'backend.cpp', 'call.cpp', 'mask.cpp', 'operand.cpp', 'plugin.cpp', 'prediction.cpp',
  'shared_buffer.cpp', 'support.cpp', 'translator.cpp', 'weights_buffer.cpp',
  include_directories: private_includes, dependencies: [steel_dep, ggml_headers, dependency('libxxhash')],
  cpp_args: '-DSTEEL_GGML_VERSION="@0@"'.format('.'.join(ggml_version)), gnu_symbol_visibility: 'hidden',
  override_options: fully, install: true, install_rpath: '$ORIGIN')
