/* What a machine holds besides its top entry: covered states, and kept events. */
#include "engine.h"

size_t sfsm_covered(const sfsm_machine *machine, size_t place, sfsm_id *out, size_t capacity) {
    if (!machine || sfi_is_closed(machine)) return 0;
    const sfsm_chart *chart = sfi_owner_of(machine)->chart;
    const Extras *extras = sfi_view(machine).extras;
    size_t count = 0;
    for (uint32_t entry = extras->covered.count; entry-- && extras->covered.items[entry].index >= place;) {
        if (extras->covered.items[entry].index != place) continue;
        const sfsm_id *slots = sfi_slots(sfi_covered_words(extras, chart, entry));
        for (uint32_t slot = TOP_SLOT; slot < chart->slot_count; slot++)
            if (slots[slot] && count++ < capacity) out[count - 1] = slots[slot];
    }
    return count;
}

size_t sfsm_kept(const sfsm_machine *machine, sfsm_kept_event *out, size_t capacity) {
    if (!machine || sfi_is_closed(machine)) return 0;
    const Extras *extras = sfi_view(machine).extras;
    for (size_t i = 0; i < extras->kept.count && i < capacity; i++) {
        const KeptEvent *kept = &extras->kept.items[i];
        const char *name = kept->event.name;
        if (!name) name = sfsm_name(sfi_owner_of(machine)->chart, SFSM_EVENT, kept->event.id);
        out[i] = (sfsm_kept_event){name, kept->event.value, kept->seconds_left, kept->deferred};
    }
    return extras->kept.count;
}
