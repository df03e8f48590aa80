/* Binds variables to the host's arrays, and copies values in and out of those. */
#include "columns.h"

static double to_whole(double number, double low, double high) {
    return number >= high ? high : number > low ? number : number <= low ? low : 0;
}

/* For each type: its name, its C type, and a `number` as that. */
#define ARRAY_TYPES(X)                                                                                                 \
    X(SFSM_DOUBLE, double, sfi_canonical(number))                                                                      \
    X(SFSM_FLOAT, float, sfi_canonical(number))                                                                        \
    X(SFSM_INT32, int32_t, to_whole(number, INT32_MIN, INT32_MAX))                                                     \
    X(SFSM_BYTE, uint8_t, to_whole(number, 0, UINT8_MAX))

#if defined(__GNUC__)
#define UNROLL_4 _Pragma("GCC unroll 4")
#else
#define UNROLL_4
#endif

/* Items are copied as bytes, since those in a packed struct or a vertex buffer need not be aligned. */
static ALWAYS_INLINE void gather(const Binding *binding, const uint32_t *keys, Cell *cells, uint32_t count) {
    const char *items = binding->items;
    const size_t stride = binding->stride;
#define GATHER(name, Type, converted)                                                                                  \
    case name:                                                                                                         \
        UNROLL_4 for (size_t i = 0; i < count; i++) {                                                                  \
            Type item;                                                                                                 \
            memcpy(&item, items + keys[i] * stride, sizeof item);                                                      \
            cells[i].number = item;                                                                                    \
        }                                                                                                              \
        break;
    switch (binding->type) { ARRAY_TYPES(GATHER) }
    for (uint32_t i = 0; binding->is_boolean && i < count; i++) cells[i].number = cells[i].number != 0;
}

static ALWAYS_INLINE void scatter(const Binding *binding, const uint32_t *keys, Cell *cells, uint32_t count) {
    char *items = binding->items;
    const size_t stride = binding->stride;
#define SCATTER(name, Type, converted)                                                                                 \
    case name:                                                                                                         \
        UNROLL_4 for (size_t i = 0; i < count; i++) {                                                                  \
            double number = cells[i].number;                                                                           \
            Type item = (Type)(converted);                                                                             \
            memcpy(items + keys[i] * stride, &item, sizeof item);                                                      \
            if ((name) != SFSM_DOUBLE) cells[i].number = item;                                                         \
        }                                                                                                              \
        break;
    switch (binding->type) { ARRAY_TYPES(SCATTER) }
}

void sfi_gather(const Binding *binding, const uint32_t *keys, Cell *cells, uint32_t count) {
    gather(binding, keys, cells, count);
}
void sfi_scatter(const Binding *binding, const uint32_t *keys, Cell *cells, uint32_t count) {
    scatter(binding, keys, cells, count);
}

/* The binding to copy for a use, before its string runs or afterwards; NULL for none. */
static ALWAYS_INLINE const Binding *binding_to_copy(const Layout *layout, const Use *use, bool stores) {
    if (use->kind != USE_WRITE && (stores || use->kind != USE_READ)) return NULL;
    const Binding *binding = &layout->bindings[use->id - 1];
    return binding->items ? binding : NULL;
}

void sfi_copy_bound_columns(const Layout *layout, const Program *program, const Block *block, bool stores) {
    for (uint32_t i = 0; layout->bindings && i < program->use_count; i++) {
        const Binding *binding = binding_to_copy(layout, &program->uses[i], stores);
        if (binding)
            (stores ? sfi_scatter : sfi_gather)(binding, block->keys, layout->apart[binding->cell], block->rows);
    }
}

/* An Env's `copy_bound`. */
static void copy_bound(Env *env, const Program *program, bool stores) {
    const Runner *r = (const Runner *)env;
    const sfsm_crowd *crowd = r->owner->crowd;
    const uint32_t *key = r == &crowd->runner ? &crowd->loaded_key : &crowd->second_key;
    for (const Use *use = program->uses, *end = use + program->use_count; use < end; use++) {
        const Binding *binding = binding_to_copy(&crowd->layout, use, stores);
        if (!binding) continue;
        if (stores)
            scatter(binding, key, &env->cells[binding->cell], 1);
        else
            gather(binding, key, &env->cells[binding->cell], 1);
    }
}

