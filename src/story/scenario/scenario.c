/* A scenario's life: its files are read, it is joined to its chart, and it is freed. */
#include "compiler.h"

Scenario *sfi_scenario_read(const sfsm_allocator *allocator, const sfsm_scenario_desc *desc, sfsm_error *error) {
    const char *name = desc->file + strlen(desc->file);
    while (name > desc->file && name[-1] != '/' && name[-1] != '\\') name--;
    Scenario *s = sfi_alloc_zeroed(allocator, sizeof *s);
    if (!s) {
        sfi_no_memory(error);
        return NULL;
    }
    s->arena.allocator = *allocator;
    s->lenient = desc->lenient;
    s->folder = sfi_scenario_text(s, desc->file, (size_t)(name - desc->file));
    sfi_load_file(s, desc, name);
    if (!s->fatal.status && s->files.items[0].failure)
        sfi_error(&s->fatal, SFSM_INVALID, "%s", s->files.items[0].failure);
    sfi_load_reached_files(s, desc);
    sfi_take_fingerprints(s);
    sfi_resolve_macros(s);
    if (!s->fatal.status) return s;
    if (error) *error = s->fatal;
    sfi_scenario_free(s);
    return NULL;
}

sfsm_status sfi_scenario_declare(Scenario *const *scenarios, uint32_t count, const ScenarioHost *host) {
    for (uint32_t i = 0; i < count; i++) {
        sfi_find_states(scenarios[i], host);
        sfi_check_links(scenarios[i]);
        sfi_gather_code(scenarios[i]);
        sfi_gather_phrases(scenarios[i]);
    }
    return sfi_declare_story_variables(scenarios, count, host);
}

/* Lowers an array's capacity to its count. `items` is the address of its pointer. */
static void trim(Scenario *s, void *items, uint32_t count, uint32_t *capacity, size_t item_size) {
    if (s->fatal.status || !count || count == *capacity) return;
    void *block;
    memcpy((void *)&block, items, sizeof block);
    block = sfi_resize(sfi_scenario_allocator(s), block, *capacity * item_size, count * item_size);
    if (!sfi_allocated(s, block != NULL)) return;
    memcpy(items, (void *)&block, sizeof block);
    *capacity = count;
}

#define TRIM(s, array) trim(s, (void *)&(array).items, (array).count, &(array).capacity, sizeof *(array).items)

/* Nothing more will be added to it. */
static void give_back_spare_memory(Scenario *s) {
    sfi_names_free(&s->words, sfi_scenario_allocator(s));
    TRIM(s, s->sections);
    TRIM(s, s->lines);
    TRIM(s, s->commands);
    TRIM(s, s->links);
    TRIM(s, s->codes);
    TRIM(s, s->phrases);
}

sfsm_status sfi_scenario_link(Scenario *s, const ScenarioHost *host, sfsm_error *error) {
    sfi_compile_code(s, host);
    sfi_warn_of_slips(s);
    sfi_finish_findings(s);
    give_back_spare_memory(s);
    if (s->fatal.status) return sfi_error(error, s->fatal.status, "%s", s->fatal.message);
    return s->error_count && !s->lenient ? sfi_list_errors(s, error) : SFSM_OK;
}

void sfi_directory_free(Directory *directory, const sfsm_allocator *allocator) {
    sfi_names_free(&directory->names, allocator);
    FREE_ARRAY(allocator, directory->sections);
}

void sfi_scenario_free(Scenario *s) {
    if (!s) return;
    const sfsm_allocator *allocator = sfi_scenario_allocator(s);
    Directory *directories[] = {&s->macros, &s->folded_macros, &s->tag_states};
    Names *names[] = {&s->file_names, &s->words, &s->pushes, &s->characters, &s->story_variables};
    for (uint32_t i = 0; i < s->files.count; i++) sfi_directory_free(&s->files.items[i].labels, allocator);
    for (size_t i = 0; i < COUNT_OF(directories); i++) sfi_directory_free(directories[i], allocator);
    for (size_t i = 0; i < PASSED_KINDS; i++) sfi_directory_free(&s->passed_codes[i], allocator);
    for (size_t i = 0; i < COUNT_OF(names); i++) sfi_names_free(names[i], allocator);
    FREE_ARRAY(allocator, s->files);
    FREE_ARRAY(allocator, s->sections);
    FREE_ARRAY(allocator, s->lines);
    FREE_ARRAY(allocator, s->commands);
    FREE_ARRAY(allocator, s->guards);
    FREE_ARRAY(allocator, s->links);
    FREE_ARRAY(allocator, s->findings);
    FREE_ARRAY(allocator, s->codes);
    FREE_ARRAY(allocator, s->phrases);
    sfi_arena_free(&s->arena);
    sfi_free(allocator, s, sizeof *s);
}
