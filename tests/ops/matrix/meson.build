test_programs += {'matrix': {'sources': files('kernels.cpp', 'operators.cpp'), 'dependencies': eigen_dep}}
