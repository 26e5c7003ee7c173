# As a real core's program: built without sanitizers, which would catch its faults before the simulator does.
sim_programs = shared_module('sim_programs', 'programs.cpp', include_directories: public_includes,
                             gnu_symbol_visibility: 'hidden', override_options: ['b_sanitize=none'])
sim_rig = static_library('sim_rig', 'rig.cpp', include_directories: private_includes,
                         cpp_args: '-DSTEEL_TEST_PROGRAMS="@0@"'.format(sim_programs.full_path()))
sim_rig_dep = declare_dependency(link_with: sim_rig, include_directories: test_includes, dependencies: steel_dep)

test_programs += {'sim': {
  'sources': files('cores.cpp', 'descriptors.cpp', 'reference.cpp', 'streams.cpp', 'traps.cpp'),
  'dependencies': [sim_rig_dep, dependency('threads')],
  'depends': sim_programs,
  'reference': true,
}}
