/* Calls on every member: a frame, and a request. Rows are marked first, and then handed to the engine one by one. */
#include "crowd.h"

typedef struct Work {
    double dt;
    const Request *request; /* NULL in a frame */
    const sfsm_item *items;
    sfsm_status answer;
    Shortcut shortcut; /* the group's, for a request */
} Work;

static void run_engine(sfsm_crowd *crowd, Work *work, const Handover *from) {
    Runner *r = &crowd->runner;
    if (work->request) {
        sfsm_status answer = sfi_serve(r, work->request, work->items);
        if (answer < work->answer) work->answer = answer;
    } else if (from) {
        sfi_finish_frame(r, work->dt, from);
    } else {
        sfi_run_frame(r, work->dt);
    }
}

/* With a shortcut that is yet untried, this records what the engine does. */
static NO_INLINE void hand_over(sfsm_crowd *crowd, Work *work, uint32_t position, const Handover *from,
                                Shortcut *shortcut) {
    Runner *r = &crowd->runner;
    if (!sfi_load_member(crowd, sfi_member_at(crowd, position))) {
        sfi_fail(r, SFSM_NO_MEMORY, OUT_OF_MEMORY);
        return;
    }
    bool records = shortcut && shortcut->state == SHORTCUT_UNTRIED;
    if (records) sfi_begin_recording(r, &shortcut->recording);
    run_engine(crowd, work, from);
    bool repeatable = records && sfi_end_recording(r);
    Group *to = sfi_store_member(crowd);
    if (!records) return;
    shortcut->to = to;
    shortcut->state = repeatable && to && !to->config[0] ? SHORTCUT_KNOWN : SHORTCUT_NONE;
}

static NO_INLINE void replay_strings(sfsm_crowd *crowd, const Recording *recording, Cell *cells, uint32_t position,
                                     double dt) {
    Runner *r = &crowd->runner;
    Cell *own = r->env.cells + r->chart->first_own_cell;
    sfi_copy_row(own, 1, cells, BLOCK_ROWS, crowd->width);
    sfi_set_dt(r, dt);
    r->env.generator = &sfi_member_at(crowd, position)->generator;
    for (uint32_t i = 0; i < recording->count; i++) {
        if (recording->acts[i].program)
            sfi_run(recording->acts[i].program, &r->env);
        else
            own[recording->acts[i].zeroed].number = 0;
    }
    sfi_set_dt(r, 0);
    sfi_copy_row(cells, BLOCK_ROWS, own, 1, crowd->width);
}

static ALWAYS_INLINE void take_shortcut(sfsm_crowd *crowd, const Shortcut *shortcut, Block *block, uint32_t row,
                                        double dt) {
    const Recording *recording = &shortcut->recording;
    uint32_t position = block->positions[row];
    Cell *cells = block->cells + row;
    if (shortcut->to != block->group) {
        cells = sfi_add_row(crowd, shortcut->to, position);
        sfi_remove_row(crowd, block, row, cells);
    }
    if (recording->programs)
        replay_strings(crowd, recording, cells, position, dt);
    else
        for (uint32_t i = 0; i < recording->count; i++)
            cells[(size_t)recording->acts[i].zeroed * BLOCK_ROWS].number = 0;
}

static ALWAYS_INLINE uint32_t bit_of(const Mask *mask, size_t row) { return mask->words[row / 64] >> row % 64 & 1; }

static ALWAYS_INLINE bool can_take(sfsm_crowd *crowd, const Shortcut *shortcut) {
    return shortcut->state == SHORTCUT_KNOWN && !crowd->misfiled &&
           (crowd->spare_blocks || sfi_reserve_blocks(crowd, 1));
}

static ALWAYS_INLINE void finish_row(sfsm_crowd *crowd, Work *work, Group *group, Block *block, size_t row) {
    Plan *plan = &group->plan;
    uint32_t number = 0;
    for (uint32_t bit = plan->outcome_bits; bit--;) number = 2 * number + bit_of(&block->outcomes[bit], row);
    Outcome *outcome = &plan->outcomes.items[number];
    bool blocked = UNLIKELY(plan->blocks) && bit_of(&block->blocked, row);
    if (LIKELY(!blocked && can_take(crowd, &outcome->shortcut))) {
        take_shortcut(crowd, &outcome->shortcut, block, (uint32_t)row, work->dt);
        return;
    }
    Handover from = outcome->handover;
    from.blocked = blocked;
    hand_over(crowd, work, block->positions[row], &from,
              blocked || group->config[0] || crowd->misfiled ? NULL : &outcome->shortcut);
    plan->needs_handles |= outcome->shortcut.state != SHORTCUT_KNOWN || outcome->shortcut.recording.programs;
}

