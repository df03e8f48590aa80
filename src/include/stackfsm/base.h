/* The version, limits, statuses, allocators and values. Part of stackfsm.h. */
#ifndef STACKFSM_BASE_H
#define STACKFSM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef SFSM_HIDE_INTERNALS /* defined by the rockspec */
#include "hide_internals.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define SFSM_VERSION "0.2.0"

#ifndef SFSM_API
#if defined(_WIN32) && defined(SFSM_BUILD_SHARED)
#define SFSM_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(__clang__) && defined(__ELF__)
/* Saves a jump in each call to the shared library, which is a tenth of the cost of an event. */
#define SFSM_API __attribute__((visibility("default"), noplt))
#elif defined(__GNUC__) && !defined(_WIN32)
#define SFSM_API __attribute__((visibility("default")))
#else
#define SFSM_API
#endif
#endif

/* Past any of these limits a call is refused with SFSM_LIMIT. */
enum {
    SFSM_MAX_STATES = 1000000,
    SFSM_MAX_TRIGGERS = 4000000,
    SFSM_MAX_VARS = 60000,
    SFSM_MAX_PARTS = 64 << 20,  /* bytes, by sfsm_chart_size, in all the parts that one chart uses */
    SFSM_MAX_NESTING = 200,     /* of states, of a string's expressions and blocks, and of data */
    SFSM_MAX_TEXT = 1 << 24,    /* bytes in one text or one string of code */
    SFSM_MAX_TEMPORARIES = 250, /* locals and intermediate results alive at once in a string */
    SFSM_MAX_MISTAKES = 100,    /* that a chart's `report` is told of */
    SFSM_MAX_STACK = 1000000,   /* entries */
    SFSM_MAX_QUEUE = 1000000,   /* waiting requests of one machine */
    SFSM_MAX_MEMBERS = 8000000,
    SFSM_MAX_SAVE = 10000000,     /* values in one save, tables among them */
    SFSM_MAX_SCENARIO = 64 << 20, /* bytes in all the files of one scenario */
    SFSM_MAX_SCENARIO_FILES = 10000,
    SFSM_MAX_ATTRIBUTES = 200,   /* of one tag */
    SFSM_MAX_EXPANSION = 100000, /* commands in a macro, counting those of the macros that it uses */
    SFSM_MAX_CALLS = 1000,       /* a scenario's calls and macros that have not returned */
    SFSM_MAX_PAGE = 1 << 15,     /* bytes of a novel's choices; and of its text, past which the page turns by itself */
    SFSM_MAX_CHOICES = 1000      /* on one page */
};

typedef struct sfsm_builder sfsm_builder;
typedef struct sfsm_chart sfsm_chart;
typedef struct sfsm_machine sfsm_machine;
typedef struct sfsm_crowd sfsm_crowd;

/* ---- Statuses and memory ---- */

/* Failures are negative, and come with a message. */
typedef enum sfsm_status {
    SFSM_OK = 0,
    SFSM_QUEUED = 1,     /* a callback is running, so the request waits its turn */
    SFSM_UNHANDLED = 2,  /* no trigger took the event */
    SFSM_UNKNOWN = 3,    /* no trigger of the chart could ever take the event */
    SFSM_KEPT = 4,       /* no trigger took the event, and a `buffer` or `defer` keeps it */
    SFSM_INVALID = -1,   /* a wrong argument or declaration; nothing changed */
    SFSM_CLOSED = -2,    /* the machine is closed */
    SFSM_BUSY = -3,      /* not allowed while a callback is running */
    SFSM_FAILED = -4,    /* a callback failed; the call still finished its work */
    SFSM_RUNAWAY = -5,   /* the budget ran out; the next call goes on from there */
    SFSM_NO_MEMORY = -6, /* the allocator refused; the machine is whole, but a change may have been left out */
    SFSM_LIMIT = -7      /* one of the SFSM_MAX_ limits */
} sfsm_status;

