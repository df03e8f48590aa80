/* Puts the machine back in a situation: from a snapshot, or by playing the way there again. */
#include "search.h"

/* About what a snapshot takes besides its cells and values. */
enum { SNAPSHOT_BYTES = 400 };

static bool is_lasting(const Search *s, sfsm_id id) {
    return s->chart->variables.items[id - 1].lifetime == LIFETIME_LASTING;
}

static sfsm_value lasting_variables(Search *s) {
    sfsm_record *values = s->has_lasting ? sfi_write_record(&s->writer, NULL, NULL) : NULL;
    for (sfsm_id id = 1; values && id <= s->chart->variables.count && sfi_search_is_well(s); id++)
        if (is_lasting(s, id)) s->writer.status = sfsm_record_set(values, sfsm_number(id), sfsm_var(s->machine, id));
    return sfsm_record_value(values);
}

static void make_spare(Search *s, Copy *copy) {
    sfi_clear(&copy->lasting);
    copy->next_spare = s->spare_copies;
    s->spare_copies = copy;
}

Copy *sfi_copy_situation(Search *s, const Checksum *checksum) {
    if (checksum->has_own_routine) return NULL;
    Copy *copy = s->spare_copies;
    if (copy) {
        s->spare_copies = copy->next_spare;
    } else if (!(copy = sfi_arena_alloc(&s->arena, sizeof *copy))) {
        sfi_search_ran_out(s);
        return NULL;
    }
    /* Only a machine that has started can be copied. One that has not is the same but for this flag. */
    copy->is_unstarted = sfi_is_unstarted(s);
    if (copy->is_unstarted) *sfi_edit_configuration(s->runner) &= ~(uint32_t)CONFIG_UNSTARTED;
    sfsm_status status = sfsm_take_snapshot(s->machine, &copy->snapshot);
    if (copy->is_unstarted) *sfi_edit_configuration(s->runner) |= CONFIG_UNSTARTED;
    if (status == SFSM_NO_MEMORY) sfi_search_ran_out(s);
    if (status != SFSM_OK) {
        make_spare(s, copy);
        return NULL;
    }
    copy->lasting = lasting_variables(s);
    /* A spare keeps its memory, so it goes on being counted. */
    s->copied_bytes -= copy->bytes;
    copy->bytes =
        SNAPSHOT_BYTES + sfi_state_size(s->chart) * (1 + s->runner->state.extras->covered.count) + checksum->bytes;
    s->copied_bytes += copy->bytes;
    return copy;
}

void sfi_drop_copy(Search *s, Situation *situation) {
    if (situation->copy) make_spare(s, situation->copy);
    situation->copy = NULL;
}

static bool rewind_to(Search *s, const Copy *copy) {
    sfsm_status status = sfsm_rewind(s->machine, copy->snapshot);
    for (sfsm_id id = 1; s->has_lasting && id <= s->chart->variables.count && status >= SFSM_OK; id++)
        if (is_lasting(s, id)) status = sfsm_set_var(s->machine, id, sfsm_index(copy->lasting, sfsm_number(id)));
    if (copy->is_unstarted && status >= SFSM_OK) *sfi_edit_configuration(s->runner) |= CONFIG_UNSTARTED;
    if (status == SFSM_NO_MEMORY) sfi_search_ran_out(s);
    return status >= SFSM_OK;
}

static bool take_step_again(Search *s, Step step, Checksum *checksum) {
    uint32_t answers = s->answers.count;
    s->planned.count = 0;
    for (uint32_t i = 0; i < step.answer_count; i++) SEARCH_ADD(s, s->planned, s->answers.items[step.first_answer + i]);
    sfi_take_step(s, &step, checksum);
    s->answers.count = answers;
    return !s->result.failure && !sfsm_closed(s->machine);
}

bool sfi_return_to(Search *s, uint32_t situation) {
    if (s->situations.items[situation].copy) return rewind_to(s, s->situations.items[situation].copy);
    /* The first situation always has a copy. */
    for (s->way.count = 0; !s->situations.items[situation].copy; situation = s->situations.items[situation].parent)
        if (!SEARCH_ADD(s, s->way, situation)) return false;
    if (!rewind_to(s, s->situations.items[situation].copy)) return false;
    /* The answers that were planned are for the step that follows. */
    StubAnswers planned = s->planned;
    s->planned = (StubAnswers){0};
    Checksum checksum = sfi_situation_checksum(s);
    bool is_there = true;
    while (is_there && s->way.count)
        is_there = take_step_again(s, s->situations.items[s->way.items[--s->way.count]].step, &checksum);
    FREE_ARRAY(s->allocator, s->planned);
    s->planned = planned;
    return is_there;
}

void sfi_free_copies(Search *s) {
    for (uint32_t i = 0; i < s->situations.count; i++) sfi_drop_copy(s, &s->situations.items[i]);
    for (Copy *copy = s->spare_copies; copy; copy = copy->next_spare) sfsm_snapshot_free(copy->snapshot);
}
