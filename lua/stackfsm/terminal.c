/* The module stackfsm.terminal: what the command needs and Lua lacks. */
#define _POSIX_C_SOURCE 200809L
#define _DARWIN_C_SOURCE

#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <stdbool.h>

enum { NO_KEY = -1, END_OF_INPUT = 4, ESCAPE = 27 };

#ifdef _WIN32
#include <conio.h>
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

static int read_key(double seconds) {
    for (double end = seconds_now() + seconds; seconds >= 0 && !_kbhit(); Sleep(1))
        if (seconds_now() >= end) return NO_KEY;
    int key = _getch();
    if (key != 0 && key != 0xE0) return key;
    _getch();
    return ESCAPE;
}

static bool replace(const char *from, const char *to) {
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH);
}
#else
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <termios.h>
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

static bool has_input(double seconds) {
    fd_set input;
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    struct timeval timeout = {.tv_sec = (time_t)seconds};
    timeout.tv_usec = (suseconds_t)((seconds - (double)timeout.tv_sec) * 1e6);
    return select(STDIN_FILENO + 1, &input, NULL, NULL, seconds < 0 ? NULL : &timeout) > 0;
}

/* The terminal is raw only during the call, and Ctrl-C is a key meanwhile, so that no exit can leave it so. */
static int read_key(double seconds) {
    struct termios usual;
    if (tcgetattr(STDIN_FILENO, &usual) != 0) return END_OF_INPUT;
    struct termios raw = usual;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO | ISIG);
    raw.c_cc[VMIN] = 1;
    raw.c_cc[VTIME] = 0;
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    unsigned char byte;
    int key = !has_input(seconds) ? NO_KEY : read(STDIN_FILENO, &byte, 1) == 1 ? byte : END_OF_INPUT;
    /* An arrow key goes on with letters, which are not commands. */
    if (key == ESCAPE) tcflush(STDIN_FILENO, TCIFLUSH);
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return key;
}

static bool replace(const char *from, const char *to) {
    int descriptor = open(from, O_WRONLY);
    bool on_disk = descriptor >= 0 && fsync(descriptor) == 0;
    if (descriptor >= 0) close(descriptor);
    return on_disk && rename(from, to) == 0;
}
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

/* key(seconds): one byte typed at the terminal, or nil if none comes in that time. By default it waits. */
static int terminal_key(lua_State *L) {
    double seconds = luaL_optnumber(L, 1, -1);
    luaL_argcheck(L, seconds < 1e6, 1, "too long");
    int key = read_key(seconds);
    if (key == NO_KEY) return 0;
    char byte = (char)key;
    lua_pushlstring(L, &byte, 1);
    return 1;
}

/* replace_file(from, to): renames, once the bytes are on the disk. Returns as os.rename does. */
static int terminal_replace_file(lua_State *L) {
    return luaL_fileresult(L, replace(luaL_checkstring(L, 1), luaL_checkstring(L, 2)), NULL);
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
        {"key", terminal_key},
        {"replace_file", terminal_replace_file},
        {"catch_interrupt", terminal_catch_interrupt},
        {"interrupted", terminal_interrupted},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
