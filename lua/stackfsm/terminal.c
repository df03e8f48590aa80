/* The module stackfsm.terminal: what the command needs and Lua lacks. */
#define _XOPEN_SOURCE 700
#define _DARWIN_C_SOURCE

#include <errno.h>
#include <lauxlib.h>
#include <lua.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { NO_KEY = -1, END_OF_INPUT = 4, ESCAPE = 27 };

/* The number of the signal that asked the program to end, or 0. */
static volatile sig_atomic_t caught_signal;

/* A signal that comes just before a wait does not end it. So each wait is made of ones that last no longer than this,
 * in seconds, and `caught_signal` is looked at between them. */
#define LONGEST_WAIT 0.25

/* A second Ctrl-C ends a program that is too busy to ask about the first. */
static void note_signal(int number) {
    caught_signal = number;
    if (number == SIGINT) signal(number, SIG_DFL);
}

/* Closes the stream. False, with errno set, if not all of the bytes arrived. */
static bool write_and_close(FILE *stream, const char *bytes, size_t size, int (*flush_to_disk)(int descriptor)) {
    if (!stream) return false;
    bool written = fwrite(bytes, 1, size, stream) == size && fflush(stream) == 0 &&
                   (!flush_to_disk || flush_to_disk(fileno(stream)) == 0);
    int reason = errno;
    if (fclose(stream) != 0) return false;
    errno = reason;
    return written;
}

static bool discard(const char *draft) {
    int reason = errno;
    remove(draft);
    errno = reason;
    return false;
}

#ifdef _WIN32
#include <conio.h>
#include <direct.h>
#include <io.h>
#include <sys/stat.h>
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

static int read_byte(void) { return caught_signal ? EOF : getchar(); }

static void catch_signal(int number) { signal(number, note_signal); }

static const int ending_signals[] = {SIGINT, SIGTERM, SIGBREAK};

/* Pushes the name of the file that `path` leads to, through any symbolic links. */
static const char *push_link_target(lua_State *L, const char *path) {
    char target[4 * MAX_PATH];
    HANDLE file = CreateFileA(path, 0, FILE_SHARE_READ | FILE_SHARE_WRITE, NULL, OPEN_EXISTING, 0, NULL);
    DWORD length = file == INVALID_HANDLE_VALUE ? 0 : GetFinalPathNameByHandleA(file, target, sizeof target, 0);
    if (file != INVALID_HANDLE_VALUE) CloseHandle(file);
    return lua_pushfstring(L, "%s", length && length < sizeof target ? target : path);
}

static bool write_file(lua_State *L, const char *path, const char *bytes, size_t size) {
    struct _stat old;
    if (_stat(path, &old) == 0 && !(old.st_mode & _S_IFREG))
        return write_and_close(fopen(path, "wb"), bytes, size, NULL);
    const char *target = push_link_target(L, path);
    const char *draft = lua_pushfstring(L, "%s.%d.new", target, (int)GetCurrentProcessId());
    if (!write_and_close(fopen(draft, "wb"), bytes, size, _commit)) return discard(draft);
    errno = EACCES;
    return MoveFileExA(draft, target, MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH) || discard(draft);
}
#else
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/select.h>
#include <sys/stat.h>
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

/* True too if a read would fail at once. */
static bool has_input(double seconds) {
    fd_set input;
    FD_ZERO(&input);
    FD_SET(STDIN_FILENO, &input);
    struct timeval timeout = {.tv_sec = (time_t)seconds};
    timeout.tv_usec = (suseconds_t)((seconds - (double)timeout.tv_sec) * 1e6);
    int count = select(STDIN_FILENO + 1, &input, NULL, NULL, &timeout);
    return count > 0 || (count < 0 && errno != EINTR);
}

/* With negative seconds it waits until there is some, or a signal is caught. */
static bool await_input(double seconds) {
    while (!caught_signal) {
        if (has_input(seconds < 0 ? LONGEST_WAIT : seconds)) return true;
        if (seconds >= 0) break;
    }
    return false;
}

/* It goes round stdio, whose buffer would hide input from `select`. */
static int read_byte(void) {
    unsigned char byte;
    return await_input(-1) && read(STDIN_FILENO, &byte, 1) == 1 ? byte : EOF;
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
    int key = !await_input(seconds) ? NO_KEY : read(STDIN_FILENO, &byte, 1) == 1 ? byte : END_OF_INPUT;
    /* An arrow key goes on with letters, which are not commands. */
    if (key == ESCAPE) tcflush(STDIN_FILENO, TCIFLUSH);
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    return key;
}

/* Without SA_RESTART, so that a wait ends. A signal that is ignored, as by nohup, stays so. */
static void catch_signal(int number) {
    struct sigaction action = {.sa_handler = note_signal}, old;
    sigemptyset(&action.sa_mask);
    if (number == SIGINT || (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN))
        sigaction(number, &action, NULL);
}

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};

/* Pushes the name of the file that `path` leads to through any symbolic links, even if that is yet to be made. */
static const char *push_link_target(lua_State *L, const char *path) {
    enum { MOST_LINKS = 40 };
    char target[4096];
    ssize_t length;
    path = lua_pushfstring(L, "%s", path);
    for (int links = 0; links < MOST_LINKS && (length = readlink(path, target, sizeof target)) > 0; links++) {
        const char *slash = *target == '/' ? NULL : strrchr(path, '/');
        lua_pushlstring(L, path, slash ? (size_t)(slash + 1 - path) : 0);
        lua_pushlstring(L, target, (size_t)length);
        lua_concat(L, 2);
        lua_remove(L, -2);
        path = lua_tostring(L, -1);
    }
    return path;
}

