/* What the parts of saving, rewinding and reloading offer each other.
 *
 * A machine is written as a tree that holds names. A tree is read into a runner of its own, and only a whole reading
 * replaces the machine. A reload writes and reads too, but leaves the held values as they are. */
#ifndef SFSM_SAVE_SAVE_H
#define SFSM_SAVE_SAVE_H

#include "../machine/engine.h"
#include "tree.h"

static inline const char *sfi_variable_name(const sfsm_chart *chart, uint32_t index) {
    return chart->variable_names.list.items[index];
}

/* Whether a variable is of a scenario's family: "sf." outlives every restore, and "tf." is not saved. */
static inline bool sfi_is_of_family(const sfsm_chart *chart, uint32_t index, const char *family) {
    return chart->scenarios.count && strncmp(sfi_variable_name(chart, index), family, strlen(family)) == 0;
}

static inline bool sfi_is_saved(const sfsm_chart *chart, uint32_t index) {
    return !sfi_is_of_family(chart, index, "sf.") && !sfi_is_of_family(chart, index, "tf.");
}

/* A routine that has yet to start holds nothing, so it can be saved. */
static inline bool sfi_is_under_way(const Task *task) { return task->stage > TASK_NEW; }

/* By verb, up to VERB_CLOSE; and by the highest bit of a runner's `stop`. */
extern const char *const sfi_request_kinds[VERB_CLOSE + 1];
extern const char *const sfi_stop_names[3];

/* ---- write.c ---- */

/* Refuses a machine that holds what cannot be copied. */
sfsm_status sfi_check_copyable(const sfsm_chart *chart, View view, sfsm_error *error);
/* The shared variables of a runner's cells. */
void sfi_write_shared(Packer *packer, sfsm_record *to, const Runner *home);
/* All the rest of a machine. */
void sfi_write_machine(Packer *packer, sfsm_record *to, const sfsm_machine *machine);

/* ---- read.c and read_stack.c ---- */

/* A state of one machine. Entered entries are numbered as for sfi_holdings. */
typedef struct Seat {
    uint32_t position, entry, slot;
} Seat;

/* What a reload learns as it reads. With one, the reader mends what it would otherwise refuse. */
typedef struct Changes {
    const sfsm_chart *old_chart;
    bool in_crowd;
    uint32_t position; /* of the member that is being read */
    sfsm_record *moves;
    ARRAY(Seat) leaving, arriving; /* in the old chart, and in the new */
} Changes;

typedef struct Reader {
    Walk *walk;
    Runner *runner; /* which holds a new machine that has not started */
    Changes *changes;
    sfsm_value renamed;
    /* By saved entry: its index on the new stack plus 1, or 0 if it is gone. */
    ARRAY(uint32_t) entries;
} Reader;

void sfi_read_shared(Reader *reader, const Place *save);
/* `shared` is the crowd's, or the machine's own: a variable may have been shared when it was saved. */
void sfi_read_machine(Reader *reader, const Place *save, const Place *shared);
void sfi_read_stack(Reader *reader, const Place *stack);
void sfi_read_history(Reader *reader, const Place *history);

/* An optional boolean. */
bool sfi_read_flag(Reader *reader, const Place *at, const char *name);
double sfi_read_seconds(Reader *reader, const Place *at, const char *name);
/* A state's name, under which the chart has it now. */
sfsm_value sfi_present_name(const Reader *reader, sfsm_value name);
/* The state that the text at `at` names, or SFSM_NONE. */
sfsm_id sfi_read_state(Reader *reader, const Place *at);
/* Likewise for a request's or a waiting entry's, with its `data`. If that cannot be, a restore is refused, and a reload
 * lists the move. */
sfsm_id sfi_read_target(Reader *reader, const Place *at, bool pushed);
/* Refuses the name at `at`, which sfi_read_state did not find. */
void sfi_refuse_state(Reader *reader, const Place *at);
/* The index on the new stack, plus 1, of the saved entry whose number is at `at`; or 0. */
uint32_t sfi_read_entry_number(Reader *reader, const Place *at);
void sfi_list_move(Reader *reader, const char *kind, const char *from, const char *to);

/* ---- latches.c ---- */

/* `words` are an entry's latches, or the chart's, of which the first is the latch `first`. */
void sfi_write_latches(Packer *packer, sfsm_record *to, const sfsm_chart *chart, sfsm_id id, const uint32_t *words,
                       uint32_t first, const Side *side);
/* For a state of the awake entry, whose time is set; or for the chart, once the stack is whole. */
void sfi_read_latches(Reader *reader, const Place *at, sfsm_id id);

/* ---- image.c ---- */

/* A machine that does not run: a snapshot, or one that is about to take another's place. */
typedef struct Image {
    Runner runner;
    uint64_t generator;
} Image;

/* The image must be zeroed. If this fails, its runner must still be freed. */
bool sfi_image_init(Image *image, sfsm_chart *chart, const sfsm_allocator *allocator);
/* Takes one more reference to a cell's text. */
void sfi_share_text(Cell cell);
/* Copies the variables, shared or not. */
void sfi_copy_variables(Runner *to, const Runner *from, bool shared, bool but_lasting);
/* Copies into an empty side record, with the copier's allocator. After a failure it is empty again. */
sfsm_status sfi_copy_side(Side *to, const Side *from, const sfsm_chart *chart, Copier *copier);
/* Makes an image whose side record is empty a copy of the runner's machine. */
sfsm_status sfi_capture(Image *image, const Runner *r, bool opens_hosts);
/* Hands over what outlives restores and reloads: the watcher and the reading. */
void sfi_pass_on_side(Side *to, Side *from);
/* Makes the runner's machine the image's. It takes `*side`, and leaves an empty record there. */
void sfi_become(Runner *r, const Image *image, Side **side);

/* A restore that was asked for in a callback. */
typedef struct Restore {
    Job job;
    Image image;
} Restore;

/* NULL if memory ran out. It ends with its job's `free`. */
Restore *sfi_new_restore(const Runner *home);

/* ---- save.c ---- */

/* Refuses unless the machine is between calls or inside a step. */
sfsm_status sfi_check_moment(sfsm_machine *machine, const char *what);
/* Starts a call on a whole crowd, or refuses. Its positions then have no holes. End it with sfi_end_crowd_call. */
sfsm_status sfi_begin_crowd_call(sfsm_crowd *crowd, const char *what);
/* An empty crowd with the other's allocator and kernel, to read into; or NULL. */
sfsm_crowd *sfi_new_twin(Walk *walk, const sfsm_crowd *crowd, sfsm_chart *chart);
/* A new member, loaded for sfi_read_machine; or NULL. */
sfsm_machine *sfi_load_new_member(Walk *walk, sfsm_crowd *crowd);
/* The walk's status, with the refusal "cannot WHAT: ..." if it stopped. */
sfsm_status sfi_walk_status(Runner *r, Walk *walk, const char *what);

#endif
