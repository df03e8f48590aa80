/* Saves what the poll remembers of triggers: an `after` that is spent, and a change of the chart's that is held.
 *
 * Triggers have no names, so each is saved as what it says, and found again by that wherever it has been moved to. Its
 * unlatched siblings are listed too, so that none of them is taken for a trigger that was edited or removed. */
#include <inttypes.h>
#include <stdio.h>

#include "save.h"

enum { AFTER, WHEN, ACTION, CHANGE, TARGET, TRAIT_COUNT };
static const char *const trait_names[TRAIT_COUNT] = {"after", "when", "action", "change", "target"};

typedef struct Traits {
    sfsm_value of[TRAIT_COUNT];
} Traits;

static sfsm_value code_of(bool given, const Program *program) {
    return program ? sfsm_text(program->source) : given ? sfsm_boolean(true) : sfi_nil;
}

static Traits traits_of(const sfsm_chart *chart, const Trigger *trigger) {
    Traits traits = {{
        [AFTER] = trigger->seconds >= 0 ? sfsm_number(trigger->seconds)
                                        : code_of(false, sfi_condition_program(trigger->after)),
        [WHEN] = code_of(trigger->when.fn != NULL, sfi_condition_program(trigger->when)),
        [ACTION] = code_of(trigger->action.fn != NULL, sfi_action_program(trigger->action)),
    }};
    if (trigger->verb != SFSM_STAY) traits.of[CHANGE] = sfsm_text(sfi_request_kinds[trigger->verb]);
    if (trigger->target) traits.of[TARGET] = sfsm_text(chart->states[trigger->target].name);
    return traits;
}

enum { CODE_DIGITS = 16, MOST_DISTANT = 5 };

static sfsm_value spell_code(const Trigger *trigger, char text[CODE_DIGITS + 1]) {
    snprintf(text, CODE_DIGITS + 1, "%016" PRIx64, trigger->fingerprint);
    return trigger->fingerprint ? sfsm_text(text) : sfi_nil;
}

/* 0 for the same functions, or if the save does not say; 1 if they differ in what they capture; else 2. */
static int compare_code(sfsm_value saved, const Trigger *trigger) {
    char text[CODE_DIGITS + 1];
    if (saved.type != SFSM_TEXT || sfi_equal(saved, spell_code(trigger, text))) return 0;
    return strncmp(saved.as.text, text, CODE_DIGITS / 2) == 0 ? 1 : 2;
}

static uint32_t trigger_count(const State *state) { return state->polled.count + state->always.count; }

/* NULL if that one has no latch. */
static const Trigger *trigger_at(const State *state, uint32_t index) {
    const Trigger *trigger =
        index < state->polled.count ? state->polled.items[index] : state->always.items[index - state->polled.count];
    return trigger->spent_latch || trigger->held_latch ? trigger : NULL;
}

static bool is_set(const uint32_t *words, uint32_t first, uint32_t latch) {
    return latch != NO_LATCH && words[(latch - first) / 32] >> latch % 32 & 1;
}

void sfi_write_latches(Packer *packer, sfsm_record *to, const sfsm_chart *chart, sfsm_id id, const uint32_t *words,
                       uint32_t first, const Side *side) {
    const State *state = &chart->states[id];
    bool any = false;
    for (uint32_t i = 0; i < state->latch_count; i++) any |= is_set(words, first, state->first_latch + i);
    sfsm_record *list = any ? sfi_put_record(packer, to, "triggers") : NULL;
    for (uint32_t i = 0; list && i < trigger_count(state); i++) {
        const Trigger *trigger = trigger_at(state, i);
        if (!trigger) continue;
        sfsm_record *item = sfi_put_record(packer, list, NULL);
        const Traits traits = traits_of(chart, trigger);
        for (int trait = 0; trait < TRAIT_COUNT; trait++) sfi_put(packer, item, trait_names[trait], traits.of[trait]);
        char code[CODE_DIGITS + 1];
        sfi_put(packer, item, "code", spell_code(trigger, code));
        sfi_put_flag(packer, item, "spent", is_set(words, first, trigger->spent_latch));
        if (is_set(words, first, trigger->held_latch))
            sfi_put(packer, item, "held", sfsm_number(side ? side->held_at[trigger->held_latch] + 1.0 : 1));
    }
}

