/* The module stackfsm.server: HTTP on the loopback address through CivetWeb, and the secrets that guard it.
 *
 * CivetWeb's threads never touch Lua. Each puts its request in a list, and sleeps until Lua has answered it. */
#define _DEFAULT_SOURCE
#define _CRT_RAND_S

#include <civetweb.h>
#include <fcntl.h>
#include <lauxlib.h>
#include <lua.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#define EXPORT __declspec(dllexport)
static bool draw_random(unsigned *word) { return rand_s(word) == 0; }
#else
#include <sys/random.h>
#define EXPORT __attribute__((visibility("default")))
static bool draw_random(unsigned *word) { return getentropy(word, sizeof *word) == 0; }
#endif

#define SERVER "stackfsm.Server"
enum { MAX_BODY = 1 << 16 };

/* It lives on the stack of the thread that waits for its answer. */
typedef struct Request {
    struct Request *next;
    struct mg_connection *connection;
    lua_Integer id; /* 0 until Lua has taken it */
    char *body;
    size_t body_length;
    bool is_answered;
    int status;
    char *type, *answer; /* one block, which `type` starts */
    size_t answer_length;
} Request;

typedef struct Server {
    struct mg_context *context; /* NULL once closed */
    pthread_mutex_t lock;       /* of what follows */
    pthread_cond_t answered;
    Request *requests; /* oldest first */
    lua_Integer last_id;
    bool is_closing;
} Server;

/* ---- CivetWeb's threads ---- */

static void wait_for_answer(Server *server, Request *request) {
    pthread_mutex_lock(&server->lock);
    Request **link = &server->requests;
    while (*link) link = &(*link)->next;
    *link = request;
    while (!request->is_answered && !server->is_closing) pthread_cond_wait(&server->answered, &server->lock);
    for (link = &server->requests; *link != request;) link = &(*link)->next;
    *link = request->next;
    pthread_mutex_unlock(&server->lock);
}

static int handle(struct mg_connection *connection) {
    Request request = {.connection = connection, .body = malloc(MAX_BODY + 1), .status = 503};
    for (int got = request.body != NULL; got > 0 && request.body_length <= MAX_BODY;) {
        got = mg_read(connection, request.body + request.body_length, MAX_BODY + 1 - request.body_length);
        if (got > 0) request.body_length += (size_t)got;
    }
    if (request.body_length > MAX_BODY)
        request.status = 413;
    else if (request.body)
        wait_for_answer(mg_get_user_data(mg_get_context(connection)), &request);
    char length[24];
    snprintf(length, sizeof length, "%lu", (unsigned long)request.answer_length);
    const char *headers[][2] = {{"Content-Type", request.type ? request.type : "text/plain"},
                                {"Content-Length", length},
                                {"Cache-Control", "no-store"},
                                {"Connection", "close"},
                                {"Referrer-Policy", "same-origin"},
                                {"X-Content-Type-Options", "nosniff"},
                                {"X-Frame-Options", "DENY"}};
    mg_response_header_start(connection, request.status);
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++)
        mg_response_header_add(connection, headers[i][0], headers[i][1], -1);
    mg_response_header_send(connection);
    mg_write(connection, request.answer, request.answer_length);
    free(request.type);
    free(request.body);
    return request.status;
}

/* ---- Lua's thread ---- */

static Server *open_server(lua_State *L) {
    Server *server = luaL_checkudata(L, 1, SERVER);
    luaL_argcheck(L, server->context, 1, "the server is closed");
    return server;
}

/* The result stays valid until Lua answers it, or closes the server. */
static Request *find_request(Server *server, lua_Integer id) {
    pthread_mutex_lock(&server->lock);
    Request *request = server->requests;
    while (request && (request->id != id || request->is_answered)) request = request->next;
    pthread_mutex_unlock(&server->lock);
    return request;
}

static void set_text(lua_State *L, const char *key, const char *text) {
    lua_pushstring(L, text);
    lua_setfield(L, -2, key);
}

/* server:take(): the oldest request that is new, as { id, method, path, host, origin, body }; or nothing. */
static int server_take(lua_State *L) {
    Server *server = open_server(L);
    Request *request = find_request(server, 0);
    if (!request) return 0;
    const struct mg_request_info *info = mg_get_request_info(request->connection);
    request->id = ++server->last_id;
    lua_newtable(L);
    set_text(L, "method", info->request_method);
    set_text(L, "path", info->local_uri ? info->local_uri : "");
    set_text(L, "host", mg_get_header(request->connection, "Host"));
    set_text(L, "origin", mg_get_header(request->connection, "Origin"));
    lua_pushlstring(L, request->body, request->body_length);
    lua_setfield(L, -2, "body");
    lua_pushinteger(L, request->id);
    lua_setfield(L, -2, "id");
    return 1;
}

