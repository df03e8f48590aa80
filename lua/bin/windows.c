/* The `stackfsm` command on Windows, where a script cannot name its interpreter. Unlike lua.exe it has a manifest that
 * makes arguments and file names UTF-8. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <windows.h>

/* Its arguments are the program's folder, and then the command's own. Meson defines the two relative folders. */
static const char start[] = "local folder = ...\n"
                            "package.path = folder .. [[/" LUA_FOLDER "/?.lua;]] .. package.path\n"
                            "package.cpath = folder .. [[/" MODULE_FOLDER "/?.dll;]] .. package.cpath\n"
                            "arg = { [0] = 'stackfsm', select(2, ...) }\n"
                            "os.exit(require('stackfsm.command')(arg), true)\n";

static UINT console_code_page;

static void restore_console(void) {
    fflush(NULL);
    SetConsoleOutputCP(console_code_page);
}

int main(int argc, char **argv) {
    static char program[1 << 17];
    GetModuleFileNameA(NULL, program, sizeof program - 1);
    const char *name = strrchr(program, '\\');
    console_code_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8)) atexit(restore_console);

    lua_State *L = luaL_newstate();
    if (!L || !name || !lua_checkstack(L, argc + 1)) return 1;
    luaL_openlibs(L);
    luaL_loadbuffer(L, start, sizeof start - 1, "=stackfsm");
    lua_pushlstring(L, program, (size_t)(name - program));
    for (int i = 1; i < argc; i++) lua_pushstring(L, argv[i]);
    /* It returns only if a module is missing. */
    lua_pcall(L, argc, 0, 0);
    fprintf(stderr, "stackfsm: %s\n", lua_tostring(L, -1));
    return 1;
}
