/* The parts of the methods that need no Lua. */
#include "ffi_calls.h"

#include <math.h>

#include "../runtime/chart.h"
#include "../runtime/store.h"

static SFL_INLINE const Name *find_name(const Box *box, const char *name) {
    static const Name none;
    return SFL_LIKELY(box->owner->ready) ? sfl_name_at(box->owner->chart, name) : &none;
}

/* The box may also be a view of shared variables. A crowd's are left to the classic way, which finds the crowd. */
static SFL_INLINE sfsm_machine *machine_with(const Box *box, const Name *name) {
    if (!SFL_LIKELY(name->ids[SFSM_VAR])) return NULL;
    if (SFL_LIKELY(!name->shared)) return box->machine;
    return box->tag == &sfl_tags[TAG_SHARED] ? box->owner->box.machine : NULL;
}

static SFL_INLINE sfsm_value get(const Box *box, const char *text) {
    const Name *name = find_name(box, text);
    const sfsm_machine *machine = machine_with(box, name);
    return machine ? sfsm_var(machine, name->ids[SFSM_VAR]) : sfsm_nil();
}

static SFL_INLINE int set(const Box *box, const char *text, sfsm_value value) {
    const Name *name = find_name(box, text);
    sfsm_machine *machine = machine_with(box, name);
    return machine && sfsm_set_var(machine, name->ids[SFSM_VAR], value) >= SFSM_OK ? FFI_TRUE : FFI_DECLINED;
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
    if (!SFL_LIKELY(state && box->machine)) return FFI_DECLINED;
    if (sfsm_is(box->machine, state)) return FFI_TRUE;
    return sfsm_closed(box->machine) ? FFI_DECLINED : FFI_FALSE;
}

/* Whether this is a lone machine that has nothing of Lua's to call, read or let go of, whatever it does. */
static SFL_INLINE bool needs_no_lua(const Box *box) {
    const Owner *owner = box->owner;
    return box == &owner->box && owner->ready && !owner->chart->code && !owner->has_watcher && !owner->observer_count && !owner->collected &&
           (!owner->store || owner->store->references == 1) && !owner->runtime->has_objects_of_c;
}

int sfl_ffi_update(const Box *box, double dt) {
    if (!needs_no_lua(box)) return FFI_DECLINED;
    sfsm_status status = sfsm_update(box->machine, dt);
    return SFL_LIKELY(status >= SFSM_OK) ? !sfsm_done(box->machine) : status;
}

int sfl_ffi_send(const Box *box, const char *name) {
    sfsm_id event = needs_no_lua(box) ? find_name(box, name)->ids[SFSM_EVENT] : SFSM_NONE;
    return event ? sfsm_send(box->machine, event, NULL) : FFI_NOT_SENT;
}
