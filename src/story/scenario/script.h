/* A compiled scenario: files hold sections, sections hold lines, and lines hold commands. */
#ifndef SFSM_SCENARIO_SCRIPT_H
#define SFSM_SCENARIO_SCRIPT_H

#include "scenario.h"

#define NOWHERE UINT32_MAX

typedef enum AttributeKind {
    ATTRIBUTE_TEXT,
    ATTRIBUTE_PARAMETER, /* %name or %name|default */
    ATTRIBUTE_VALUE,     /* &expression */
    ATTRIBUTE_CONDITION,
    ATTRIBUTE_STATEMENTS
} AttributeKind;

typedef struct Attribute {
    const char *name;
    const char *text; /* or the parameter's name, or the source */
    union {
        const char *fallback; /* of a parameter; may be NULL */
        const Program *program;
    } with;
    AttributeKind kind;
} Attribute;

typedef enum CommandKind {
    COMMAND_NOTHING,
    COMMAND_TEXT,
    COMMAND_EMBED,
    COMMAND_SPEAKER,
    COMMAND_LABEL,
    COMMAND_TAG,
    COMMAND_CHOICE, /* a tag whose `storage` and `target` are a destination */
    COMMAND_MACRO,
    COMMAND_END_MACRO,
    COMMAND_JUMP,
    COMMAND_CALL,
    COMMAND_RETURN,
    COMMAND_CLEAR_STACK,
    COMMAND_IF,   /* unless its `exp` holds, goes on at `target` */
    COMMAND_SKIP, /* goes on at `target` */
    COMMAND_EVAL,
    COMMAND_END_FILE
} CommandKind;

typedef struct Command {
    const char *text;  /* or the tag's name */
    const char *guard; /* the condition that it stands under, as written; may be NULL */
    Attribute *attributes;
    uint32_t attribute_count;
    uint32_t line;
    uint32_t target;           /* a command, a state, or a macro's section */
    uint32_t hash, occurrence; /* of what it says, and which of those under its label it is, from 1 */
    uint8_t kind;
    bool passes_all; /* has the attribute `*` */
    bool catch_all;  /* its state is "@*" */
} Command;

/* What a line is known by after an edit. */
typedef struct Fingerprint {
    uint32_t own;
    uint32_t before, after;  /* `own` of the nearest landmarks, or 0 */
    uint32_t twin;           /* 0 if no other line under the label is the same; else which it is, from 1 */
    uint32_t earlier, later; /* a byte for each of the four nearest landmarks, the nearest lowest; 0 for none */
    uint32_t adjacent;       /* the low halves of `own` of the lines just before and just after, in that order */
} Fingerprint;

/* Adds a nearer landmark to an `earlier` or a `later`. */
static inline uint32_t sfi_pass_landmark(uint32_t landmarks, uint32_t own) { return landmarks << 8 | (own % 255 + 1); }

typedef struct Line {
    uint32_t first, count; /* commands */
    uint32_t section, number;
    Fingerprint print;
    bool landmark; /* has text or, under a label that has none, attributes */
} Line;

/* A label's lines, a macro's, or those before a file's first label. A macro's lines lie among those of a label. */
typedef struct Section {
    const char *name, *title;
    uint32_t file;
    uint32_t first, end; /* lines */
    uint32_t label;      /* its number among the sections that are not macros, from 1; 0 for a macro */
    bool stops;          /* never runs on into the next label */
    bool used;
} Section;

/* Sections by name. */
typedef struct Directory {
    Names names;
    ARRAY(uint32_t) sections; /* by id - 1 */
} Directory;

typedef struct File {
    const char *name; /* within the first file's folder */
    const char *path;
    const char *failure; /* why it could not be read, or NULL */
    Directory labels;    /* its start is the label "" */
    bool garbled;        /* is not UTF-8, so it has only a start */
} File;

typedef struct Link {
    const char *kind, *text, *condition;
    uint32_t from, to; /* sections; `to` is NOWHERE if it is computed */
    uint32_t line;
} Link;

typedef struct Finding {
    const char *code; /* NULL for an error */
    const char *message;
    uint32_t file, line, order;
} Finding;

struct Scenario {
    Arena arena;
    const char *folder; /* empty, or ends with a separator */
    Names file_names, words;
    ARRAY(File) files; /* by id - 1 */
    Directory macros;
    ARRAY(Section) sections;
    ARRAY(Line) lines;
    ARRAY(Command) commands;
    ARRAY(Link) links;
    ARRAY(Finding) findings;
    Names pushes;
    size_t bytes;
    uint32_t label_count, macro_definitions, error_count;
    bool lenient;
    sfsm_error fatal; /* out of memory, or past a limit: compiling stops */
};

static inline const sfsm_allocator *sfi_scenario_allocator(const Scenario *s) { return &s->arena.allocator; }

static inline const Section *sfi_section_at(const Scenario *s, uint32_t line) {
    return &s->sections.items[s->lines.items[line].section];
}

static inline uint32_t sfi_directory_find(const Directory *directory, const char *name) {
    sfsm_id id = sfi_names_id(&directory->names, name);
    return id ? directory->sections.items[id - 1] : NOWHERE;
}

static inline Attribute *sfi_attribute(const Command *command, const char *name) {
    for (uint32_t i = command->attribute_count; i--;)
        if (strcmp(command->attributes[i].name, name) == 0) return &command->attributes[i];
    return NULL;
}

static inline uint32_t sfi_mix(uint32_t hash, uint32_t more) {
    uint32_t both[] = {hash * 0x9E3779B1U, more * 0x85EBCA6BU};
    return (both[0] << 13 | both[0] >> 19) + (both[1] ^ both[1] >> 16) + 1;
}

/* ---- files.c ---- */

enum { FILE_NAME_SIZE = 512 };

/* Writes `storage` without "." and "..", and with forward slashes. Fails if it leaves the first file's folder. */
sfsm_status sfi_plain_file_name(const char *storage, char name[FILE_NAME_SIZE], sfsm_error *error);
/* The section that `storage` and `target` name; each may be NULL or empty. With no storage the label is sought in the
 * file `home`, then in `own`. NOWHERE if there is none. */
uint32_t sfi_find_destination(const Scenario *s, uint32_t home, uint32_t own, const char *storage, const char *target,
                              sfsm_error *error);

#endif
