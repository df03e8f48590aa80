/* The parts of the methods that need no Lua. */
#include "ffi_calls.h"

#include <math.h>

#include "../runtime/chart.h"
#include "../runtime/store.h"
#include "callbacks.h"
#include "local_names.h"

static SFL_INLINE const Name *find_name(const Box *box, const char *name) {
    static const Name none;
    return SFL_LIKELY(box->owner->ready) ? sfl_name_at(box->owner->chart, name) : &none;
}

/* The id that the running callback last had for a name that is not in the chart's table, or SFSM_NONE. A variable that
 * is asked for in the other table than its own is left to the classic way. */
static SFL_NOINLINE sfsm_id recall(const Box *box, sfsm_kind kind, const char *name) {
    const sfsm_call *call = box->owner->ready ? sfl_local_call(box) : NULL;
    const LocalName *known = call ? sfl_recall_local_name(box->owner->chart, call, kind, name) : NULL;
    return known && known->shared == (box->tag == &sfl_tags[TAG_SHARED]) ? known->id : SFSM_NONE;
}

/* Stores the variable's id, and returns the machine that has it, or NULL. The box may also be a view of shared
 * variables. A crowd's are left to the classic way, which finds the crowd. */
static SFL_INLINE sfsm_machine *find_variable(const Box *box, const char *text, sfsm_id *id) {
    const Name *name = find_name(box, text);
    bool shared = name->shared;
    *id = name->ids[SFSM_VAR];
    if (!SFL_LIKELY(*id)) {
        *id = recall(box, SFSM_VAR, text);
        shared = !box->machine;
        if (!*id) return NULL;
    }
    if (SFL_LIKELY(!shared)) return box->machine;
    return box->tag == &sfl_tags[TAG_SHARED] ? box->owner->box.machine : NULL;
}

static SFL_INLINE sfsm_value get(const Box *box, const char *text) {
    sfsm_id id;
    const sfsm_machine *machine = find_variable(box, text, &id);
    return machine ? sfsm_var(machine, id) : sfsm_nil();
}

static SFL_INLINE int set(const Box *box, const char *text, sfsm_value value) {
    sfsm_id id;
    sfsm_machine *machine = find_variable(box, text, &id);
    if (!SFL_LIKELY(machine)) return FFI_DECLINED;
    /* A variable of no fixed type may hold a Lua table, which writing it would let go of. */
    if (!SFL_LIKELY(!box->owner->store) && sfsm_var(machine, id).type != value.type) return FFI_DECLINED;
    return sfsm_set_var(machine, id, value) >= SFSM_OK ? FFI_TRUE : FFI_DECLINED;
}

double sfl_ffi_get_number(const Box *box, const char *name) {
    sfsm_value value = get(box, name);
    return value.type == SFSM_NUMBER ? value.as.number : NAN;
}

int sfl_ffi_get_boolean(const Box *box, const char *name) {
    sfsm_value value = get(box, name);
    return value.type == SFSM_BOOLEAN ? value.as.boolean : FFI_DECLINED;
}

int sfl_ffi_set_number(const Box *box, const char *name, double number) { return set(box, name, sfsm_number(number)); }
int sfl_ffi_set_boolean(const Box *box, const char *name, bool boolean) {
    return set(box, name, sfsm_boolean(boolean));
}

int sfl_ffi_is(const Box *box, const char *name) {
    sfsm_id state = find_name(box, name)->ids[SFSM_STATE];
    if (!SFL_LIKELY(state)) state = recall(box, SFSM_TAG, name);
    if (!SFL_LIKELY(state && box->machine)) return FFI_DECLINED;
    if (sfsm_is(box->machine, state)) return FFI_TRUE;
    return sfsm_closed(box->machine) ? FFI_DECLINED : FFI_FALSE;
}

int sfl_ffi_state(const Box *box) {
    sfsm_id state;
    return box->machine && box->owner->ready && sfsm_states(box->machine, &state, 1) == 1 ? (int)state : 0;
}

double sfl_ffi_chart(const Box *box) { return (double)box->owner->chart->number; }

double sfl_ffi_time(const Box *box) {
    const double seconds = box->machine && box->owner->ready ? sfsm_time(box->machine, SFSM_NONE) : -1;
    return seconds < 0 ? NAN : seconds;
}

/* Whether this is a lone machine that has nothing of Lua's to call, read or let go of, whatever it does. */
static SFL_INLINE bool needs_no_lua(const Box *box) {
    const Owner *owner = box->owner;
    return box == &owner->box && owner->ready && !owner->chart->code && !owner->has_watcher && !owner->observer_count &&
           !owner->collected && (!owner->store || owner->store->references == 1) && !owner->runtime->has_objects_of_c;
}

/* Whether Lua code may run the callback under xpcall. That would let it yield, and would let a hook raise between the
 * stages, both of which a classic call prevents. */
static SFL_INLINE bool suits_lua(const Owner *owner, const Callback *callback) {
    return callback->number && !owner->could_yield && !lua_gethook(owner->runtime->service) &&
           sfl_can_nest(owner->runtime);
}

static SFL_INLINE int answer_for(Owner *owner, sfsm_stage stage) {
    if (stage == SFSM_STAGE_OVER) return !sfsm_done(owner->box.machine);
    if (stage == SFSM_STAGE_DECLINED) return FFI_DECLINED;
    const Callback *callback = owner->staged->user;
    if (stage == SFSM_STAGE_REST) owner->staged->user = NULL;
    owner->staging = AWAITS_FINISH;
    if (!SFL_LIKELY(stage != SFSM_STAGE_REST && suits_lua(owner, callback))) return FFI_REST;
    owner->staging = IN_CALLBACK;
    owner->runtime->depth++;
    return callback->number + (stage == SFSM_STAGE_UPDATE ? FFI_UPDATE : FFI_CONDITION);
}

static int begin_stages(const Box *box, double dt) {
    Owner *owner = box->owner;
    if (!SFL_LIKELY(box == &owner->box && owner->ready && !owner->runtime->guard)) return FFI_DECLINED;
    owner->staged->update = sfl_call_update;
    owner->staged->condition = sfl_call_condition;
    return answer_for(owner, sfsm_frame_begin(box->machine, owner->staged, dt));
}

int sfl_ffi_continue(const Box *box, bool holds) {
    if (!SFL_LIKELY(box->owner->staging == IN_CALLBACK)) return FFI_REST; /* it was abandoned, and has been ended */
    box->owner->staging = NOT_STAGED;
    box->owner->runtime->depth--;
    return answer_for(box->owner, sfsm_frame_continue(box->machine, box->owner->staged, holds));
}

int sfl_ffi_update(const Box *box, double dt) {
    if (!needs_no_lua(box)) return begin_stages(box, dt);
    sfsm_status status = sfsm_update(box->machine, dt);
    return SFL_LIKELY(status >= SFSM_OK) ? !sfsm_done(box->machine) : status;
}

int sfl_ffi_send(const Box *box, const char *name) {
    sfsm_id event = needs_no_lua(box) ? find_name(box, name)->ids[SFSM_EVENT] : SFSM_NONE;
    return event ? sfsm_send(box->machine, event, NULL) : FFI_NOT_SENT;
}
