test_programs += {
  'backend': {'sources': files('generate.cpp', 'identity.cpp', 'jobs.cpp', 'kernel_code.cpp', 'kernels.cpp', 'lower.cpp',
                               'machine_code.cpp'), 'reference': true,
              'needs': ['peano', 'root', 'stock']},
}
