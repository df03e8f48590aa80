/* Reads what lua_dump writes. Even a stripped dump has line numbers, or the places of upvalues among the locals around
 * the function, and an edit elsewhere in the file changes those. So each Lua's layout is followed, to pass over them.
 */
#include "bytecode.h"

typedef struct Dump {
    unsigned char *bytes; /* NULL while they are only being counted */
    size_t size, capacity, at;
    uint32_t hash;
} Dump;

static void skip(Dump *dump, uint64_t count) {
    dump->at = count < dump->size - dump->at ? dump->at + (size_t)count : dump->size;
}

static bool has_more(const Dump *dump) { return dump->at < dump->size; }
static unsigned next_byte(Dump *dump) { return has_more(dump) ? dump->bytes[dump->at++] : 0; }

static void hash_since(Dump *dump, size_t start) {
    dump->hash = sfl_hash(dump->hash, dump->bytes + start, dump->at - start);
}

#if LUA_VERSION_NUM >= 504

enum { IS_5_4 = LUA_VERSION_NUM == 504, INSTRUCTION_SIZE = 4, INTEGER_TAG = LUA_TNUMBER };

/* Seven bits to a byte, highest first. 5.4 sets the top bit of the last byte, and 5.5 that of the others. */
static uint64_t next_number(Dump *dump) {
    uint64_t number = 0;
    for (bool last = false; !last && has_more(dump);) {
        unsigned byte = next_byte(dump);
        number = number << 7 | (byte & 0x7F);
        last = (byte >= 0x80) == IS_5_4;
    }
    return number;
}

/* In 5.5 a size of 0 is followed by the number of an earlier string. */
static void skip_string(Dump *dump) {
    uint64_t size = next_number(dump);
    if (size)
        skip(dump, size - IS_5_4);
    else if (!IS_5_4)
        next_number(dump);
}

static void skip_constant(Dump *dump) {
    unsigned tag = next_byte(dump), type = tag & 0x0F;
    if (type == LUA_TSTRING)
        skip_string(dump);
    else if (tag == INTEGER_TAG && !IS_5_4)
        next_number(dump);
    else if (type == LUA_TNUMBER)
        skip(dump, tag == INTEGER_TAG ? sizeof(lua_Integer) : sizeof(lua_Number));
}

/* Lua limits how deep functions nest. */
static void hash_function(Dump *dump, bool is_outermost) {
    if (IS_5_4) skip_string(dump); /* the source */
    next_number(dump);             /* the first line */
    next_number(dump);             /* the last */
    skip(dump, 3);                 /* sizes of the parameter list and of the frame */
    uint64_t instructions = next_number(dump);
    if (!IS_5_4) skip(dump, (INSTRUCTION_SIZE - dump->at % INSTRUCTION_SIZE) % INSTRUCTION_SIZE);
    size_t start = dump->at;
    skip(dump, instructions * INSTRUCTION_SIZE);
    for (uint64_t constants = next_number(dump); constants && has_more(dump); constants--) skip_constant(dump);
    hash_since(dump, start);
    start = dump->at;
    skip(dump, next_number(dump) * 3); /* upvalues */
    if (!is_outermost) hash_since(dump, start);
    for (uint64_t inner = next_number(dump); inner && has_more(dump); inner--) hash_function(dump, false);
    if (!IS_5_4) skip_string(dump); /* the source */
    skip(dump, 4);                  /* four empty lists for debuggers */
}

static void hash_dump(Dump *dump) {
    /* A signature, then samples of each kind of number with their sizes, then the count of upvalues. */
    skip(dump, 12 + (IS_5_4 ? 3 : 4 + sizeof(int) + INSTRUCTION_SIZE) + sizeof(lua_Integer) + sizeof(lua_Number) + 1);
    hash_function(dump, true);
}

#define dump_function(L, writer, dump) lua_dump(L, writer, dump, 1)

#else

