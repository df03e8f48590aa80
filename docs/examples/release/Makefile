# `make development` reads ../sentry.lua as it runs. `make release` needs neither that file nor Lua.
development: game.c sentry.h
	$(CC) -DDEVELOPMENT game.c $$(pkg-config --cflags --libs stackfsm-lua) -o $@

release: game.c sentry.c
	$(CC) game.c sentry.c $$(pkg-config --cflags --libs stackfsm) -o $@

sentry.h: sentry.c
sentry.c: ../sentry.lua
	stackfsm compile ../sentry.lua -o sentry.c --depfile sentry.d

-include sentry.d
