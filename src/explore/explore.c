/* sfsm_explore: checks what it is given, makes the search's tables, and frees them. */
#include "../base/copy.h"
#include "search.h"

static void *table_of(Search *s, size_t count, size_t size) {
    void *table = sfi_arena_alloc(&s->arena, (count + 1) * size);
    if (!table) sfi_search_ran_out(s);
    return table;
}

static size_t state_and_tag_count(const sfsm_chart *chart) { return chart->state_count + chart->tag_names.list.count; }

static const char *mistake_in(const sfsm_machine *machine, const sfsm_explore_desc *desc) {
    if (!machine || !desc) return "there is no machine, or no description";
    if (!sfi_is_lone(machine) || sfsm_closed(machine)) return "only a lone machine that is open can be explored";
    if (sfi_is_busy(sfi_owner_of(machine)) || sfi_runner_of(machine)->env.draw_observer) return "the machine is in use";
    const sfsm_chart *chart = sfsm_chart_of(machine);
    if (!(desc->dt >= 0 && desc->dt < HUGE_VAL) || !(desc->seconds >= 0)) return "'dt' and 'seconds' must be positive";
    if (desc->goal_count > MOST_GOALS) return "there can be at most 32 goals";
    if (desc->move_count >= START_MOVE) return "there are too many moves";
    for (size_t i = 0; i < desc->goal_count; i++)
        if (desc->goals[i] >= state_and_tag_count(chart)) return "a goal is no state or tag";
    for (size_t i = 0; i < desc->time_mark_count; i++)
        if (desc->time_marks[i].state >= state_and_tag_count(chart)) return "a time mark is of no state or tag";
    for (size_t i = 0; i < desc->move_count; i++)
        if (desc->moves[i].var > chart->variables.count) return "a move sets no variable";
    for (size_t i = 0; i < desc->var_limit_count; i++)
        if (!desc->var_limits[i].var || desc->var_limits[i].var > chart->variables.count ||
            desc->var_limits[i].state >= chart->state_count)
            return "a limit names no variable, or no state";
    for (size_t i = 0; i < desc->chance_count; i++)
        if (!(desc->chances[i] > (i ? desc->chances[i - 1] : 0) && desc->chances[i] < 1))
            return "the chances must rise, from above 0 to below 1";
    return NULL;
}

static void sort_marks(Search *s) {
    const sfsm_time_mark *marks = s->desc->time_marks;
    size_t count = s->desc->time_mark_count, keys = 2 * state_and_tag_count(s->chart);
    for (size_t i = 0; i < count; i++) s->first_mark[2 * marks[i].state + marks[i].since + 2]++;
    for (size_t key = 2; key < keys + 2; key++) s->first_mark[key] += s->first_mark[key - 1];
    for (size_t i = 0; i < count; i++)
        s->marks[s->first_mark[2 * marks[i].state + marks[i].since + 1]++] = marks[i].seconds;
}

static void make_tables(Search *s) {
    const sfsm_explore_desc *desc = s->desc;
    const sfsm_chart *chart = s->chart;
    s->values = table_of(s, desc->move_count, sizeof *s->values);
    s->limits = table_of(s, chart->variables.count, sizeof *s->limits);
    s->has_readers = table_of(s, chart->variables.count, sizeof *s->has_readers);
    s->is_reader = table_of(s, chart->state_count, sizeof *s->is_reader);
    s->is_input = table_of(s, chart->variables.count, sizeof *s->is_input);
    s->goal_bits = table_of(s, chart->state_count, sizeof *s->goal_bits);
    s->entered = table_of(s, chart->state_count, sizeof *s->entered);
    s->fired = table_of(s, chart->trigger_count, sizeof *s->fired);
    s->marks = table_of(s, desc->time_mark_count, sizeof *s->marks);
    s->first_mark = table_of(s, 2 * state_and_tag_count(chart) + 1, sizeof *s->first_mark);
    s->findings = sfi_write_record(&s->writer, NULL, NULL);
    if (!sfi_search_is_well(s)) return;

    sort_marks(s);
    for (uint32_t i = 0; i < chart->trigger_count; i++)
        s->has_polled_conditions |= !chart->triggers[i].event_count && chart->triggers[i].when.fn;
    for (sfsm_id id = 1; id <= chart->variables.count; id++) {
        s->limits[id] = HUGE_VAL;
        s->has_lasting |= chart->variables.items[id - 1].lifetime == LIFETIME_LASTING;
    }
    for (size_t i = 0; i < desc->var_limit_count; i++) {
        const sfsm_var_limit *limit = &desc->var_limits[i];
        s->limits[limit->var] = limit->from;
        s->has_readers[limit->var] |= limit->state != SFSM_NONE;
        s->is_reader[limit->state] = limit->state != SFSM_NONE;
    }
    for (size_t i = 0; i < desc->goal_count; i++)
        for (sfsm_id id = 1; id < chart->state_count; id++)
            s->goal_bits[id] |= (uint32_t)sfi_state_matches(chart, id, desc->goals[i]) << i;
    Copier copier = {.allocator = s->allocator, .opens_hosts = true};
    for (size_t i = 0; i < desc->move_count && sfi_search_is_well(s); i++) {
        s->is_input[desc->moves[i].var] = true;
        s->writer.status = sfi_copy_with(&copier, desc->moves[i].value, &s->values[i], 0);
    }
    sfi_copier_free(&copier);
}

