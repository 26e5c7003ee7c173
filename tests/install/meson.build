# A user's project, which `run` copies out of the checkout. It finds steel installed, or through a wrap.
project('user', 'cpp', default_options: ['cpp_std=c++20', 'warning_level=3', 'werror=true'])

executable('user', 'user.cpp', dependencies: dependency('steel'))
executable('kernel', 'kernel.cpp', dependencies: dependency('steel-aie'))
executable('runtime', 'runtime.cpp', dependencies: dependency('steel-runtime'))
executable('graph', 'graph.cpp', 'negate.cpp', cpp_args: '-DFACTOR=-1', dependencies: dependency('steel-adf'))

custom_target(output: 'version', command: [find_program('steel'), '--version'], capture: true, build_by_default: true)