/* Filled by calls that have no machine to hold a message. Every `sfsm_error *` may be NULL. */
typedef struct sfsm_error {
    sfsm_status status;
    char message[1024];
} sfsm_error;

/* `resize` has the contract of Lua's lua_Alloc: a new size of 0 frees, and NULL reports failure. With no `resize`,
 * libc's realloc and free are used. It must outlive everything that was made with it. */
typedef struct sfsm_allocator {
    void *(*resize)(void *user, void *block, size_t old_size, size_t new_size);
    void *user;
} sfsm_allocator;

/* ---- Values ----
 *
 * Values that you pass are borrowed for the call; the library keeps those that it holds or queues. Values that you are
 * given are borrowed too: they last until your callback returns, or until the next call that may change their holder.
 */

typedef enum sfsm_type {
    SFSM_NIL,
    SFSM_BOOLEAN,
    SFSM_NUMBER,
    SFSM_TEXT,
    SFSM_RECORD, /* a counted list and map */
    SFSM_FIELDS, /* a borrowed array of sfsm_field, which becomes a record when it is kept */
    SFSM_HOST    /* a handle to something of the host's, such as a Lua table */
} sfsm_type;

typedef struct sfsm_record sfsm_record;
typedef struct sfsm_field sfsm_field;
typedef struct sfsm_host sfsm_host;

typedef struct sfsm_value {
    uint8_t type;    /* an sfsm_type */
    uint8_t storage; /* the library's note on who owns a text; leave it 0 */
    uint16_t tag;    /* the host's own; it travels with the value */
    uint32_t length; /* a text's bytes, or a host value's handle */
    union {
        bool boolean;
        double number;
        const char *text; /* always followed by a NUL */
        sfsm_record *record;
        const sfsm_field *fields;
        sfsm_host *host;
    } as;
} sfsm_value;

/* Arrays of fields end with one whose name is NULL. */
struct sfsm_field {
    const char *name;
    sfsm_value value;
};

/* What the owner of host values supplies. Embed it in a struct of your own to reach your data from `self.as.host`. Any
 * function may be NULL: the value then has no fields, needs no counting, and cannot be saved. */
struct sfsm_host {
    /* Returns a borrowed value. To fail, call sfsm_fail on `asker`, unless that is NULL. */
    sfsm_value (*field)(sfsm_value self, sfsm_value key, sfsm_machine *asker);
    /* Takes a reference, and may change the handle while doing so. False means out of memory. */
    bool (*keep)(sfsm_value *self);
    void (*release)(sfsm_value self);
    /* Equal for two handles to one thing. The default compares the handles. */
    const void *(*identity)(sfsm_value self);
    /* Copies the value's own items into the empty record `out`, one level deep. SFSM_INVALID means that it is not plain
     * data. */
    sfsm_status (*to_record)(sfsm_value self, sfsm_record *out);
    /* Replaces the value's items by those that `to_record` gave earlier. A rewind rolls a table back with this. */
    sfsm_status (*from_record)(sfsm_value self, const sfsm_record *items);
    /* Whether it is what a JSON library gives for null, which a restore reads as nil. */
    bool (*is_null)(sfsm_value self);
};

static inline sfsm_value sfsm_nil(void) {
    sfsm_value value;
    memset(&value, 0, sizeof value);
    return value;
}

static inline sfsm_value sfsm_boolean(bool boolean) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_BOOLEAN;
    value.as.boolean = boolean;
    return value;
}

static inline sfsm_value sfsm_number(double number) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_NUMBER;
    value.as.number = number;
    return value;
}

/* The two tags that saves keep, for languages that tell integers from floats: a whole number that is a float, and an
 * integer beyond 2^53, whose `length` is what the double leaves out. */
enum { SFSM_TAG_FLOAT = 0x4C46, SFSM_TAG_WIDE = 0x4C57 };

