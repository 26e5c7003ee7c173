# These tests take the device that STEEL_DEVICE names, so tests/runtime/xrt runs them again through XRT.
host_designs = static_library('host_designs', 'designs.cpp', dependencies: steel_dep)
host_designs_dep = declare_dependency(link_with: host_designs)
test_programs += {'host': {'sources': files('calls.cpp', 'eigen.cpp', 'positions.cpp', 'scratch.cpp', 'serving.cpp',
                                            'threads.cpp', 'usage.cpp'),
                           'dependencies': host_designs_dep}}
test_programs += {'leaks': {'sources': files('leaks.cpp'), 'dependencies': host_designs_dep}}
test_programs += {'neighbour': {'sources': files('neighbour.cpp'), 'dependencies': host_designs_dep}}
