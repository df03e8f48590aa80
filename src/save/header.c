/* The fields that a whole save has once: which chart it is of, its shared variables, and what a crowd adds. */
#include "save.h"

static void put_shared(RowMaker *maker, sfsm_record *header, const Cell *cells) {
    Walk *walk = maker->walk;
    const sfsm_chart *chart = maker->chart;
    sfsm_record *shared = sfi_put_record(walk, header, "shared"), *unwritten = NULL;
    for (sfsm_id id = 1; id <= chart->variables.count; id++) {
        const Variable *variable = &chart->variables.items[id - 1];
        if (!variable->shared || !sfi_is_carried(chart, NULL, id, maker->purpose == FOR_RELOAD)) continue;
        sfsm_value value = sfi_cell_value(cells[variable->cell], variable->type);
        sfi_put(walk, shared, sfi_short_name(chart, id), value);
        if (maker->purpose == FOR_CHECKSUM) continue;
        if (!unwritten) unwritten = sfi_put_record(walk, header, "unwritten_shared");
        if (cells[variable->written_cell].number == 0) sfi_put(walk, unwritten, sfi_short_name(chart, id), value);
    }
}

/* `migrate` is written for machines, so a crowd with no members needs one to show it.
 */
static void put_sample(RowMaker *maker, sfsm_record *header) {
    Walk *walk = maker->walk;
    const sfsm_chart *chart = maker->chart;
    void *block = sfi_alloc(walk->allocator, sfi_state_size(chart));
    if (!block) {
        sfi_need(walk, false);
        return;
    }
    MachineState state;
    sfi_state_init(&state, chart, block);
    uint32_t *words = sfi_edit_words(&state, chart);
    *words = 0;
    if (chart->states->initial && chart->states[chart->states->initial].kind != STEP)
        sfi_aim_at(chart, sfi_writable_slots(words), chart->states->initial, TOP_SLOT, NULL);
    const View view = sfi_state_view(&state, chart);
    StateRow row = {.shape = sfi_shape_of(maker, &view)};
    if (row.shape) {
        sfi_gather_row(maker, &view, &row);
        sfi_give(walk, header, sfsm_text("sample_member"), sfi_row_table(walk, &row, NOT_A_MEMBER));
    }
    sfi_state_release(&state, chart, walk->allocator);
    sfi_free(walk->allocator, block, sfi_state_size(chart));
}

sfsm_record *sfi_make_header(RowMaker *maker, const Cell *cells, const sfsm_crowd *crowd) {
    Walk *walk = maker->walk;
    sfsm_record *header = sfi_new_record(walk);
    sfi_put(walk, header, "format", sfsm_number(TABLE_FORMAT));
    sfi_put(walk, header, "chart", sfsm_text(maker->chart->states->name));
    sfi_put(walk, header, "version", maker->chart->version);
    put_shared(maker, header, cells);
    if (!crowd || !sfi_walking(walk)) return header;
    char digits[HEX_DIGITS + 1];
    if (crowd->roster.keyed)
        sfi_put(walk, header, "has_keys", sfsm_boolean(true));
    else
        sfi_put(walk, header, "spawned", sfsm_number((double)crowd->roster.last_number));
    if (crowd->seed) sfi_put(walk, header, "crowd_seed", sfi_spell_word(crowd->seed, digits));
    if (!crowd->roster.members && maker->purpose == FOR_SAVE) put_sample(maker, header);
    return header;
}

void sfi_refuse_other_chart(Walk *walk, sfsm_value header) {
    sfi_stop(walk, SFSM_INVALID, NULL, "the save is of another chart, '%.200s'", sfsm_get(header, "chart").as.text);
}

void sfi_check_header(Walk *walk, const Subject *subject, const Place *header, bool is_of_crowd) {
    const sfsm_chart *chart = subject->owner->chart;
    const Place name = sfi_field(header, "chart");
    const sfsm_value version = sfi_field(header, "version").value;
    /* A `migrate` is asked first, since the chart may have been renamed. */
    if (sfi_expect_type(walk, &name, SFSM_TEXT) && !sfi_is_of_chart(header->value, chart) &&
        !sfi_must_migrate(header->value, chart))
        sfi_refuse_other_chart(walk, header->value);
    if (is_of_crowd != (subject->crowd != NULL))
        sfi_stop(walk, SFSM_INVALID, NULL, "the save is of a %s",
                 is_of_crowd ? "crowd, not a machine" : "machine, not a crowd");
    if (sfi_expect_flag(walk, header, "has_keys") && !sfi_is_keyed(subject))
        sfi_stop(walk, SFSM_INVALID, NULL, "the save is of a keyed crowd, and this one has no keys");
    if (!chart->migrate && version.type == SFSM_NUMBER && chart->version.type != SFSM_TEXT &&
        version.as.number > chart->version.as.number)
        sfi_stop(walk, SFSM_INVALID, NULL,
                 "the save is of version %.14g, which is newer than the chart; give that a 'migrate' to open it",
                 version.as.number);
}