/* Such as /dev/stdout, when the shell has sent that to a file. */
static bool is_own_output(const struct stat *file) {
    struct stat output;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fstat(descriptor, &output) == 0 && output.st_dev == file->st_dev && output.st_ino == file->st_ino)
            return true;
    return false;
}

static mode_t mode_of_new_files(void) {
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool write_file(lua_State *L, const char *path, const char *bytes, size_t size) {
    struct stat old;
    bool exists = stat(path, &old) == 0;
    if (exists ? access(path, W_OK) != 0 : errno != ENOENT) return false;
    /* A pipe or a device has nothing to lose, and must not be replaced by a file. */
    if (exists && (!S_ISREG(old.st_mode) || is_own_output(&old)))
        return write_and_close(fopen(path, "ab"), bytes, size, NULL);
    const char *target = push_link_target(L, path);
    size_t room = strlen(target) + sizeof ".new-XXXXXX";
    char *draft = lua_newuserdata(L, room);
    snprintf(draft, room, "%s.new-XXXXXX", target);
    int descriptor = mkstemp(draft);
    if (descriptor < 0) return false;
    fchmod(descriptor, exists ? old.st_mode & 0777 : mode_of_new_files());
    return (write_and_close(fdopen(descriptor, "wb"), bytes, size, fsync) && rename(draft, target) == 0) ||
           discard(draft);
}
#endif

/* sleep(seconds): returns at once if they are not positive, and early on a signal. */
static int terminal_sleep(lua_State *L) {
    double seconds = luaL_checknumber(L, 1);
    luaL_argcheck(L, seconds < 1e6, 1, "too long");
    for (double end = seconds_now() + seconds; !caught_signal && (seconds = end - seconds_now()) > 0;)
        pause_for(seconds < LONGEST_WAIT ? seconds : LONGEST_WAIT);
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

/* key(seconds): one byte typed at the terminal, or nil if none comes in that time or a caught signal does. By
 * default it waits. */
static int terminal_key(lua_State *L) {
    double seconds = luaL_optnumber(L, 1, -1);
    luaL_argcheck(L, seconds < 1e6, 1, "too long");
    int key = read_key(seconds);
    if (key == NO_KEY) return 0;
    char byte = (char)key;
    lua_pushlstring(L, &byte, 1);
    return 1;
}

/* line(): a line of standard input without its end; or nil if the input has ended, or a signal is caught. */
static int terminal_line(lua_State *L) {
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    int byte;
    bool is_empty = true;
    for (; (byte = read_byte()) != EOF && byte != '\n'; is_empty = false) luaL_addchar(&line, (char)byte);
    luaL_pushresult(&line);
    return byte != EOF || (!is_empty && !caught_signal);
}

/* write_file(path, bytes): writes beside the file and then swaps, so that a failure leaves the old one whole. A
 * symbolic link and the file's permissions stay. Returns true, or nil and a message. */
static int terminal_write_file(lua_State *L) {
    size_t size;
    const char *path = luaL_checkstring(L, 1), *bytes = luaL_checklstring(L, 2, &size);
    return luaL_fileresult(L, write_file(L, path, bytes, size), path);
}

/* make_folder(path): returns true if it is there now, or nil and a message. */
static int terminal_make_folder(lua_State *L) {
    const char *path = luaL_checkstring(L, 1);
#ifdef _WIN32
    bool is_made = _mkdir(path) == 0;
#else
    bool is_made = mkdir(path, 0777) == 0;
#endif
    return luaL_fileresult(L, is_made || errno == EEXIST, path);
}

/* catch_interrupt(): makes the next Ctrl-C set what interrupted() returns. */
static int terminal_catch_interrupt(lua_State *L) {
    (void)L;
    caught_signal = 0;
    catch_signal(SIGINT);
    return 0;
}

/* catch_endings(): likewise for each signal that asks a program to end, such as the closing of its terminal. */
static int terminal_catch_endings(lua_State *L) {
    (void)L;
    caught_signal = 0;
    for (size_t i = 0; i < sizeof ending_signals / sizeof *ending_signals; i++) catch_signal(ending_signals[i]);
    return 0;
}

/* interrupted(): false, or the number of the signal that was caught. */
static int terminal_interrupted(lua_State *L) {
    if (caught_signal)
        lua_pushinteger(L, caught_signal);
    else
        lua_pushboolean(L, false);
    return 1;
}

EXPORT int luaopen_stackfsm_terminal(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"sleep", terminal_sleep},
        {"clock", terminal_clock},
        {"width", terminal_width},
        {"is_terminal", terminal_is_terminal},
        {"key", terminal_key},
        {"line", terminal_line},
        {"make_folder", terminal_make_folder},
        {"write_file", terminal_write_file},
        {"catch_interrupt", terminal_catch_interrupt},
        {"catch_endings", terminal_catch_endings},
        {"interrupted", terminal_interrupted},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
    return 1;
}
