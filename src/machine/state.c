/* The block that holds a state's cells and its uncached configuration. */
#include "state.h"

static size_t configuration_offset(const sfsm_chart *chart) { return chart->cell_count * sizeof(Cell); }

size_t sfi_state_size(const sfsm_chart *chart) {
    /* The last words are for a runner's `fresh`. */
    return configuration_offset(chart) + sizeof(Configuration) + sfi_covered_word_count(chart) * sizeof(uint32_t);
}

void sfi_state_init(MachineState *state, const sfsm_chart *chart, void *block) {
    memset(block, 0, sfi_state_size(chart));
    memcpy(block, chart->initial_cells, chart->first_temporary * sizeof(Cell));
    Configuration *uncached = (Configuration *)(void *)((char *)block + configuration_offset(chart));
    uint32_t *words = (uint32_t *)(void *)uncached->events;
    words[0] = CONFIG_UNSTARTED;
    uncached->words = words;
    uncached->has_always = chart->has_always;
    *state = (MachineState){.configuration = uncached, .cells = block, .extras = &sfi_no_extras, .uncached = uncached};
}

void sfi_state_release(MachineState *state, const sfsm_chart *chart, const sfsm_allocator *allocator) {
    if (!state->cells) return;
    for (uint32_t i = 0; i < chart->text_cells.count; i++) sfi_release_cell(state->cells[chart->text_cells.items[i]]);
    sfi_extras_free(state->extras, chart, allocator);
    state->extras = &sfi_no_extras;
}