/* Gives back exactly what sfsm_integer was given. The number must be whole, and within 64 bits. */
static inline int64_t sfsm_to_integer(sfsm_value value) {
    uint64_t nearest =
        value.as.number >= 9223372036854775808.0 ? (uint64_t)1 << 63 : (uint64_t)(int64_t)value.as.number;
    return (int64_t)(nearest + (uint64_t)(int32_t)value.length);
}

static inline sfsm_value sfsm_integer(int64_t integer) {
    sfsm_value value = sfsm_number((double)integer);
    if (integer < (int64_t)1 << 53 && integer > -((int64_t)1 << 53)) return value;
    value.tag = SFSM_TAG_WIDE;
    value.length = (uint32_t)((uint64_t)integer - (uint64_t)sfsm_to_integer(value));
    return value;
}

/* `text[length]` must be a NUL; others may come before it. */
static inline sfsm_value sfsm_bytes(const char *text, size_t length) {
    sfsm_value value = sfsm_nil();
    value.type = SFSM_TEXT;
    value.length = length > UINT32_MAX ? UINT32_MAX : (uint32_t)length;
    value.as.text = text;
    return value;
}

static inline sfsm_value sfsm_text(const char *text) { return text ? sfsm_bytes(text, strlen(text)) : sfsm_nil(); }

static inline sfsm_value sfsm_fields(const sfsm_field *fields) {
    sfsm_value value = sfsm_nil();
    value.type = fields ? SFSM_FIELDS : SFSM_NIL;
    value.as.fields = fields;
    return value;
}

static inline sfsm_value sfsm_record_value(sfsm_record *record) {
    sfsm_value value = sfsm_nil();
    value.type = record ? SFSM_RECORD : SFSM_NIL;
    value.as.record = record;
    return value;
}

/* How many bytes at the start of the text are well-formed UTF-8. */
SFSM_API size_t sfsm_utf8_span(const char *text, size_t length);
/* For loaders: whether a symbolic link leads a file on the disk out of a folder. The folder "" is the current one. */
SFSM_API bool sfsm_leads_out_of(const char *folder, const char *path);

/* Turns a borrowed value into one that lasts until sfsm_release. On failure it becomes nil. `allocator` may be NULL. */
SFSM_API sfsm_status sfsm_keep(const sfsm_allocator *allocator, sfsm_value *value);
SFSM_API void sfsm_release(sfsm_value value);
/* The field of a record, an array of fields or a host value; nil if there is none. */
SFSM_API sfsm_value sfsm_get(sfsm_value from, const char *name);
/* Likewise for any key. The items of a list have the keys 1, 2 and so on. */
SFSM_API sfsm_value sfsm_index(sfsm_value from, sfsm_value key);

/* An empty record, or NULL. Release it with sfsm_release(sfsm_record_value(record)). It must never contain itself. */
SFSM_API sfsm_record *sfsm_record_new(const sfsm_allocator *allocator);
/* Keeps `value` under a text, number or boolean key. Nil removes the key. */
SFSM_API sfsm_status sfsm_record_set(sfsm_record *record, sfsm_value key, sfsm_value value);
/* Sets the key sfsm_record_length(record) + 1. */
SFSM_API sfsm_status sfsm_record_append(sfsm_record *record, sfsm_value value);
/* How many of the keys 1, 2 and so on are present. */
SFSM_API size_t sfsm_record_length(const sfsm_record *record);
/* Walks the keys 1, 2 and so on, then the others in the order of insertion. Start with `*cursor` at 0; false is the
 * end. */
SFSM_API bool sfsm_record_next(const sfsm_record *record, size_t *cursor, sfsm_value *key, sfsm_value *value);
/* For bindings. Empties the record and makes it stand for the host value `twin`, so that a state's data becomes the
 * host's own table once, and notes written there last. */
SFSM_API sfsm_status sfsm_record_adopt(sfsm_record *record, sfsm_value twin);
/* The adopted value, or nil. */
SFSM_API sfsm_value sfsm_record_twin(const sfsm_record *record);

#ifdef __cplusplus
}
#endif

#endif
