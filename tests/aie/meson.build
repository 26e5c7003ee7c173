# One program for each way that vectors are laid out on a host. The targets take turns.
aie_root = meson.project_source_root() / 'include/steel/aie'
aie_args = ['-I' + aie_root, '-O1']
aie_sources = files('arithmetic.cpp', 'conversions.cpp', 'fft.cpp', 'functions.cpp', 'mmul.cpp', 'raw.cpp',
                    'shuffle.cpp')
test_programs += {
  'aie_native': {
    'sources': aie_sources + files('core.cpp'),
    'cpp_args': aie_args + ['-march=native', '-D__AIE_ARCH__=20',
                            '-DAIE_ROOT="@0@"'.format(aie_root), '-DCOMPILER="@0@"'.format(cpp.cmd_array()[-1])],
    'reference': true,
  },
  'aie_baseline': {'sources': aie_sources, 'cpp_args': aie_args + ['-D__AIE_ARCH__=21'], 'reference': true},
  'aie_wide': {
    'sources': files('mmul.cpp'),
    'cpp_args': aie_args + ['-march=native', '-D__AIE_ARCH__=21', '-DSTEEL_AIE_MODEL_AVX512'],
  },
}