static const Binding *binding_of(const sfsm_machine *member, sfsm_id var, uint32_t *key) {
    const sfsm_crowd *crowd = sfi_owner_of(member)->crowd;
    if (!sfi_is_bound(&crowd->layout, var)) return NULL;
    *key = member->number;
    return &crowd->layout.bindings[var - 1];
}

bool sfi_read_bound(const sfsm_machine *member, sfsm_id var, Cell *cell) {
    uint32_t key;
    const Binding *binding = binding_of(member, var, &key);
    if (binding) sfi_gather(binding, &key, cell, 1);
    return binding != NULL;
}

bool sfi_write_bound(sfsm_machine *member, sfsm_id var, Cell cell) {
    uint32_t key;
    const Binding *binding = binding_of(member, var, &key);
    if (binding) sfi_scatter(binding, &key, &cell, 1);
    return binding != NULL;
}

/* ---- Binding ---- */

enum { COLUMN_SIZE = COLUMN_ALIGNMENT + BLOCK_ROWS * sizeof(Cell) };

static size_t bindings_size(const Layout *layout) { return layout->storage.chart->variables.count * sizeof(Binding); }

/* Why the variable cannot be bound, or NULL. */
static const char *obstacle_of(const Variable *variable) {
    if (variable->type == SFSM_TEXT) return "text";
    if (variable->shared) return "shared";
    return variable->state ? "a state's own" : NULL;
}

/* Works out what follows from the bindings. */
static void review_layout(Layout *layout) {
    Storage *storage = &layout->storage;
    layout->key_limit = UINT64_MAX;
    for (const Binding *binding = layout->bindings; binding < layout->bindings + storage->chart->variables.count;
         binding++) {
        if (binding->memory) layout->apart[binding->cell] = binding->items ? sfi_align_column(binding->memory) : NULL;
        if (binding->items && binding->count < layout->key_limit) layout->key_limit = binding->count;
    }
    sfi_use_columns(storage, layout->apart + layout->first_own_cell);
}

/* Gives the variable's binding its memory. NULL if that ran out. */
static Binding *prepare_binding(Layout *layout, sfsm_id var) {
    const Variable *variable = &layout->storage.chart->variables.items[var - 1];
    if (!layout->bindings) layout->bindings = sfi_alloc_zeroed(layout->storage.allocator, bindings_size(layout));
    if (!layout->bindings) return NULL;
    Binding *binding = &layout->bindings[var - 1];
    binding->cell = variable->cell;
    binding->is_boolean = variable->type == SFSM_BOOLEAN;
    if (!binding->memory) binding->memory = sfi_alloc_zeroed(layout->storage.allocator, COLUMN_SIZE);
    return binding->memory ? binding : NULL;
}

static void point_at(Binding *binding, sfsm_array array) {
    binding->items = array.items;
    binding->count = sfi_short_number(array.count);
    binding->stride = array.stride;
    binding->type = array.type;
}

bool sfi_carry_bindings(Layout *to, const Layout *from) {
    const sfsm_chart *old = from->storage.chart, *chart = to->storage.chart;
    for (sfsm_id var = 1; from->bindings && var <= old->variables.count; var++) {
        const Binding *source = &from->bindings[var - 1];
        sfsm_id heir =
            source->items ? sfi_names_id(&chart->variable_names, sfi_names_at(&old->variable_names, var)) : SFSM_NONE;
        if (!heir || obstacle_of(&chart->variables.items[heir - 1])) continue;
        Binding *binding = prepare_binding(to, heir);
        if (!binding) return false;
        point_at(binding, (sfsm_array){source->items, source->count, source->stride, source->type});
    }
    if (to->bindings) review_layout(to);
    return true;
}

void sfi_free_bindings(Layout *layout) {
    for (uint32_t i = 0; layout->bindings && i < layout->storage.chart->variables.count; i++)
        sfi_free(layout->storage.allocator, layout->bindings[i].memory, COLUMN_SIZE);
    sfi_free(layout->storage.allocator, layout->bindings, bindings_size(layout));
}

