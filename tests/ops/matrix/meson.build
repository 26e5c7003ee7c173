test_programs += {'matrix': {'sources': files('bands.cpp', 'conv2d.cpp', 'kernels.cpp', 'operators.cpp'),
                             'dependencies': eigen_dep, 'suite': 'sweeps'}}
