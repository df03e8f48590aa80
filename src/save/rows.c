/* Sorts live states by shape, and gathers their fields. */
#include "hash.h"
#include "shape.h"

static NO_INLINE const Shape *find_or_add_shape(RowMaker *maker, const View *view) {
    Walk *walk = maker->walk;
    if (maker->purpose == FOR_SAVE && sfi_walking(walk)) sfi_check_copyable(maker->chart, *view, &walk->error);
    if (!maker->by_signature) maker->by_signature = sfi_new_record(walk);
    if (!sfi_walking(walk)) return NULL;
    unsigned char signature[sizeof(uint64_t) + 1] = {0};
    sfi_store_word(signature, sfi_outline_state(maker, *view, NULL));
    const sfsm_value key = sfsm_bytes((const char *)signature, sizeof(uint64_t)),
                     index = sfi_record_get(maker->by_signature, key);
    if (index.type != SFSM_NIL) return maker->list.shapes.items[(uint32_t)index.as.number];
    Shape *shape = sfi_add_shape(walk, &maker->list);
    if (!shape || (shape->outline = sfi_new_record(walk)) == NULL) return NULL;
    sfi_outline_state(maker, *view, shape->outline);
    return sfi_give(walk, maker->by_signature, key, sfsm_number(shape->index)) ? shape : NULL;
}

/* With no extras, the shape depends only on the configuration and on the previous state. */
const Shape *sfi_shape_of(RowMaker *maker, const View *view) {
    if (view->extras != &sfi_no_extras) return find_or_add_shape(maker, view);
    double previous = sfi_view_cell(*view, maker->chart, maker->chart->previous_cell)->number;
    RecentShape *recent = &maker->recent[(sfi_mix((uintptr_t)view->words, (uint32_t)previous) >> 32) % RECENT_SHAPES];
    if (UNLIKELY(recent->words != view->words || recent->previous != previous))
        *recent = (RecentShape){view->words, previous, find_or_add_shape(maker, view)};
    return recent->shape;
}

static void release_texts(RowMaker *maker) {
    while (maker->texts.count) sfi_release_cell(maker->texts.items[--maker->texts.count]);
}

static sfsm_value gather_variable(RowMaker *maker, Cell cell, int type) {
    if (type == SFSM_TEXT) {
        if (!sfi_need(maker->walk, RESERVE(maker->walk->allocator, maker->texts, 1))) return sfsm_text("");
        sfi_keep_cell(maker->texts.items[maker->texts.count++] = cell);
    }
    return sfi_cell_value(cell, type);
}

void sfi_gather_row(RowMaker *maker, const View *view, StateRow *row) {
    sfsm_value *values = maker->list.values.items;
    const Field *fields = row->shape->fields.items;
    release_texts(maker);
    for (uint32_t i = 0, count = row->shape->fields.count; i < count; i++) {
        const void *at = sfi_find_spot(view, maker->chart, fields[i].spot);
        if (LIKELY(fields[i].type == SFSM_NUMBER))
            values[i] = sfsm_number(*(const double *)at);
        else
            values[i] = fields[i].variable ? gather_variable(maker, *(const Cell *)at, fields[i].variable->type)
                                           : *(const sfsm_value *)at;
    }
    row->values = values;
}

void sfi_free_row_maker(RowMaker *maker) {
    release_texts(maker);
    FREE_ARRAY(maker->walk->allocator, maker->texts);
    sfi_free_shapes(&maker->list, maker->walk->allocator);
    sfi_drop(maker->by_signature);
}
