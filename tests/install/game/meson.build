project('game', 'c', default_options: ['default_library=static'])

executable('game', 'game.c', dependencies: dependency('stackfsm'))
executable('scripted', 'scripted.c', dependencies: dependency('stackfsm-lua'))
