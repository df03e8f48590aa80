/* Compares saves, which are trees of records, booleans, texts and finite numbers. */
#ifndef TESTS_TREES_H
#define TESTS_TREES_H

#include "stackfsm.h"

static inline bool same_tree(sfsm_value a, sfsm_value b) {
    if (a.type != b.type) return false;
    if (a.type == SFSM_TEXT) return strcmp(a.as.text, b.as.text) == 0;
    if (a.type != SFSM_RECORD) return a.type == SFSM_NUMBER ? a.as.number == b.as.number : a.as.boolean == b.as.boolean;
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(a.as.record, &cursor, &key, &value);)
        if (!same_tree(value, sfsm_index(b, key))) return false;
    for (size_t cursor = 0; sfsm_record_next(b.as.record, &cursor, &key, &value);)
        if (sfsm_index(a, key).type == SFSM_NIL) return false;
    return true;
}

#endif
