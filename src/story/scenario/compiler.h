/* What the stages of the scenario compiler share. */
#ifndef SFSM_SCENARIO_COMPILER_H
#define SFSM_SCENARIO_COMPILER_H

#include "script.h"

/* ---- findings.c ---- */

/* After MOST_ERRORS the rest are noise, and offering the nearest name for each would be slow. A lenient scenario is
 * still compiled, so that it can be played, up to MOST_LENIENT_ERRORS. A file can have far more labels than other
 * names, so those are offered for fewer. */
enum { MOST_ERRORS = 200, MOST_LENIENT_ERRORS = 2000, MOST_SUGGESTIONS = 20 };

static inline bool sfi_gave_up(const Scenario *s) {
    return s->fatal.status || s->error_count >= (s->lenient ? MOST_LENIENT_ERRORS : MOST_ERRORS);
}

/* `code` names a warning, and is NULL for an error. */
void sfi_report(Scenario *s, const char *code, uint32_t file, uint32_t number, const char *format, ...) PRINTF_LIKE(5);
/* An error on one of the scenario's `lines`. */
void sfi_report_at(Scenario *s, uint32_t line, const char *format, ...) PRINTF_LIKE(3);
/* Likewise a warning. */
void sfi_warn_at(Scenario *s, const char *code, uint32_t line, const char *format, ...) PRINTF_LIKE(4);
void sfi_report_limit(Scenario *s, uint32_t file, uint32_t number, int limit, const char *what);
/* Returns `ok`, having stopped the compiler if it is false. */
static inline bool sfi_allocated(Scenario *s, bool ok) {
    if (!ok) sfi_no_memory(&s->fatal);
    return ok;
}
/* Sorts them, and makes warnings of the errors in macros that nothing uses. */
void sfi_finish_findings(Scenario *s);
/* Lists the errors, as far as they fit. */
sfsm_status sfi_list_errors(const Scenario *s, sfsm_error *error);

#define ADD(s, array, item) sfi_allocated(s, APPEND(sfi_scenario_allocator(s), array, item))

/* A copy in the scenario's arena; "" once memory has run out. */
const char *sfi_scenario_text(Scenario *s, const char *text, size_t length);

/* ---- reader.c finds the pieces of a file, and commands.c turns them into commands ---- */

typedef enum PieceKind { PIECE_TEXT, PIECE_TAG, PIECE_LABEL, PIECE_SPEAKER, PIECE_MISTAKE } PieceKind;

typedef struct Piece {
    PieceKind kind;
    const char *text; /* or the name of a tag or label, or what is wrong */
    const char *title;
    const KnownTag *tag;
    Attribute *attributes;
    uint32_t attribute_count;
    bool passes_all;
    uint32_t hash;
    const char *start, *end; /* in the text that is being read */
} Piece;

/* Saves hold these hashes, so the way that they are made cannot change. */
static inline uint32_t sfi_mix_text(uint32_t hash, const char *text) {
    return sfi_mix_hashes(hash, sfi_hash(text, strlen(text)));
}

/* An [if] or an [ignore] whose end has not been read yet. */
typedef struct OpenIf {
    uint32_t test;  /* the command that still needs its `target`, or NOWHERE after [else] */
    uint32_t skips; /* the last skip to the [endif]; each `target` is the one before */
    uint32_t number;
    uint32_t guard;
} OpenIf;

typedef struct FileCompiler {
    Scenario *scenario;
    uint32_t file;
    uint32_t number; /* of the line being read */
    uint32_t label;  /* sections */
    uint32_t macro;  /* NOWHERE outside one */
    uint32_t macro_skip, ifs_outside_macro;
    uint32_t named_label; /* the last whose name was written out, or NOWHERE */
    uint32_t else_guard;  /* which every [else] shares; 0 until there is one */
    ARRAY(OpenIf) ifs;
    const char *line_start, *line_end; /* the pieces of the last line, in the file's text */
    bool line_has_words;
    void (*add_piece)(struct FileCompiler *c, Piece *piece);
} FileCompiler;

/* An error on the line that is being read. */
void sfi_report_here(FileCompiler *c, const char *format, ...) PRINTF_LIKE(2);

void sfi_read_pieces(FileCompiler *c, const char *text, size_t length);
/* Reads text and tags alone, as a translation has them. */
void sfi_read_words(FileCompiler *c, const char *text, size_t length);
void sfi_compile_file(Scenario *s, uint32_t file, const char *text, size_t length);

/* A name that is taken passes to the new index. False if memory ran out. */
bool sfi_directory_set(Scenario *s, Directory *directory, const char *name, uint32_t index);

