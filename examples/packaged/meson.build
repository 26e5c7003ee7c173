squares_design = executable('design', 'design.cpp', dependencies: steel_dep)
squares_image = custom_target(output: 'squares.steel', command: [squares_design, '@OUTPUT@'])
# With Peano, leave out `--for simulator`, and the package runs on an NPU too.
squares = custom_target(input: squares_image, output: 'squares.hpp', env: test_env,
                        command: [steel_tool, 'build', '@INPUT@', '--embed', '@OUTPUT@', '--for', 'simulator'])
packaged_application = executable('application', 'application.cpp', squares, dependencies: steel_dep)
test('packaged', packaged_application, suite: 'examples',
     env: {'PATH': '/nonexistent', 'STEEL_CACHE': '/dev/null/none'})