static void free_search(Search *s) {
    sfi_free_copies(s);
    for (size_t i = 0; s->values && i < s->desc->move_count; i++) sfsm_release(s->values[i]);
    sfsm_release(sfsm_record_value(s->findings));
    sfi_free(s->allocator, s->seen, s->seen_capacity * sizeof *s->seen);
    FREE_ARRAY(s->allocator, s->forks);
    FREE_ARRAY(s->allocator, s->planned);
    FREE_ARRAY(s->allocator, s->branchings);
    FREE_ARRAY(s->allocator, s->branches);
    FREE_ARRAY(s->allocator, s->situations);
    FREE_ARRAY(s->allocator, s->answers);
    FREE_ARRAY(s->allocator, s->links);
    FREE_ARRAY(s->allocator, s->way);
    FREE_ARRAY(s->allocator, s->leads);
    FREE_ARRAY(s->allocator, s->finding_keys);
    sfi_arena_free(&s->arena);
}

static void search_observed(Search *s) {
    uint32_t notices = 1U << SFSM_NOTICE_ENTER | 1U << SFSM_NOTICE_RUN | 1U << SFSM_NOTICE_TRIGGER |
                       (s->never_count ? 1U << SFSM_NOTICE_COMMAND : 0);
    s->writer.status = sfsm_observe(s->machine, sfi_watch_search, s, notices);
    s->runner->env.draw_observer = &s->observer;
    if (sfi_search_is_well(s)) sfi_run_search(s);
    s->runner->env.draw_observer = NULL;
    sfsm_observe(s->machine, sfi_watch_search, s, 0);
}

sfsm_status sfsm_explore(sfsm_machine *machine, const sfsm_explore_desc *desc, sfsm_value *report, sfsm_error *error) {
    const char *mistake = report ? mistake_in(machine, desc) : "there is nowhere to put the report";
    if (report) *report = sfsm_nil();
    if (mistake) return sfi_error(error, SFSM_INVALID, "%s", mistake);
    const sfsm_allocator *allocator = &sfi_owner_of(machine)->allocator;
    Search s = {.observer = {sfi_note_draw},
                .desc = desc,
                .machine = machine,
                .runner = sfi_runner_of(machine),
                .chart = sfsm_chart_of(machine),
                .allocator = allocator,
                .dt = desc->dt > 0 ? desc->dt : 1.0 / 60,
                .arena = {.allocator = *allocator},
                .writer = {allocator, SFSM_OK},
                .started = clock()};
    make_tables(&s);
    sfsm_status status = sfi_search_is_well(&s) ? sfi_compile_nevers(&s, error) : SFSM_OK;
    if (status == SFSM_OK) {
        if (sfi_search_is_well(&s)) search_observed(&s);
        if (sfi_search_is_well(&s)) *report = sfi_search_report(&s);
        status = s.writer.status;
        if (status != SFSM_OK) {
            sfi_clear(report);
            sfi_error(error, status, "%s",
                      status == SFSM_NO_MEMORY ? OUT_OF_MEMORY : "the machine, or a move's value, cannot be copied");
        }
    }
    free_search(&s);
    return status;
}
