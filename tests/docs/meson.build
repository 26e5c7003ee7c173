test('errors_are_documented', find_program('errors'), suite: 'unit')