/* The kinds of constant, and of an item of a constant table. For a string, its length is added. */
enum { INNER_FUNCTION, TABLE, COMPLEX = 4, STRING };
enum { INTEGER_ITEM = 3, FLOAT_ITEM, STRING_ITEM };
enum { STRIPPED = 2, INSTRUCTION_SIZE = 4, UPVALUE_SIZE = 2 };

/* Seven bits to a byte, lowest first. */
static uint64_t next_number(Dump *dump) {
    uint64_t number = 0;
    for (unsigned shift = 0, byte = 0x80; byte >= 0x80 && shift < 64; shift += 7) {
        byte = next_byte(dump);
        number |= (uint64_t)(byte & 0x7F) << shift;
    }
    return number;
}

static void skip_numbers(Dump *dump, int count) {
    while (count--) next_number(dump);
}

static void skip_item(Dump *dump) {
    uint64_t kind = next_number(dump);
    if (kind >= STRING_ITEM)
        skip(dump, kind - STRING_ITEM);
    else
        skip_numbers(dump, kind == FLOAT_ITEM ? 2 : kind == INTEGER_ITEM);
}

/* Its pairs come in another order in each run, so their hashes are added up. */
static void hash_table(Dump *dump) {
    uint64_t items = next_number(dump), pairs = next_number(dump);
    size_t start = dump->at;
    for (; items && has_more(dump); items--) skip_item(dump);
    hash_since(dump, start);
    for (; pairs && has_more(dump); pairs--) {
        start = dump->at;
        skip_item(dump);
        skip_item(dump);
        dump->hash += sfl_hash(SFL_HASH_START, dump->bytes + start, dump->at - start);
    }
}

static void hash_constant(Dump *dump) {
    size_t start = dump->at;
    uint64_t kind = next_number(dump);
    if (kind >= STRING)
        skip(dump, kind - STRING);
    else if (kind > TABLE)
        skip_numbers(dump, kind == COMPLEX ? 4 : 2);
    hash_since(dump, start);
    if (kind == TABLE) hash_table(dump);
}

static void hash_function(Dump *dump, size_t end, bool stripped) {
    skip(dump, 3); /* flags, and sizes of the parameter list and of the frame */
    uint64_t upvalues = next_byte(dump), constants = next_number(dump);
    next_number(dump); /* how many numbers follow the other constants */
    uint64_t instructions = next_number(dump), debug_size = stripped ? 0 : next_number(dump);
    if (debug_size) skip_numbers(dump, 2); /* lines */
    size_t start = dump->at;
    skip(dump, instructions * INSTRUCTION_SIZE);
    hash_since(dump, start);
    start = dump->at;
    skip(dump, upvalues * UPVALUE_SIZE);
    /* The outermost function is the last, and only a zero follows it. */
    if (end + 1 < dump->size) hash_since(dump, start);
    for (; constants && has_more(dump); constants--) hash_constant(dump);
    start = dump->at;
    skip(dump, end - debug_size - start); /* the numbers */
    hash_since(dump, start);
    skip(dump, debug_size);
}

static void hash_dump(Dump *dump) {
    skip(dump, 4); /* the signature */
    bool stripped = next_number(dump) & STRIPPED;
    if (!stripped) skip(dump, next_number(dump)); /* the source */
    for (uint64_t size; (size = next_number(dump)) != 0;) hash_function(dump, dump->at + (size_t)size, stripped);
}

#define dump_function lua_dump

#endif

static int append(lua_State *L, const void *piece, size_t size, void *user) {
    Dump *dump = user;
    (void)L;
    if (dump->bytes && size > dump->capacity - dump->size) return 1;
    if (dump->bytes && size) memcpy(dump->bytes + dump->size, piece, size);
    dump->size += size;
    return 0;
}

uint32_t sfl_hash_bytecode(lua_State *L) {
    Dump dump = {.hash = SFL_HASH_START};
    dump_function(L, append, &dump);
    dump.capacity = dump.size;
    dump.size = 0;
    dump.bytes = sfl_new_userdata(L, dump.capacity);
    lua_pushvalue(L, -2);
    dump_function(L, append, &dump);
    hash_dump(&dump);
    lua_pop(L, 2);
    return dump.hash;
}
