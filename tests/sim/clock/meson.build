test_programs += {'timing': {'sources': files('model.cpp', 'trace.cpp', 'usage.cpp'), 'reference': true,
                             'dependencies': dependency('nlohmann_json')}}
