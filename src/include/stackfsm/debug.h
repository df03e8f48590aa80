/* Looking into a machine, and the debugger's end in a game. Part of stackfsm.h. */
#ifndef STACKFSM_DEBUG_H
#define STACKFSM_DEBUG_H

#include "crowd.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Explains what sending `event` would do or, with NULL, what a poll would. Stores in `*why` a record for you to
 * release, with `text` for people and the list `triggers`: see docs/debugging.md. Like sfsm_can, it calls conditions
 * and changes nothing in the machine. */
SFSM_API sfsm_status sfsm_why(sfsm_machine *machine, const sfsm_request_desc *event, sfsm_value *why);

/* These two write up to `capacity` items, and return how many there are. The first gives the paused states of the entry
 * at this place in sfsm_stack's list, outermost first: none unless it is covered. */
SFSM_API size_t sfsm_covered(const sfsm_machine *machine, size_t place, sfsm_id *out, size_t capacity);

/* An event that `buffer` or `defer` keeps. It is borrowed. */
typedef struct sfsm_kept_event {
    const char *name;
    sfsm_value value;
    double seconds_left; /* infinite if it is deferred */
    bool deferred;
} sfsm_kept_event;

SFSM_API size_t sfsm_kept(const sfsm_machine *machine, sfsm_kept_event *out, size_t capacity);

/* ---- The debugger ----
 *
 * It reports to `stackfsm debug`, and takes that command's orders. It belongs to the thread that runs its machines.
 * sfsm_debugger_start, in stackfsm_debug.h, makes one with a socket; only a host with other means needs a link. */

typedef struct sfsm_debugger sfsm_debugger;

enum { SFSM_DEBUG_KEY = 64 }; /* characters */

/* How a debugger reaches the command. None of these may wait. */
typedef struct sfsm_debug_link {
    /* Starts to connect, and copies the key from the command's file. False if no command is running. */
    bool (*connect)(void *user, char key[SFSM_DEBUG_KEY]);
    /* These two give the number of bytes that they moved, which may be 0; or -1 if the connection is lost. */
    long (*send)(void *user, const char *bytes, size_t size);
    long (*receive)(void *user, char *bytes, size_t capacity);
    void (*disconnect)(void *user);

    /* The rest may be NULL. Values that they give must be kept ones, which the debugger releases. */
    sfsm_value (*read)(void *user, const char *path); /* the text of a file that a chart names */
    void (*freed)(void *user);                        /* the debugger has ended */
    /* For bindings. The first may add machines, before they are listed. The second is called before the subject with
     * that id is looked into, and takes the place of sfsm_describe. The third gives the `file` and `line` of the script
     * that is asking for a "go", "push", "pop" or "reset". */
    void (*before_list)(void *user);
    sfsm_value (*describe)(void *user, uint32_t id);
    sfsm_value (*caller)(void *user, const char *verb);
    void *user;
} sfsm_debug_link;

/* `name` is the game's, and may be NULL. Gives NULL if memory ran out. */
SFSM_API sfsm_debugger *sfsm_debugger_new(const char *name, const sfsm_debug_link *link);
/* Disconnects, and leaves the machines as they are. */
SFSM_API void sfsm_debugger_free(sfsm_debugger *debugger);

/* These list a machine or crowd until it is closed or freed, by `name` or else by its chart's. They give its id, which
 * counts from 1, or 0 if it is closed or memory ran out. Adding one again renames it. */
SFSM_API uint32_t sfsm_debugger_add(sfsm_debugger *debugger, sfsm_machine *machine, const char *name);
SFSM_API uint32_t sfsm_debugger_add_crowd(sfsm_debugger *debugger, sfsm_crowd *crowd, const char *name);
/* Takes one off the list sooner. */
SFSM_API void sfsm_debugger_remove(sfsm_debugger *debugger, uint32_t id);

/* Call it once a frame, before the machines are updated. It never waits. False means that the page has the game paused:
 * skip this frame's update. With a NULL debugger it gives true, and the other functions do nothing. */
SFSM_API bool sfsm_debugger_update(sfsm_debugger *debugger, double dt);
/* Adds a notice of your own to the trace, if the page is showing this machine. `name` may be NULL. */
SFSM_API void sfsm_debugger_note(sfsm_debugger *debugger, const sfsm_machine *machine, const char *kind,
                                 const char *name, sfsm_value value);

#ifdef __cplusplus
}
#endif

#endif
