/* A debugger's link through the system's sockets. lua/stackfsm/debugger/address.lua describes the file that it reads.
 */
#define _DEFAULT_SOURCE
#define _DARWIN_C_SOURCE

#include <stdio.h>
#include <stdlib.h>

#include "stackfsm_debug.h"

#ifdef _WIN32
#include <winsock2.h>

typedef SOCKET Socket;
typedef int Size;
enum { SEND_FLAGS = 0 };

static bool must_wait(void) { return WSAGetLastError() == WSAEWOULDBLOCK || WSAGetLastError() == WSAENOTCONN; }
static bool start_sockets(void) { return WSAStartup(MAKEWORD(2, 2), &(WSADATA){0}) == 0; }
static void end_sockets(void) { WSACleanup(); }
static bool prepare(Socket tcp) { return ioctlsocket(tcp, FIONBIO, &(u_long){1}) == 0; }
#else
#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

typedef int Socket;
typedef size_t Size;
/* A lost connection must not end the game with SIGPIPE. */
enum { INVALID_SOCKET = -1, SEND_FLAGS = MSG_NOSIGNAL };

static bool must_wait(void) { return errno == EAGAIN || errno == EINTR || errno == ENOTCONN; }
static bool start_sockets(void) { return true; }
static void end_sockets(void) {}
static bool prepare(Socket tcp) { return fcntl(tcp, F_SETFL, O_NONBLOCK) == 0 && fcntl(tcp, F_SETFD, FD_CLOEXEC) == 0; }
static void closesocket(Socket tcp) { close(tcp); }
#endif

static sfsm_value read_file(void *user, const char *path) {
    (void)user;
    FILE *file = fopen(path, "rb");
    if (!file) return sfsm_nil();
    long size = fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    char *bytes =
        size >= 0 && size <= SFSM_MAX_TEXT && fseek(file, 0, SEEK_SET) == 0 ? calloc((size_t)size + 1, 1) : NULL;
    sfsm_value text = bytes ? sfsm_bytes(bytes, fread(bytes, 1, (size_t)size, file)) : sfsm_nil();
    sfsm_keep(NULL, &text);
    free(bytes);
    fclose(file);
    return text;
}

/* Gives the port, or 0. */
static unsigned long read_address(char key[SFSM_DEBUG_KEY]) {
    static const char head[] = "stackfsm ";
    const char *given = getenv("STACKFSM_DEBUG"),
               *home = getenv("USERPROFILE") ? getenv("USERPROFILE") : getenv("HOME");
    char usual[4096], *rest = NULL;
    snprintf(usual, sizeof usual, "%s/.stackfsm-debug", home ? home : ".");
    sfsm_value text = read_file(NULL, given ? given : usual);
    bool is_ours = text.type == SFSM_TEXT && strncmp(text.as.text, head, sizeof head - 1) == 0;
    unsigned long port = is_ours ? strtoul(text.as.text + sizeof head - 1, &rest, 10) : 0;
    if (port && port <= UINT16_MAX && strlen(rest) > SFSM_DEBUG_KEY)
        memcpy(key, rest + 1, SFSM_DEBUG_KEY);
    else
        port = 0;
    sfsm_release(text);
    return port;
}

static bool start_connecting(void *user, char key[SFSM_DEBUG_KEY]) {
    Socket *tcp = user;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)read_address(key))};
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (!address.sin_port || (*tcp = socket(AF_INET, SOCK_STREAM, 0)) == INVALID_SOCKET) return false;
    if (!prepare(*tcp)) {
        closesocket(*tcp);
        return false;
    }
    setsockopt(*tcp, IPPROTO_TCP, TCP_NODELAY, (const void *)&(int){1}, sizeof(int));
    /* If this fails, so does the first send. */
    (void)connect(*tcp, (const struct sockaddr *)&address, sizeof address);
    return true;
}

static long send_some(void *user, const char *bytes, size_t size) {
    long sent = (long)send(*(Socket *)user, bytes, (Size)size, SEND_FLAGS);
    return sent >= 0 ? sent : must_wait() ? 0 : -1;
}

static long receive_some(void *user, char *bytes, size_t capacity) {
    long received = (long)recv(*(Socket *)user, bytes, (Size)capacity, 0);
    return received > 0 ? received : received < 0 && must_wait() ? 0 : -1;
}

static void close_socket(void *user) { closesocket(*(Socket *)user); }

static void free_link(void *user) {
    free(user);
    end_sockets();
}

sfsm_debugger *sfsm_debugger_start(const char *name) {
    if (!start_sockets()) return NULL;
    const sfsm_debug_link link = {.connect = start_connecting,
                                  .send = send_some,
                                  .receive = receive_some,
                                  .disconnect = close_socket,
                                  .read = read_file,
                                  .freed = free_link,
                                  .user = malloc(sizeof(Socket))};
    sfsm_debugger *debugger = link.user ? sfsm_debugger_new(name, &link) : NULL;
    if (!debugger) free_link(link.user);
    return debugger;
}
