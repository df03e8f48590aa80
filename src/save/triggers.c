/* Finds saved triggers again, to give back what a machine remembers of them: spent timers, the periods of others, and
 * changes of the chart's that are already there.
 *
 * Triggers have no names, so each is saved as what it says, and is matched by that wherever it has been moved to. */
#include <math.h>

#include "../plan/timers.h"
#include "reader.h"

const char *const sfi_request_kinds[] = {"", "go", "push", "pop", "reset", "send", "", "close"};
const char *const sfi_stop_names[] = {"halt", "restore", "budget"};

/* ---- What a trigger says ---- */

/* The first three are in the order of TimerKind. */
typedef enum Trait {
    TRAIT_AFTER,
    TRAIT_EVERY,
    TRAIT_HELD,
    TRAIT_ON,
    TRAIT_WHEN,
    TRAIT_ACTION,
    TRAIT_CHANGE,
    TRAIT_TARGET,
    TRAIT_COUNT
} Trait;
static const char *const trait_names[TRAIT_COUNT] = {"after", "every",  "held_for", "on",
                                                     "when",  "action", "change",   "target"};

typedef struct Traits {
    sfsm_value of[TRAIT_COUNT];
} Traits;

static sfsm_value code_of(bool given, const Program *program) {
    return program ? sfsm_text(program->source) : given ? sfsm_boolean(true) : sfi_nil;
}

static Traits traits_of(const sfsm_chart *chart, const Trigger *trigger) {
    const Timer *timer = &trigger->timer;
    Traits traits = {{
        [TRAIT_WHEN] = code_of(trigger->when.fn != NULL, sfi_condition_program(trigger->when)),
        [TRAIT_ACTION] = code_of(trigger->action.fn != NULL, sfi_action_program(trigger->action)),
    }};
    if (timer->kind)
        traits.of[timer->kind - TIMER_AFTER] =
            timer->seconds >= 0 ? sfsm_number(timer->seconds) : code_of(true, timer->program);
    if (trigger->event_count) traits.of[TRAIT_ON] = sfsm_text(sfi_names_at(&chart->event_names, *trigger->events));
    if (trigger->verb != SFSM_STAY) traits.of[TRAIT_CHANGE] = sfsm_text(sfi_request_kinds[trigger->verb]);
    if (trigger->target) traits.of[TRAIT_TARGET] = sfsm_text(chart->states[trigger->target].name);
    return traits;
}

void sfi_describe_trigger(Walk *walk, sfsm_record *to, const sfsm_chart *chart, const Trigger *trigger, bool portable) {
    const Traits traits = traits_of(chart, trigger);
    char digits[HEX_DIGITS + 1];
    for (int trait = 0; trait < TRAIT_COUNT; trait++) sfi_put(walk, to, trait_names[trait], traits.of[trait]);
    if (trigger->fingerprint && !portable) sfi_put(walk, to, "code", sfi_spell_word(trigger->fingerprint, digits));
}

/* ---- Matching ---- */

/* A change and its target count as one. */
static int count_edits(const Traits *a, const Traits *b) {
    int edits =
        !sfi_equal(a->of[TRAIT_CHANGE], b->of[TRAIT_CHANGE]) || !sfi_equal(a->of[TRAIT_TARGET], b->of[TRAIT_TARGET]);
    for (int trait = 0; trait < TRAIT_CHANGE; trait++) edits += !sfi_equal(a->of[trait], b->of[trait]);
    return edits;
}

/* 0 for the same functions, or if the save does not say; 1 if they differ only in what they capture; else 2. */
static int compare_functions(sfsm_value saved, const Trigger *trigger) {
    char digits[HEX_DIGITS + 1];
    if (saved.type != SFSM_TEXT || sfi_equal(saved, sfi_spell_word(trigger->fingerprint, digits))) return 0;
    return strncmp(saved.as.text, digits, HEX_DIGITS / 2) == 0 ? 1 : 2;
}

/* Triggers that say the same have the distance 0, and those that differ in one thing 1. Their functions add 2 or 4. */
enum { GREATEST_DISTANCE = 5 };

typedef struct Matching {
    const Trigger *triggers;
    uint32_t count;
    uint32_t *saved_index; /* by trigger: its match in the saved list plus 1, or 0 */
    uint32_t next; /* the search goes round from after the last match, so that triggers in their old order take none */
} Matching;

static bool match(const Reader *reader, Matching *matching, const Place *list, uint32_t index, int distance) {
    const Place saved = sfi_item(list, index);
    Traits wanted;
    for (int trait = 0; trait < TRAIT_COUNT; trait++) wanted.of[trait] = sfi_field(&saved, trait_names[trait]).value;
    sfsm_value *target = &wanted.of[TRAIT_TARGET];
    sfsm_id id = target->type == SFSM_TEXT ? sfi_find_renamed(reader, &reader->chart->state_names, *target) : SFSM_NONE;
    if (id) *target = sfsm_text(reader->chart->states[id].name);
    for (uint32_t tried = 0; tried < matching->count; tried++) {
        const uint32_t i = (matching->next + tried) % matching->count;
        const Trigger *trigger = &matching->triggers[i];
        if (matching->saved_index[i] || !sfi_is_remembered(trigger)) continue;
        const Traits traits = traits_of(reader->chart, trigger);
        int edits = count_edits(&wanted, &traits);
        if (edits > 1 || edits + 2 * compare_functions(sfi_field(&saved, "code").value, trigger) != distance) continue;
        matching->saved_index[i] = index + 1;
        matching->next = i + 1;
        return true;
    }
    return false;
}

