/* Lists of shapes, and turning a row back into a table. */
#include "shape.h"

#include <stdlib.h>

Shape *sfi_add_shape(Walk *walk, ShapeList *list) {
    Shape *shape = RESERVE(walk->allocator, list->shapes, 1) ? sfi_alloc_zeroed(walk->allocator, sizeof *shape) : NULL;
    if (shape) {
        shape->index = list->shapes.count;
        list->shapes.items[list->shapes.count++] = shape;
    }
    return sfi_need(walk, shape != NULL) ? shape : NULL;
}

sfsm_value sfi_add_field(Walk *walk, ShapeList *list, Field field) {
    Shape *shape = LAST(list->shapes);
    sfi_need(walk, APPEND(walk->allocator, shape->fields, field) &&
                       RESERVE(walk->allocator, list->values, shape->fields.count));
    return sfi_placeholder(shape->fields.count - 1);
}

void sfi_free_shapes(ShapeList *list, const sfsm_allocator *allocator) {
    for (uint32_t i = 0; i < list->shapes.count; i++) {
        Shape *shape = list->shapes.items[i];
        sfi_drop(shape->outline);
        FREE_ARRAY(allocator, shape->fields);
        sfi_free(allocator, shape, sizeof *shape);
    }
    FREE_ARRAY(allocator, list->shapes);
    FREE_ARRAY(allocator, list->values);
}

sfsm_value sfi_spell_word(uint64_t word, char text[HEX_DIGITS + 1]) {
    text[HEX_DIGITS] = '\0';
    for (int i = HEX_DIGITS; i--; word >>= 4) text[i] = "0123456789abcdef"[word & 15];
    return sfsm_bytes(text, HEX_DIGITS);
}

uint64_t sfi_expect_word(Walk *walk, const Place *at) {
    if (!sfi_expect_type(walk, at, SFSM_TEXT)) return 0;
    if (at->value.length == HEX_DIGITS && strspn(at->value.as.text, "0123456789abcdef") == HEX_DIGITS)
        return strtoull(at->value.as.text, NULL, 16);
    return sfi_stop(walk, SFSM_INVALID, at, "must be %d hexadecimal digits", HEX_DIGITS);
}

void sfi_put_row_fields(Walk *walk, sfsm_record *to, const StateRow *row, MemberSort sort) {
    char digits[HEX_DIGITS + 1];
    const Membership *membership = &row->membership;
    sfi_put(walk, to, "random", sfi_spell_word(row->generator, digits));
    if (sort) sfi_put(walk, to, sort == KEYED_MEMBER ? "key" : "number", sfsm_number((double)membership->number));
    if (membership->tier) sfi_put(walk, to, "update_tier", sfsm_number((double)membership->tier));
}

static sfsm_status replace_placeholder(Copier *copier, sfsm_value host, sfsm_value *out, int depth) {
    const StateRow *row = copier->user;
    if (row && sfi_is_placeholder(host) && host.length < row->shape->fields.count)
        return sfi_copy_with(copier, row->values[host.length], out, depth);
    *out = host;
    return sfsm_keep(copier->allocator, out);
}

sfsm_value sfi_copy_tree(Walk *walk, sfsm_value tree, const StateRow *row) {
    Copier copier = {.allocator = walk->allocator,
                     .opens_hosts = true,
                     .max_depth = SFSM_MAX_NESTING + SAVE_LEVELS,
                     .replace = replace_placeholder,
                     .user = (void *)(uintptr_t)row};
    sfsm_value copy = sfi_nil;
    if (sfi_walking(walk)) sfi_step(walk, sfi_copy_with(&copier, tree, &copy, 0));
    sfi_copier_free(&copier);
    return copy;
}

sfsm_value sfi_row_table(Walk *walk, const StateRow *row, MemberSort sort) {
    sfsm_value table = sfi_copy_tree(walk, sfsm_record_value(row->shape->outline), row);
    sfi_put_row_fields(walk, table.as.record, row, sort);
    return table;
}
