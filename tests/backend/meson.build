test_programs += {
  'backend': {'sources': files('generate.cpp', 'identity.cpp', 'jobs.cpp', 'kernels.cpp', 'lower.cpp',
                               'machine_code.cpp'), 'reference': true},
}