/* ---- Giving back ---- */

/* Whether the entry with this index has a state that the trigger aims at. Only its leaving would clear the latch. */
static bool has_goal(const Reader *reader, const Trigger *trigger, uint32_t index) {
    for (uint32_t i = 0; i < trigger->item_count; i++) {
        sfsm_id goal = sfi_goal_of(reader->chart, trigger->items[i].state);
        if (index < reader->extras->stack.count && reader->extras->stack.items[index].state == goal) return true;
        if (sfi_find_active(reader, index, goal)) return true;
    }
    return false;
}

static bool has_same_timer(const Reader *reader, const Place *saved, const Trigger *trigger) {
    int trait = (int)trigger->timer.kind - TIMER_AFTER;
    return sfi_equal(sfi_field(saved, trait_names[trait]).value, traits_of(reader->chart, trigger).of[trait]);
}

/* `saved` has a nil value for a trigger that the save does not have. `time` is its state's. */
static void read_timer(Reader *reader, const Place *saved, const Place *time, const Trigger *trigger,
                       EnteredEntry entry) {
    const sfsm_chart *chart = reader->chart;
    const Timer *timer = &trigger->timer;
    MachineState *state = &reader->out->state;
    const Place start = sfi_field(saved, "start"), seconds = sfi_field(saved, "seconds");
    bool is_same = has_same_timer(reader, saved, trigger), spent = sfi_expect_flag(reader->walk, saved, "spent");
    /* A timer that was made longer is not yet due, and to lose one is worse than to fire one twice. */
    if (spent && !is_same && timer->kind == TIMER_AFTER)
        spent = sfi_has_reached(sfi_peek_number(reader, time), timer->seconds);
    sfi_set_latch(chart, sfi_edit_words(state, chart), trigger->spent_latch, spent);
    bool is_holding = timer->kind == TIMER_HELD && sfi_expect_flag(reader->walk, saved, "holding");
    sfi_set_latch(chart, sfi_edit_words(state, chart), trigger->holding_latch, is_holding);
    /* A new `every` counts from now, or it would make up for all the periods that its state has had. */
    const Place *from = start.value.type == SFSM_NIL && !is_holding ? time : &start;
    if (is_holding || (timer->kind == TIMER_EVERY && from->value.type != SFSM_NIL))
        sfi_add_fill(reader, from, (Fill){FILL_SECONDS, .spot = sfi_cell_spot(chart, entry, timer->start_cell)});
    if (!timer->drawn) return;
    state->cells[timer->seconds_cell].number = NAN;
    if (is_same && seconds.value.type != SFSM_NIL)
        sfi_add_fill(reader, &seconds, (Fill){FILL_NUMBER, .spot = sfi_cell_spot(chart, entry, timer->seconds_cell)});
    else
        reader->extras->has_undrawn_timers = true;
}

static void read_reached(Reader *reader, const Place *saved, const Trigger *trigger) {
    const Place held = sfi_field(saved, "held");
    uint32_t place = held.value.type == SFSM_NIL ? 0 : sfi_read_entry_place(reader, &held);
    if (!place || !has_goal(reader, trigger, place - 1)) return;
    sfi_set_latch(reader->chart, sfi_edit_words(&reader->out->state, reader->chart), trigger->reached_latch, true);
    reader->extras->reached_at[trigger->reached_latch] = place - 1;
}

void sfi_read_triggers(Reader *reader, const Place *saved, const State *state, EnteredEntry entry) {
    const Place list = sfi_field(saved, "triggers"), time = sfi_field(saved, "time");
    uint32_t count = sfi_read_list(reader, &list, SFSM_MAX_TRIGGERS);
    /* After the triggers' matches come flags for the saved ones. */
    size_t size = count ? ((size_t)count + state->trigger_count) * sizeof(uint32_t) : 0;
    Matching matching = {reader->chart->triggers + state->first_trigger, state->trigger_count,
                         count ? sfi_alloc_zeroed(reader->walk->allocator, size) : NULL, 0};
    if (count && !matching.saved_index) sfi_need(reader->walk, false);
    for (int distance = 0; distance <= GREATEST_DISTANCE && matching.saved_index; distance++) {
        for (uint32_t i = 0, *is_matched = matching.saved_index + matching.count; i < count; i++) {
            const Place item = sfi_item(&list, i);
            if (!is_matched[i] && sfi_expect_type(reader->walk, &item, SFSM_RECORD))
                is_matched[i] = match(reader, &matching, &list, i, distance);
        }
    }
    for (uint32_t i = 0; i < matching.count && sfi_walking(reader->walk); i++) {
        const Trigger *trigger = &matching.triggers[i];
        uint32_t found = matching.saved_index ? matching.saved_index[i] : 0;
        const Place item = found ? sfi_item(&list, found - 1) : (Place){0};
        if (trigger->timer.kind) read_timer(reader, &item, &time, trigger, entry);
        if (trigger->reached_latch) read_reached(reader, &item, trigger);
    }
    if (matching.saved_index) sfi_free(reader->walk->allocator, matching.saved_index, size);
}