static void serve_row(sfsm_crowd *crowd, Work *work, const Group *group, Block *block, size_t row) {
    bool repeats = work->request && !group->config[0] && !crowd->misfiled;
    if (can_take(crowd, &work->shortcut))
        take_shortcut(crowd, &work->shortcut, block, (uint32_t)row, work->dt);
    else
        hand_over(crowd, work, block->positions[row], NULL, repeats ? &work->shortcut : NULL);
}

/* Lists the marked rows upwards, from `first`. Few are marked, and nothing can predict which, so the first two of each
 * word are listed without a branch. */
static ALWAYS_INLINE uint16_t *list_marked(Block *block, size_t first, uint16_t *end) {
    for (size_t word = 0; word < MASK_WORDS; word++) {
        uint64_t bits = block->marked.words[word];
        do {
            for (int i = 0; i < 2; i++) {
                *end = (uint16_t)(first + word * 64 + lowest_bit(bits | (uint64_t)1 << 63));
                end += bits != 0;
                bits &= bits - 1;
            }
        } while (UNLIKELY(bits));
    }
    block->marked = (Mask){{0}};
    return end;
}

static ALWAYS_INLINE uint32_t position_of(Block *const *blocks, uint16_t row) {
    return blocks[row / BLOCK_ROWS]->positions[row % BLOCK_ROWS];
}

/* Rows are in no order of position, so in a large crowd each step from a row to its handle would wait for memory. */
static ALWAYS_INLINE void fetch_for_later(const sfsm_crowd *crowd, Block *const *blocks, const uint16_t *row,
                                          size_t left) {
    enum { SOON = 6, LATER = 12, LAST = 18 };
    if (left >= LAST) PREFETCH(&blocks[row[-LAST] / BLOCK_ROWS]->positions[row[-LAST] % BLOCK_ROWS]);
    if (left >= LATER) {
        uint32_t position = position_of(blocks, row[-LATER]);
        PREFETCH(&crowd->places.items[position]);
        PREFETCH(&crowd->handles.items[position]);
    }
    if (left >= SOON) PREFETCH(sfi_member_at(crowd, position_of(blocks, row[-SOON])));
}

/* The columns' pass has long since pushed them out of the cache. */
static void fetch_rows(const sfsm_crowd *crowd, Block *const *blocks, const uint16_t *first, const uint16_t *end) {
    while (end > first) {
        const Block *block = blocks[*--end / BLOCK_ROWS];
        size_t row = *end % BLOCK_ROWS;
        PREFETCH(&block->positions[row]);
        PREFETCH(block->outcomes);
        for (size_t cell = 0; cell < crowd->width; cell++) PREFETCH(&block->cells[cell * BLOCK_ROWS + row]);
    }
}

static bool does_nothing(const Shortcut *shortcut, const Group *group) {
    return shortcut->state == SHORTCUT_KNOWN && shortcut->to == group && !shortcut->recording.count;
}

/* From the last row to the first, so that the row which fills a gap is one that has had its turn. */
static NO_INLINE void work_on_group(sfsm_crowd *crowd, Work *work, Group *group) {
    enum { BATCH = 16 };
    Block *blocks[BATCH];
    uint16_t rows[BATCH * BLOCK_ROWS + 1];
    bool by_column = !work->request && group->ran_by_column;
    bool fetches = sfi_outgrows_cache(crowd) && (!by_column || group->plan.needs_handles);
    work->shortcut.state = SHORTCUT_UNTRIED;
    for (Block *block = group->top; block;) {
        size_t count = 0;
        for (; block && count < BATCH; block = block->below) {
            if (does_nothing(&work->shortcut, group) && !crowd->misfiled) block->marked = (Mask){{0}};
            blocks[count++] = block;
        }
        uint16_t *row = rows;
        while (count--) row = list_marked(blocks[count], count * BLOCK_ROWS, row);
        if (by_column && sfi_outgrows_cache(crowd)) fetch_rows(crowd, blocks, rows, row);
        while (row > rows) {
            row--;
            if (fetches) fetch_for_later(crowd, blocks, row, (size_t)(row - rows));
            if (LIKELY(by_column))
                finish_row(crowd, work, group, blocks[*row / BLOCK_ROWS], *row % BLOCK_ROWS);
            else
                serve_row(crowd, work, group, blocks[*row / BLOCK_ROWS], *row % BLOCK_ROWS);
        }
    }
}