void sfi_directory_free(Directory *directory, const sfsm_allocator *allocator);

/* Whether its `exp` is code for it to run. */
static inline bool sfi_runs_exp(CommandKind kind) {
    return kind == COMMAND_IF || kind == COMMAND_IGNORE || kind == COMMAND_EVAL || kind == COMMAND_EMBED;
}

/* ---- macros.c ---- */

/* A command, and the chain of macro uses through which it is reached. Loading moves commands, so it is a copy. */
typedef struct Visit {
    Command command;
    uint32_t index;
    const struct Visit *outer;
} Visit;

/* What a macro's body comes to, with those of the macros that it uses. */
typedef struct MacroFacts {
    uint32_t size;   /* commands */
    uint32_t height; /* 0 until it is measured */
    bool measuring, broken;
    bool matters; /* has a command that the visitor wants */
    bool offers;  /* has a choice */
    bool stops;   /* has an [s] */
} MacroFacts;

/* Goes through the commands under every label, and into the macros that they use. */
typedef struct Visitor {
    Scenario *scenario;
    bool (*wants)(const Command *command);
    void (*visit)(struct Visitor *visitor, const Visit *visit);
    bool reports;             /* all files are loaded, so that what is wrong with a macro will stay so */
    ARRAY(MacroFacts) macros; /* by section */
    uint32_t work;
} Visitor;

/* The caller frees `macros`. */
void sfi_visit_commands(Visitor *visitor);
/* The last definition of the macro that the command uses, or NOWHERE. */
uint32_t sfi_macro_of(const Scenario *s, const Command *command);
/* An attribute's text, or NULL if it is absent or, setting `*computed`, not known until it is reached. */
const char *sfi_known_text(const Visit *visit, const char *name, bool *computed);
/* The command under a label through which this one is reached. */
const Command *sfi_outermost(const Visit *visit);
/* Makes COMMAND_MACRO of each use, and marks the macros that the story can come to. */
void sfi_resolve_macros(Scenario *s);

/* ---- The other stages ---- */

/* Reads and compiles the file, unless that has been tried. `name` is plain. */
void sfi_load_file(Scenario *s, const sfsm_scenario_desc *desc, const char *name);
/* Loads every file that the first reaches. */
void sfi_load_reached_files(Scenario *s, const sfsm_scenario_desc *desc);
void sfi_take_fingerprints(Scenario *s);
/* Finds the state of each tag, and leaves to the chart those that it has a state of its own for. */
void sfi_find_states(Scenario *s, const ScenarioHost *host);
/* Checks macros and destinations, and lists the links. */
void sfi_check_links(Scenario *s);
/* Sets `in_sentence`, `ends_menu` and a link's `target`. `macros` has the facts of each section. */
void sfi_mark_menus(Scenario *s, const MacroFacts *macros);
/* Whether it may give the reader a way on from the next [s]. */
bool sfi_may_offer(const Command *command);
void sfi_gather_code(Scenario *s);
void sfi_gather_phrases(Scenario *s);
void sfi_compile_code(Scenario *s, const ScenarioHost *host);
/* Warns of what is legal, but likely a slip. */
void sfi_warn_of_slips(Scenario *s);
/* Whether one wrong letter would make `meant` into `name`. */
bool sfi_is_slip_for(const char *name, const char *meant);

/* ---- mentions.c ---- */

typedef enum MentionKind {
    MENTION_VARIABLE, /* f.NAME, sf.NAME or tf.NAME */
    MENTION_GLOBAL,   /* a name with no prefix */
    MENTION_VISITS,   /* the label in visits('...') */
    MENTION_TEXT,     /* any other text in quotes */
    MENTION_ENGINE,   /* an object of the browser's or the engine's, or a function's definition */
    MENTION_UNSET     /* null, undefined, void or typeof */
} MentionKind;

enum { MENTION_SIZE = 256 };

/* Finds the names in a piece of code, even if it cannot be parsed. Start with only `code` set. */
typedef struct Mentions {
    const Code *code;
    const char *at;
    MentionKind kind;
    bool reads, writes;
    char name[MENTION_SIZE]; /* empty for a variable whose name is computed */
} Mentions;

bool sfi_next_mention(Mentions *mentions);

/* ---- variables.c ---- */

/* Such as tf.system, in which the engine keeps its backlog. */
bool sfi_is_engines_variable(const char *name);
/* The label that visits() names in this code, as LABEL or FILE*LABEL; or NOWHERE. */
uint32_t sfi_visited_label(const Scenario *s, const Code *code, const char *name, sfsm_error *error);
sfsm_status sfi_declare_story_variables(Scenario *const *scenarios, uint32_t count, const ScenarioHost *host);

#endif
