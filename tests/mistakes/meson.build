test_programs += {'mistakes': {
  'sources': files('twins.cpp'),
  'cpp_args': '-DSTEEL_MISTAKES="@0@"'.format(meson.current_source_dir()),
}}

# What a compiler needs to compile the tests' designs.
root = meson.project_source_root()
design_args = constexpr_args + ['-std=c++20', '-I' + root / 'include', '-I' + root / 'tests']
test('mistakes_do_not_compile', find_program('refused'), suite: 'unit', timeout: 600,
     args: cpp.cmd_array() + design_args)
