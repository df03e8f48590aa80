/* What the stages of the scenario compiler share. */
#ifndef SFSM_SCENARIO_COMPILER_H
#define SFSM_SCENARIO_COMPILER_H

#include "script.h"

/* ---- findings.c ---- */

/* After this many errors the rest are noise, and offering the nearest name for each would be slow. A
 * file can have far more labels than other names, so those are offered for fewer. */
enum { MOST_ERRORS = 200, MOST_SUGGESTIONS = 20 };

static inline bool sfi_gave_up(const Scenario *s) { return s->fatal.status || s->error_count >= MOST_ERRORS; }

/* `code` names a warning, and is NULL for an error. */
void sfi_report(Scenario *s, const char *code, uint32_t file, uint32_t number, const char *format, ...) PRINTF_LIKE(5);
/* An error on one of the scenario's `lines`. */
void sfi_report_at(Scenario *s, uint32_t line, const char *format, ...) PRINTF_LIKE(3);
void sfi_report_limit(Scenario *s, uint32_t file, uint32_t number, int limit, const char *what);
/* Returns `ok`, having stopped the compiler if it is false. */
bool sfi_allocated(Scenario *s, bool ok);
void sfi_sort_findings(Scenario *s);
/* Lists the errors, as far as they fit. */
sfsm_status sfi_list_errors(const Scenario *s, sfsm_error *error);

#define ADD(s, array, item) sfi_allocated(s, APPEND(sfi_scenario_allocator(s), array, item))

/* A copy in the scenario's arena; "" once memory has run out. */
const char *sfi_scenario_text(Scenario *s, const char *text, size_t length);

/* ---- reader.c finds the pieces of a file, and commands.c turns them into commands ---- */

typedef enum PieceKind { PIECE_TEXT, PIECE_TAG, PIECE_LABEL, PIECE_SPEAKER } PieceKind;

typedef struct Piece {
    PieceKind kind;
    const char *text; /* or the name of a tag or label */
    const char *title;
    Attribute *attributes;
    uint32_t attribute_count;
    bool passes_all;
} Piece;

typedef struct OpenIf {
    uint32_t test;  /* the command that still needs its `target`, or NOWHERE after [else] */
    uint32_t skips; /* the last skip to the [endif]; each `target` is the one before */
    uint32_t number;
    const char *guard;
} OpenIf;

typedef struct FileCompiler {
    Scenario *scenario;
    uint32_t file;
    uint32_t number; /* of the line being read */
    uint32_t label;  /* sections */
    uint32_t macro;  /* NOWHERE outside one */
    uint32_t macro_skip, ifs_outside_macro;
    ARRAY(OpenIf) ifs;
} FileCompiler;

#define REPORT(c, ...) sfi_report((c)->scenario, NULL, (c)->file, (c)->number, __VA_ARGS__)

void sfi_read_pieces(FileCompiler *c, const char *text, size_t length);
void sfi_add_piece(FileCompiler *c, const Piece *piece);
void sfi_compile_file(Scenario *s, uint32_t file, const char *text, size_t length);

/* ---- The other stages ---- */

/* Reads and compiles the file, unless that has been tried. `name` is plain. */
void sfi_load_file(Scenario *s, const sfsm_scenario_desc *desc, const char *name);
/* Loads every file that the first reaches, then checks macros and destinations. */
void sfi_follow_links(Scenario *s, const sfsm_scenario_desc *desc);
void sfi_take_fingerprints(Scenario *s);
void sfi_compile_expressions(Scenario *s, const ScenarioHost *host);

#endif