/* server:answer(id, status, type, body): returns at once, however slowly the client reads. */
static int server_answer(lua_State *L) {
    Server *server = open_server(L);
    size_t type_length, length;
    int status = (int)luaL_checkinteger(L, 3);
    const char *type = luaL_checklstring(L, 4, &type_length), *body = luaL_checklstring(L, 5, &length);
    Request *request = find_request(server, luaL_checkinteger(L, 2));
    luaL_argcheck(L, request, 2, "no such request is waiting");
    request->type = malloc(type_length + 1 + length);
    if (request->type) {
        memcpy(request->type, type, type_length + 1);
        request->answer = memcpy(request->type + type_length + 1, body, length);
        request->answer_length = length;
        request->status = status;
    }
    pthread_mutex_lock(&server->lock);
    request->is_answered = true;
    pthread_cond_broadcast(&server->answered);
    pthread_mutex_unlock(&server->lock);
    return 0;
}

static int server_port(lua_State *L) {
    struct mg_server_port port = {0};
    mg_get_server_ports(open_server(L)->context, 1, &port);
    lua_pushinteger(L, port.port);
    return 1;
}

static int server_close(lua_State *L) {
    Server *server = luaL_checkudata(L, 1, SERVER);
    if (!server->context) return 0;
    pthread_mutex_lock(&server->lock);
    server->is_closing = true;
    pthread_cond_broadcast(&server->answered);
    pthread_mutex_unlock(&server->lock);
    mg_stop(server->context);
    server->context = NULL;
    pthread_cond_destroy(&server->answered);
    pthread_mutex_destroy(&server->lock);
    return 0;
}

static int ignore_message(const struct mg_connection *connection, const char *message) {
    (void)connection, (void)message;
    return 1;
}

/* listen(port): a server on 127.0.0.1, or nothing. Port 0 is any that is free. */
static int module_listen(lua_State *L) {
    const char *address = lua_pushfstring(L, "127.0.0.1:%d", (int)luaL_checkinteger(L, 1));
    const char *options[] = {"listening_ports", address, "num_threads", "16", "tcp_nodelay", "1", NULL};
    Server *server = lua_newuserdata(L, sizeof *server);
    *server = (Server){0};
    luaL_getmetatable(L, SERVER);
    lua_setmetatable(L, -2);
    pthread_mutex_init(&server->lock, NULL);
    pthread_cond_init(&server->answered, NULL);
    const struct mg_callbacks callbacks = {.begin_request = handle, .log_message = ignore_message};
    server->context = mg_start(&callbacks, server, options);
    return server->context != NULL;
}

/* secret(): 32 hexadecimal digits from the system's random source. */
static int module_secret(lua_State *L) {
    unsigned words[4];
    char digits[33];
    for (size_t i = 0; i < 4; i++)
        if (!draw_random(&words[i])) return luaL_error(L, "the system gives no random numbers");
    snprintf(digits, sizeof digits, "%08x%08x%08x%08x", words[0], words[1], words[2], words[3]);
    lua_pushstring(L, digits);
    return 1;
}

/* write_private(path, text): makes a new file that only this user can read. Gives true, or nil and the reason. */
static int module_write_private(lua_State *L) {
    size_t length;
    const char *path = luaL_checkstring(L, 1), *text = luaL_checklstring(L, 2, &length);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    bool is_written = file >= 0 && (size_t)write(file, text, length) == length;
    if (file >= 0 && close(file) != 0) is_written = false;
    return luaL_fileresult(L, is_written, path);
}

EXPORT int luaopen_stackfsm_server(lua_State *L) {
    static const luaL_Reg methods[] = {
        {"take", server_take}, {"answer", server_answer}, {"port", server_port}, {"close", server_close}, {NULL, NULL}};
    static const luaL_Reg functions[] = {
        {"listen", module_listen}, {"secret", module_secret}, {"write_private", module_write_private}, {NULL, NULL}};
    mg_init_library(0);
    luaL_newmetatable(L, SERVER);
    luaL_newlib(L, methods);
    lua_setfield(L, -2, "__index");
    lua_pushcfunction(L, server_close);
    lua_setfield(L, -2, "__gc");
    luaL_newlib(L, functions);
    return 1;
}