/* Whether the entry with this index has a state that the trigger aims at. Only its leaving would clear the latch. */
static bool has_goal(const Runner *r, const Trigger *trigger, uint32_t index) {
    const Side *side = r->side;
    for (uint32_t i = 0; i < trigger->item_count; i++) {
        sfsm_id goal = sfi_goal_of(r->chart, trigger->items[i].state);
        if (index == side->stack.count ? sfi_is_active(r, goal) : side->stack.items[index].state == goal) return true;
        for (uint32_t covered = 0; r->states[goal].parent && covered < side->covered_count; covered++) {
            const Holding *held = sfi_holdings(side, r->chart, covered);
            if (held->state == index && held[r->states[goal].slot].state == goal) return true;
        }
    }
    return false;
}

static void set_latches(Reader *reader, const Place *saved, const Trigger *trigger, bool edited) {
    Runner *r = reader->runner;
    /* A timer that was made longer is not yet due, and to lose one is worse than to fire one twice. */
    bool put_off = edited && trigger->seconds - TIME_TOLERANCE > r->times[r->states[trigger->source].slot].number;
    if (sfi_read_flag(reader, saved, "spent") && trigger->spent_latch && !put_off)
        sfi_set_latch(r, trigger->spent_latch);
    Place held = sfi_field(saved, "held");
    uint32_t entry = trigger->held_latch && held.value.type != SFSM_NIL ? sfi_read_entry_number(reader, &held) : 0;
    if (!entry || !has_goal(r, trigger, entry - 1)) return;
    sfi_set_latch(r, trigger->held_latch);
    r->side->held_at[trigger->held_latch] = entry - 1;
}

/* A change and its target count as one. */
static int count_edits(const Traits *a, const Traits *b) {
    int edits = !sfi_equal(a->of[CHANGE], b->of[CHANGE]) || !sfi_equal(a->of[TARGET], b->of[TARGET]);
    for (int trait = 0; trait < CHANGE; trait++) edits += !sfi_equal(a->of[trait], b->of[trait]);
    return edits;
}

typedef struct Pairing {
    const State *state;
    bool *taken;    /* by the state's trigger */
    uint32_t first; /* of those that are not, so that a chart with no edits takes no searching */
} Pairing;

static bool pair(Reader *reader, Pairing *pairing, const Place *saved, int distance) {
    const State *state = pairing->state;
    Traits wanted;
    for (int trait = 0; trait < TRAIT_COUNT; trait++) wanted.of[trait] = sfi_field(saved, trait_names[trait]).value;
    wanted.of[TARGET] = sfi_present_name(reader, wanted.of[TARGET]);
    for (uint32_t i = pairing->first; i < trigger_count(state); i++) {
        const Trigger *trigger = pairing->taken[i] ? NULL : trigger_at(state, i);
        pairing->first += !trigger && i == pairing->first;
        if (!trigger) continue;
        const Traits traits = traits_of(reader->runner->chart, trigger);
        int edits = count_edits(&wanted, &traits);
        if (edits > 1 || edits + 2 * compare_code(sfi_field(saved, "code").value, trigger) != distance) continue;
        pairing->taken[i] = true;
        set_latches(reader, saved, trigger, edits != 0);
        return true;
    }
    return false;
}

/* First those that say the same are paired, in order; then, of the rest, those that differ in one thing; then likewise
 * those whose functions differ. */
void sfi_read_latches(Reader *reader, const Place *at, sfsm_id id) {
    Place list = sfi_field(at, "triggers");
    uint32_t count = list.value.type == SFSM_NIL ? 0 : sfi_expect_list(reader->walk, &list, SFSM_MAX_TRIGGERS);
    if (!count) return;
    const State *state = &reader->runner->states[id];
    size_t size = ((size_t)count + trigger_count(state)) * sizeof(bool);
    bool *paired = sfi_alloc_zeroed(reader->walk->allocator, size);
    if (!paired) {
        sfi_step(reader->walk, SFSM_NO_MEMORY);
        return;
    }
    Pairing pairing = {state, paired + count, 0};
    for (int distance = 0; distance <= MOST_DISTANT; distance++) {
        for (uint32_t i = 0; i < count; i++) {
            Place saved = sfi_item(&list, i);
            if (!paired[i] && sfi_expect_type(reader->walk, &saved, SFSM_RECORD))
                paired[i] = pair(reader, &pairing, &saved, distance);
        }
    }
    sfi_free(reader->walk->allocator, paired, size);
}
