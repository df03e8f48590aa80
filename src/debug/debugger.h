/* The debugger's end in a game, and what it says to `stackfsm debug`.
 *
 * The game writes *reports*, each a line of JSON, which lua/stackfsm/debugger/desk.lua reads. Their first keys are:
 *   hello             the first half of the key, with the game's name
 *   list              the *subjects*, which are the machines and crowds that were added
 *   watching, gone    the start and end of the reports on one subject or member, which are the next three
 *   chart             its description and source files, at the start and after each reload
 *   kind              a notice
 *   dt                the end of a frame, with whatever has changed
 *   paused, problem   the answers to orders
 *
 * The command writes *orders*, each a line of words: see orders.c. Until one has shown the second half of the key, the
 * game obeys no other and tells nothing more. */
#ifndef SFSM_DEBUG_DEBUGGER_H
#define SFSM_DEBUG_DEBUGGER_H

#include "output.h"

enum { HALF_KEY = SFSM_DEBUG_KEY / 2, MAX_ORDER = 1 << 16 };

typedef struct Subject {
    struct Subject *previous, *next;
    sfsm_debugger *debugger;
    sfsm_machine *machine; /* one of these two */
    sfsm_crowd *crowd;
    uint32_t id;
    sfsm_value name;
} Subject;

/* What the page is showing: a machine, a crowd, or one member. With no subject, nothing. */
typedef struct Watched {
    Subject *subject;
    sfsm_machine *machine;   /* NULL for a whole crowd */
    const sfsm_chart *chart; /* that was last described, or NULL */
    ARRAY(uint64_t) vars;    /* a fingerprint of each variable, as last reported; empty if all are to be */
    bool has_notices;        /* since the last frame was reported */
    bool has_ended;          /* it is gone, which has yet to be reported */
    bool is_asked;           /* the next `why` may call the game's functions */
    uint32_t lost_frames;    /* while the command was not reading */
    double unreported_seconds, why_due;
} Watched;

typedef enum Connection { DISCONNECTED, GREETING, CONNECTED } Connection;

struct sfsm_debugger {
    sfsm_debug_link link;
    sfsm_value name;
    Subject *first, *last;
    uint32_t last_id;

    Connection connection;
    char key[SFSM_DEBUG_KEY];
    double clock, next_exchange, greeted_at; /* in seconds of the game's time */
    Output output;
    ARRAY(char) input;
    /* A link's functions, and a host's values, may run a script, and so anything else. */
    bool is_writing, is_updating, is_doomed;

    Watched watched;
    sfsm_value stops; /* a record whose keys name states and labels, or nil */
    bool stops_at_failure, is_paused;
    bool steps;       /* it lets one frame run, though it is paused */
    bool is_in_frame; /* the last update let the game run, for `dt` */
    double dt;
};

static inline const char *sfi_text_or_empty(sfsm_value value) { return value.type == SFSM_TEXT ? value.as.text : ""; }

/* ---- debugger.c ---- */

/* `reason` may be NULL. */
void sfi_set_paused(sfsm_debugger *debugger, bool is_paused, const char *reason);
/* Pauses, and reports at once, since a game often does not outlive a failure. */
void sfi_stop_at_failure(sfsm_debugger *debugger, const Subject *subject, const char *message);

/* ---- subjects.c ---- */

Subject *sfi_find_subject(const sfsm_debugger *debugger, double id);
void sfi_forget_subjects(sfsm_debugger *debugger);
/* `member` is NULL, or one of the subject's. With no subject, this ends the watching. */
void sfi_watch_subject(sfsm_debugger *debugger, Subject *subject, sfsm_machine *member);

/* ---- reports.c ---- */

/* A report of a few fields, which is never left out. */
void sfi_report_fields(sfsm_debugger *debugger, const sfsm_field *fields);
void sfi_report_list(sfsm_debugger *debugger, const char *filter);
/* `machine` is NULL for a notice of the game's own, or of a whole crowd. */
void sfi_report_notice(sfsm_debugger *debugger, const sfsm_machine *machine, const sfsm_notice *notice);
/* Ends the frame. If none has run, it reports one only if something has changed. A `full` one also has what costs too
 * much for every frame: the triggers' `why`, or a crowd's counts. */
void sfi_report_frame(sfsm_debugger *debugger, bool full);

/* ---- orders.c ---- */

/* Carries out one line, which it overwrites. False if the connection should end. */
bool sfi_obey(sfsm_debugger *debugger, char *line, size_t length);

#endif