void sfi_review_bindings(sfsm_crowd *crowd) {
    crowd->owner.has_bound_variables = crowd->layout.key_limit != UINT64_MAX;
    uint64_t bits = 0;
    for (sfsm_id var = 1; crowd->layout.bindings && var <= crowd->owner.chart->variables.count; var++)
        bits |= (uint64_t)sfi_is_bound(&crowd->layout, var) << var % 64;
    crowd->runner.env.bound_bits = crowd->second.env.bound_bits = bits;
    crowd->runner.env.copy_bound = crowd->second.env.copy_bound = copy_bound;
}

/* The highest key plus 1; or any such number that is past `count`. */
static uint64_t keys_end(sfsm_crowd *crowd, size_t count) {
    const Roster *roster = &crowd->roster;
    uint64_t end = 0;
    for (uint32_t position = roster->count; position--;) {
        if (roster->lines[position].handle == HOLE) continue;
        if (roster->identities[position].number >= end) end = roster->identities[position].number + 1;
        if (end > count || position < roster->ordered_count) break;
    }
    return end;
}

/* Fills in the default stride. */
static sfsm_status check_array(sfsm_crowd *crowd, const char *name, sfsm_array *array) {
#define SIZE_OF(name, Type, converted) [name] = sizeof(Type),
    static const size_t sizes[] = {ARRAY_TYPES(SIZE_OF)};
    const char *problem = !array->items                            ? "has no items"
                          : (size_t)array->type >= COUNT_OF(sizes) ? "has an unknown type"
                          : array->stride && array->stride < sizes[array->type]
                              ? "has a stride that is less than the size of an item"
                              : NULL;
    if (problem) return sfi_refuse_call(&crowd->owner, SFSM_INVALID, "the array for '%.200s' %s", name, problem);
    if (!array->stride) array->stride = sizes[array->type];
    uint64_t end = keys_end(crowd, sfi_short_number(array->count));
    if (end <= sfi_short_number(array->count)) return SFSM_OK;
    return sfi_refuse_call(&crowd->owner, SFSM_INVALID,
                           "the key %.0f is past the end of the array for '%.200s', which has %.0f items",
                           (double)(end - 1), name, (double)array->count);
}

sfsm_status sfsm_crowd_bind(sfsm_crowd *crowd, sfsm_id var, const sfsm_array *array) {
    const Variable *variable = crowd ? sfi_variable(&crowd->owner, var) : NULL;
    if (!variable) return SFSM_INVALID;
    Layout *layout = &crowd->layout;
    const char *name = sfi_names_at(&crowd->owner.chart->variable_names, var);
    bool was_bound = sfi_is_bound(&crowd->layout, var);
    if (!crowd->roster.keyed)
        return sfi_refuse_call(&crowd->owner, SFSM_INVALID,
                               "only a crowd that was made with 'keyed' can bind a variable");
    if (obstacle_of(variable))
        return sfi_refuse_call(&crowd->owner, SFSM_INVALID, "the variable '%.200s' is %s, so it cannot be bound", name,
                               obstacle_of(variable));
    if (!array && !was_bound) return SFSM_OK;
    /* A callback may move an array, as it must if it spawns and the array grows. */
    if (!(array && was_bound) && sfi_is_busy(&crowd->owner)) return sfi_refuse_busy(&crowd->owner, "bind");
    sfsm_array checked = array ? *array : (sfsm_array){0};
    if (array && check_array(crowd, name, &checked) != SFSM_OK) return SFSM_INVALID;
    Binding *binding = prepare_binding(layout, var);
    if (!binding) return sfi_refuse_call(&crowd->owner, SFSM_NO_MEMORY, OUT_OF_MEMORY);

    if (!array) {
        size_t start = sfi_column_offset(layout, var);
        FOR_EACH_BLOCK(block, &layout->storage) sfi_gather(binding, block->keys, block->cells + start, block->rows);
    }
    if (!(array && was_bound)) sfi_drop_column_plans(&layout->storage);
    point_at(binding, checked);
    review_layout(layout);
    sfi_review_bindings(crowd);
    return SFSM_OK;
}
