/* Reads the layout of table constructors from a script's text. */
#include "lines.h"

#include "current.h"
#include "files.h"
#include "lexer.h"

/* A script that is all on one line would otherwise take time in the square of its length. */
enum { SEARCHED_BYTES = 500 };

/* A script's text. It is in one block with the offsets of its lines. */
typedef struct Source {
    const char *text;
    size_t length;
    bool is_file; /* it was read from the file that its chunk is named for */
    int line_count;
    uint32_t starts[];
} Source;

static Source *push_source(lua_State *L, const char *text, size_t length) {
    size_t skipped = sfl_preamble_length(text, length);
    Lexer lexer = {text + skipped, text + length, 1};
    while (lexer.at < lexer.end) sfl_advance(&lexer);
    int count = lexer.line;
    Source *source = sfl_new_userdata(L, sizeof *source + (size_t)count * sizeof(uint32_t) + length);
    source->text = memcpy(source->starts + count, text, length);
    source->length = length;
    source->is_file = false;
    source->line_count = count;
    lexer = (Lexer){text + skipped, text + length, 1};
    for (int line = 1; line <= count; line++) {
        source->starts[line - 1] = (uint32_t)(lexer.at - text);
        while (lexer.line == line && lexer.at < lexer.end) sfl_advance(&lexer);
    }
    return source;
}

const char *sfl_file_text(lua_State *L, int source_at, size_t *length) {
    const Source *source = lua_touserdata(L, source_at);
    if (!source || !source->is_file) return NULL;
    *length = source->length;
    return source->text;
}

/* Another name might be a terminal's or a pipe's, which a second reading would wait for. */
static bool names_a_lua_file(const char *chunk) {
    size_t length = strlen(chunk);
    return chunk[0] == '@' && length > 4 && strcmp(chunk + length - 4, ".lua") == 0;
}

static void push_source_of(lua_State *L, Runtime *runtime, const char *chunk) {
    const Loading *loading = runtime->loading;
    size_t length = 0;
    if (loading && loading->chunk && strcmp(chunk, loading->chunk) == 0) {
        push_source(L, loading->text, loading->length);
    } else if (chunk[0] != '@' && chunk[0] != '=' && strlen(chunk) <= SFSM_MAX_FILE) {
        push_source(L, chunk, strlen(chunk));
    } else if (names_a_lua_file(chunk)) {
        const char *text = sfl_push_game_file(L, runtime, chunk + 1) ? lua_tolstring(L, -1, &length) : NULL;
        if (text)
            push_source(L, text, length)->is_file = true;
        else
            lua_pushboolean(L, false);
        lua_replace(L, -2);
    } else {
        lua_pushboolean(L, false);
    }
}

/* Sources are cached by function, not by file, since a file may be edited and loaded again. */
int sfl_push_caller(lua_State *L, Runtime *runtime) {
    lua_Debug caller;
    int level = 1;
    while (lua_getstack(L, level, &caller) && lua_getinfo(L, "l", &caller) && caller.currentline <= 0) level++;
    if (!lua_getstack(L, level, &caller)) {
        lua_pushliteral(L, "?");
        lua_pushboolean(L, false);
        return 0;
    }
    lua_getinfo(L, "Slf", &caller);
    int function_at = lua_gettop(L);
    sfl_push_ref(L, runtime, REF_SOURCES);
    lua_pushvalue(L, function_at);
    if (lua_rawget(L, -2) == LUA_TNIL) {
        lua_pop(L, 1);
        push_source_of(L, runtime, caller.source);
        lua_pushvalue(L, function_at);
        lua_pushvalue(L, -2);
        lua_rawset(L, function_at + 1);
    }
    lua_replace(L, -2);
    lua_pushstring(L, sfl_file_of(&caller));
    lua_replace(L, function_at);
    return caller.currentline;
}

const char *sfl_file_of(const lua_Debug *function) {
    return function->source[0] == '@' || function->source[0] == '=' ? function->source + 1 : function->short_src;
}

static bool quotes(Token token, const char *name) {
    return token.kind == TOKEN_STRING && token.length == strlen(name) + 2 &&
           memcmp(token.text + 1, name, token.length - 2) == 0;
}

/* Moves past the `{` that follows the name: `"name" {` or `("name")({`; if the name is computed, `)({` or `) {`. */
static bool find_body(Lexer *lexer, const char *name, bool computed) {
    const char *start = lexer->at;
    int line = lexer->line;
    for (Token token; (token = sfl_lex(lexer)).kind != TOKEN_END;) {
        if (token.line != line || token.text - start > SEARCHED_BYTES) break;
        if (computed ? token.kind != ')' : !quotes(token, name)) continue;
        Lexer ahead = *lexer;
        token = sfl_lex(&ahead);
        if (token.kind == ')') token = sfl_lex(&ahead);
        if (token.kind == '(') token = sfl_lex(&ahead);
        if (token.kind != '{') continue;
        *lexer = ahead;
        return true;
    }
    return false;
}

/* Blocks count, since a function's own commas are not the table's. */
static int depth_change(Token token) {
    if (token.kind == '{' || token.kind == '(' || token.kind == '[') return 1;
    if (token.kind == '}' || token.kind == ')' || token.kind == ']') return -1;
    if (token.kind != TOKEN_WORD) return 0;
    if (sfl_is_word(token, "end") || sfl_is_word(token, "until")) return -1;
    return sfl_is_word(token, "function") || sfl_is_word(token, "if") || sfl_is_word(token, "do") ||
           sfl_is_word(token, "repeat");
}

/* Fills the table on top, and returns how many list items there are. */
static size_t read_items(lua_State *L, Lexer *lexer) {
    size_t count = 0;
    Token token = sfl_lex(lexer);
    while (token.kind != '}' && token.kind != TOKEN_END) {
        Lexer ahead = *lexer;
        if (token.kind != '[') {
            if (token.kind == TOKEN_WORD && sfl_lex(&ahead).kind == '=')
                lua_pushlstring(L, token.text, token.length);
            else
                lua_pushinteger(L, (lua_Integer)++count);
            lua_pushinteger(L, token.line);
            lua_rawset(L, -3);
        }
        for (int depth = 0; token.kind != TOKEN_END; token = sfl_lex(lexer)) {
            if (depth <= 0 && (token.kind == ',' || token.kind == ';' || token.kind == '}')) break;
            depth += depth_change(token);
        }
        if (token.kind != '}') token = sfl_lex(lexer);
    }
    return count;
}

void sfl_push_lines(lua_State *L, int source_at, int line, const char *name, size_t count) {
    const Source *source = lua_touserdata(L, source_at);
    for (int computed = 0; source && line >= 1 && line <= source->line_count && computed < 2; computed++) {
        Lexer lexer = {source->text + source->starts[line - 1], source->text + source->length, line};
        if (!find_body(&lexer, name, computed)) continue;
        lua_newtable(L);
        if (read_items(L, &lexer) == count) return;
        lua_pop(L, 1);
    }
    lua_pushboolean(L, false);
}