static void mark_all(Group *group) {
    for (Block *block = group->top; block; block = block->below) block->marked = sfi_mask_of_first(block->rows);
}

static bool takes_part(const Group *group) { return group->members && !(group->config[0] & CONFIG_UNSTARTED); }

static bool has_marks(const Group *group) {
    return group->top->below || sfi_mask_any(sfi_read_mask(&group->top->marked));
}

static void work_on_marked(sfsm_crowd *crowd, Work *work) {
    for (uint32_t i = 0, count = crowd->groups.count; i < count; i++)
        if (takes_part(crowd->groups.items[i]) && has_marks(crowd->groups.items[i]))
            work_on_group(crowd, work, crowd->groups.items[i]);
}

sfsm_status sfsm_crowd_update(sfsm_crowd *crowd, double dt) {
    if (!crowd) return SFSM_INVALID;
    Runner *r = &crowd->runner;
    if (sfi_check_dt(r, dt) != SFSM_OK) return SFSM_INVALID;
    if (r->flags & RUNNER_BUSY) return sfi_refuse_busy(r, "update");
    sfi_sweep_groups(crowd);
    sfi_open_call(r);
    sfi_set_dt(r, dt);
    crowd->last_frame.by_column = crowd->last_frame.by_row = 0;
    for (uint32_t i = 0; i < crowd->groups.count; i++) {
        Group *group = crowd->groups.items[i];
        if (!takes_part(group)) continue;
        group->ran_by_column = sfi_run_columns(crowd, group, dt);
        if (!group->ran_by_column) mark_all(group);
        *(group->ran_by_column ? &crowd->last_frame.by_column : &crowd->last_frame.by_row) += group->members;
    }
    sfi_set_dt(r, 0);
    Work work = {.dt = dt};
    work_on_marked(crowd, &work);
    return sfi_end_crowd_call(crowd, SFSM_OK);
}

static sfsm_status defer_for_all(sfsm_crowd *crowd, const Request *request, const sfsm_item *items) {
    Runner *r = &crowd->runner;
    if (r->in_condition || r->probes || (r->borrowed && r->borrowed->probes))
        return sfi_refuse_call(r, SFSM_BUSY, "a condition cannot make a request of its own crowd");
    sfsm_status status = sfi_enqueue(&crowd->deferred, &r->allocator, r->chart, request, items);
    return status == SFSM_OK ? SFSM_QUEUED : sfi_refuse_call(r, status, "%s", sfi_enqueue_failure(status));
}

sfsm_status sfsm_crowd_request(sfsm_crowd *crowd, const sfsm_request_desc *desc) {
    if (!crowd) return SFSM_INVALID;
    Runner *r = &crowd->runner;
    Request request;
    sfsm_status status = sfi_resolve(r, desc, &request);
    if (status != SFSM_OK || request.verb == SFSM_STAY) return status;
    if (r->flags & RUNNER_BUSY) return defer_for_all(crowd, &request, desc->sequence);
    /* Kept, so that all members share one record, and none can let go of it before the others have had it. */
    status = sfi_keep(&r->allocator, &request.value);
    if (status != SFSM_OK) return sfi_refuse_call(r, status, "%s", sfi_keep_failure(status));
    sfi_sweep_groups(crowd);
    sfi_open_call(r);
    for (uint32_t i = 0; i < crowd->groups.count; i++)
        if (takes_part(crowd->groups.items[i])) mark_all(crowd->groups.items[i]);
    Work work = {.request = &request,
                 .items = desc->sequence,
                 .answer = request.verb == SFSM_SEND ? sfi_untaken(r->chart, &request) : SFSM_OK};
    work_on_marked(crowd, &work);
    sfsm_release(request.value);
    return sfi_end_crowd_call(crowd, work.answer);
}

sfsm_status sfsm_crowd_send(sfsm_crowd *crowd, sfsm_id event, const sfsm_field *fields) {
    return sfsm_crowd_request(crowd,
                              &(sfsm_request_desc){.verb = SFSM_SEND, .id = event, .value = sfsm_fields(fields)});
}
