/* The module stackfsm.terminal: what the command needs and Lua lacks. */
#define _POSIX_C_SOURCE 200809L
#define _DARWIN_C_SOURCE

#include <lauxlib.h>
#include <lua.h>
#include <signal.h>

#ifdef _WIN32
#include <io.h>
#include <windows.h>
#define EXPORT __declspec(dllexport)

static void pause_for(double seconds) { Sleep((DWORD)(seconds * 1000)); }

static double seconds_now(void) {
    LARGE_INTEGER count, frequency;
    QueryPerformanceCounter(&count);
    QueryPerformanceFrequency(&frequency);
    return (double)count.QuadPart / (double)frequency.QuadPart;
}

static int columns(void) {
    CONSOLE_SCREEN_BUFFER_INFO info;
    if (!GetConsoleScreenBufferInfo(GetStdHandle(STD_OUTPUT_HANDLE), &info)) return 0;
    return info.srWindow.Right - info.srWindow.Left + 1;
}

static int is_a_terminal(int descriptor) { return _isatty(descriptor); }
#else
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>
#define EXPORT __attribute__((visibility("default")))

static void pause_for(double seconds) {
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){.tv_sec = whole, .tv_nsec = (long)((seconds - (double)whole) * 1e9)}, NULL);
}

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int columns(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

static int is_a_terminal(int descriptor) { return isatty(descriptor); }
#endif

static volatile sig_atomic_t was_interrupted;

/* A second Ctrl-C ends a program that is too busy to ask about the first. */
static void note_interrupt(int number) {
    was_interrupted = 1;
    signal(number, SIG_DFL);
}

/* sleep(seconds): returns at once if they are not positive, and early on a signal. */
static int terminal_sleep(lua_State *L) {
    double seconds = luaL_checknumber(L, 1);
    luaL_argcheck(L, seconds < 1e6, 1, "too long");
    if (seconds > 0) pause_for(seconds);
    return 0;
}

/* clock(): seconds since some moment, which never go back. */
static int terminal_clock(lua_State *L) {
    lua_pushnumber(L, seconds_now());
    return 1;
}

/* width(): the columns of standard output, or nil if it is no terminal. */
static int terminal_width(lua_State *L) {
    int count = columns();
    if (count > 0)
        lua_pushinteger(L, count);
    else
        lua_pushnil(L);
    return 1;
}

/* is_terminal("stdin" or "stdout") */
static int terminal_is_terminal(lua_State *L) {
    static const char *const streams[] = {"stdin", "stdout", NULL};
    lua_pushboolean(L, is_a_terminal(luaL_checkoption(L, 1, NULL, streams)));
    return 1;
}

/* catch_interrupt(): makes the next Ctrl-C set what interrupted() returns. */
static int terminal_catch_interrupt(lua_State *L) {
    (void)L;
    was_interrupted = 0;
    signal(SIGINT, note_interrupt);
    return 0;
}

static int terminal_interrupted(lua_State *L) {
    lua_pushboolean(L, was_interrupted);
    return 1;
}

EXPORT int luaopen_stackfsm_terminal(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"sleep", terminal_sleep},
        {"clock", terminal_clock},
        {"width", terminal_width},
        {"is_terminal", terminal_is_terminal},
        {"catch_interrupt", terminal_catch_interrupt},
        {"interrupted", terminal_interrupted},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
