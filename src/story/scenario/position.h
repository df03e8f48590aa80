/* Places in a scenario, and the plain data that stands for them in a machine and its saves:
 *
 *   { file =, label = or macro =, place =, done =, fingerprint =, speaker =, face =, calls = { ... } }
 *
 * `place` counts lines under the label, and `done` the commands of that line that have run; without it, all have. Each
 * of `calls` is a place to return to, and holds in `mp` the attributes of the macro that was used there.
 *
 * Seldom there are also `definition`, for a macro that has several; `said`, which is true once the translation of the
 * words before this place has been shown; and `sleep`, the position that [awakegame] goes back to. */
#ifndef SFSM_SCENARIO_POSITION_H
#define SFSM_SCENARIO_POSITION_H

#include "script.h"

typedef struct ScriptSpot {
    uint32_t line;
    uint32_t next; /* the command to run, which may be the first of the following line */
    bool moved;    /* the saved line is gone, and this is the nearest */
} ScriptSpot;

/* The values are borrowed. */
typedef struct Position {
    ScriptSpot spot;
    sfsm_value speaker, face;
    sfsm_value calls, sleep;
    uint32_t depth;        /* how many of `calls` are still open */
    uint32_t stored_depth; /* how many there are */
    bool said;
} Position;

static inline ScriptSpot sfi_spot_before(const Scenario *s, uint32_t command) {
    return (ScriptSpot){s->commands.items[command].line, command, false};
}

static inline ScriptSpot sfi_section_start(const Scenario *s, uint32_t section) {
    return sfi_spot_before(s, sfi_first_command(s, section));
}

static inline sfsm_value sfi_call_at(const Position *position, uint32_t depth) {
    return sfsm_index(position->calls, sfsm_number(depth));
}

/* Data with no fingerprint asks for the start: of its `file` and `label`, if it has them. */
sfsm_status sfi_read_position(const Scenario *s, sfsm_value data, Position *position, sfsm_error *error);
/* Goes back to where the innermost call or macro was used. */
sfsm_status sfi_return(const Scenario *s, Position *position, sfsm_error *error);
/* Returns from macros until the position is under a label. */
sfsm_status sfi_leave_macros(const Scenario *s, Position *position, sfsm_error *error);
/* Jumps to the start of a section: out of any macros or, to a label inside one, out of those that it has used. */
sfsm_status sfi_jump_to_section(const Scenario *s, Position *position, uint32_t section, sfsm_error *error);
/* As sfi_find_destination, from this position. */
uint32_t sfi_destination_from(const Scenario *s, Position position, const char *storage, const char *target,
                              sfsm_error *error);

/* These return records that the caller owns. `call` is NULL, or one more place to return to. */
sfsm_record *sfi_write_spot(const Scenario *s, Writer *writer, ScriptSpot spot);
sfsm_record *sfi_write_position(const Scenario *s, Writer *writer, const Position *position, sfsm_record *call);

/* That definition of the macro whose last is `macro`, or the last if there is none such. */
uint32_t sfi_macro_definition(const Scenario *s, uint32_t macro, sfsm_value number);

/* ---- search.c ---- */

/* A few samples of a line's words, most of which survive the fixing of a typo. */
typedef struct Sketch {
    uint8_t samples[16];
} Sketch;

Sketch sfi_sketch(const Scenario *s, uint32_t at);
/* The start of the section's line that was saved with these marks, or of the nearest if that is gone. */
ScriptSpot sfi_search_line(const Scenario *s, uint32_t section, const Fingerprint *saved, const Sketch *sketch);

#endif
