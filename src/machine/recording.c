#include "engine.h"

void sfi_begin_recording(Runner *r, Recording *recording) {
    recording->count = recording->programs = 0;
    recording->spoiled = false;
    r->recording = recording;
    r->callbacks = 0;
}

static void record(Recording *recording, const Program *program, uint32_t zeroed) {
    if (recording->count == MAX_RECORDED_ACTS) {
        recording->spoiled = true;
        return;
    }
    recording->acts[recording->count].program = program;
    recording->acts[recording->count++].zeroed = zeroed;
    recording->programs += program != NULL;
}

/* A string that needs more than the cells is left out, and so shows up as a callback that is not accounted for. */
void sfi_record_action(Runner *r, Action action) {
    const Program *program = sfi_action_program(action);
    if (!program || program->off_column) return;
    for (uint32_t i = 0; i < program->use_count; i++)
        if (program->uses[i].kind == USE_ACTIVE) return;
    record(r->recording, program, 0);
}

void sfi_record_entry(Runner *r, uint32_t slot) {
    record(r->recording, NULL, r->chart->first_time + slot - r->chart->first_own_cell);
}

bool sfi_end_recording(Runner *r) {
    const Recording *recording = r->recording;
    r->recording = NULL;
    return !recording->spoiled && r->callbacks == recording->programs;
}
