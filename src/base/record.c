#include "record.h"

#include <math.h>

#include "names.h"
#include "value.h"

enum { PAIRS_WITHOUT_INDEX = 8 };

sfsm_record *sfsm_record_new(const sfsm_allocator *allocator) {
    sfsm_record *record = sfi_alloc_zeroed(allocator, sizeof *record);
    if (!record) return NULL;
    if (allocator) record->allocator = *allocator;
    record->references = 1;
    return record;
}

/* Dead records go on a list, so that freeing a deep tree takes no deep recursion. */
static void release_into(sfsm_value value, sfsm_record **dead) {
    if (value.type != SFSM_RECORD) {
        sfsm_release(value);
    } else if (--value.as.record->references == 0) {
        value.as.record->next_dead = *dead;
        *dead = value.as.record;
    }
}

static void drop_index(sfsm_record *record) {
    sfi_free(&record->allocator, record->buckets, record->bucket_count * sizeof *record->buckets);
    record->buckets = NULL;
    record->bucket_count = 0;
}

static void empty(sfsm_record *record, sfsm_record **dead) {
    for (uint32_t i = 0; i < record->list.count; i++) release_into(record->list.items[i], dead);
    for (uint32_t i = 0; i < record->pairs.count; i++) {
        sfsm_release(record->pairs.items[i].key);
        release_into(record->pairs.items[i].value, dead);
    }
    FREE_ARRAY(&record->allocator, record->list);
    FREE_ARRAY(&record->allocator, record->pairs);
    drop_index(record);
    sfi_clear(&record->twin);
}

static void free_records(sfsm_record *dead) {
    while (dead) {
        sfsm_record *record = dead;
        dead = record->next_dead;
        empty(record, &dead);
        sfi_free(&record->allocator, record, sizeof *record);
    }
}

void sfi_record_release(sfsm_record *record) {
    sfsm_record *dead = NULL;
    release_into(sfsm_record_value(record), &dead);
    free_records(dead);
}

/* A record is freed by the allocator that its items came from, so the two must have the same. */
void sfi_record_swap(sfsm_record *a, sfsm_record *b) {
    sfsm_record old_a = *a, old_b = *b;
    *a = old_b;
    *b = old_a;
    a->references = old_a.references;
    b->references = old_b.references;
}

static uint32_t hash_key(sfsm_value key) {
    if (key.type == SFSM_TEXT) return sfi_hash(key.as.text, key.length);
    double number = key.type == SFSM_NUMBER && key.as.number != 0 ? key.as.number : 0;
    return sfi_hash(&number, sizeof number);
}

/* Most keys are text, and most that differ do so in their length or first byte. */
static inline bool is_same_key(const sfsm_value *held, const sfsm_value *key) {
    if (held->type != key->type) return false;
    if (key->type != SFSM_TEXT) return sfi_equal(*held, *key);
    if (held->length != key->length) return false;
    if (held->as.text == key->as.text || !key->length) return true;
    return *held->as.text == *key->as.text && memcmp(held->as.text, key->as.text, key->length) == 0;
}

static uint32_t *bucket_of(const sfsm_record *record, sfsm_value key) {
    for (uint32_t at = hash_key(key);; at++) {
        uint32_t *bucket = &record->buckets[at & (record->bucket_count - 1)];
        if (!*bucket || is_same_key(&record->pairs.items[*bucket - 1].key, &key)) return bucket;
    }
}

static inline Pair *find_pair(const sfsm_record *record, sfsm_value key) {
    if (record->buckets) {
        uint32_t found = *bucket_of(record, key);
        return found ? &record->pairs.items[found - 1] : NULL;
    }
    for (uint32_t i = 0; i < record->pairs.count; i++)
        if (is_same_key(&record->pairs.items[i].key, &key)) return &record->pairs.items[i];
    return NULL;
}

/* The key as a place in the list from 1, if it is at most `last`; else 0. */
static uint32_t list_place(sfsm_value key, uint32_t last) {
    if (key.type != SFSM_NUMBER || !(key.as.number >= 1 && key.as.number <= last)) return 0;
    return key.as.number == floor(key.as.number) ? (uint32_t)key.as.number : 0;
}

sfsm_value sfi_record_get(const sfsm_record *record, sfsm_value key) {
    uint32_t place = list_place(key, record->list.count);
    if (place) return record->list.items[place - 1];
    const Pair *pair = find_pair(record, key);
    return pair ? pair->value : sfsm_nil();
}

/* A removed key stays behind as a pair with a nil value, until this sweeps it out. */
static bool reserve_pairs(sfsm_record *record, uint32_t more) {
    size_t wanted = (size_t)record->pairs.count + more;
    if (!RESERVE(&record->allocator, record->pairs, more)) return false;
    if (wanted <= PAIRS_WITHOUT_INDEX || wanted * 2 <= record->bucket_count) return true;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with a count has items. */
    for (uint32_t i = 0; i < record->pairs.count; i++) wanted -= record->pairs.items[i].value.type == SFSM_NIL;
    size_t count = 32;
    while (count < wanted * 3) count *= 2;
    uint32_t *buckets = count > UINT32_MAX ? NULL : sfi_alloc_zeroed(&record->allocator, count * sizeof *buckets);
    if (!buckets) return false;
    drop_index(record);
    record->buckets = buckets;
    record->bucket_count = (uint32_t)count;
    uint32_t live = 0;
    for (uint32_t i = 0; i < record->pairs.count; i++) {
        Pair pair = record->pairs.items[i];
        if (pair.value.type == SFSM_NIL) {
            sfsm_release(pair.key);
            continue;
        }
        record->pairs.items[live++] = pair;
        *bucket_of(record, pair.key) = live;
    }
    record->pairs.count = live;
    return true;
}

/* Takes over `value`, on success. A literal key stays borrowed. */
static sfsm_status put_pair(sfsm_record *record, sfsm_value key, bool is_literal, sfsm_value value) {
    Pair *pair = find_pair(record, key);
    if (pair) {
        sfsm_release(pair->value);
        pair->value = value;
        return SFSM_OK;
    }
    if (value.type == SFSM_NIL) return SFSM_OK;
    /* A record that is written field by field mostly gets several, which one allocation then holds. */
    if (!reserve_pairs(record, is_literal && !record->pairs.count ? PAIRS_WITHOUT_INDEX : 1)) return SFSM_NO_MEMORY;
    sfsm_status status = is_literal ? SFSM_OK : sfi_keep(&record->allocator, &key);
    if (status != SFSM_OK) return status;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list with room has items. */
    record->pairs.items[record->pairs.count++] = (Pair){key, value};
    if (record->buckets) *bucket_of(record, key) = record->pairs.count;
    return SFSM_OK;
}

/* The pairs that now follow on from the list join it. */
static sfsm_status extend_list(sfsm_record *record, sfsm_value value) {
    uint32_t joining = 0;
    while (record->pairs.count && sfi_record_get(record, sfsm_number(record->list.count + 2.0 + joining)).type)
        joining++;
    if (!RESERVE(&record->allocator, record->list, 1 + joining)) return SFSM_NO_MEMORY;
    record->list.items[record->list.count++] = value;
    while (joining--) {
        Pair *pair = find_pair(record, sfsm_number(record->list.count + 1.0));
        record->list.items[record->list.count++] = pair->value;
        pair->value = sfsm_nil();
    }
    return SFSM_OK;
}

/* The items after a new gap become pairs. */
static sfsm_status cut_list(sfsm_record *record, uint32_t place) {
    if (!reserve_pairs(record, record->list.count - place)) return SFSM_NO_MEMORY;
    for (uint32_t i = place; i < record->list.count; i++)
        put_pair(record, sfsm_number(i + 1.0), false, record->list.items[i]);
    sfsm_release(record->list.items[place - 1]);
    record->list.count = place - 1;
    return SFSM_OK;
}

static inline sfsm_status set(sfsm_record *record, sfsm_value key, bool is_literal, sfsm_value value) {
    bool is_nan = key.type == SFSM_NUMBER && isnan(key.as.number);
    if (!record || record->twin.type != SFSM_NIL || key.type == SFSM_NIL || sfi_is_table(key) || is_nan)
        return SFSM_INVALID;
    sfsm_status status = sfi_keep(&record->allocator, &value);
    if (status != SFSM_OK) return status;
    uint32_t place = list_place(key, record->list.count + (value.type != SFSM_NIL));
    if (!place) {
        status = put_pair(record, key, is_literal, value);
    } else if (place > record->list.count) {
        status = extend_list(record, value);
    } else if (value.type == SFSM_NIL) {
        status = cut_list(record, place);
    } else {
        sfsm_release(record->list.items[place - 1]);
        record->list.items[place - 1] = value;
    }
    if (status != SFSM_OK) sfsm_release(value);
    return status;
}

sfsm_status sfsm_record_set(sfsm_record *record, sfsm_value key, sfsm_value value) {
    return set(record, key, false, value);
}

sfsm_status sfsm_record_append(sfsm_record *record, sfsm_value value) {
    return sfsm_record_set(record, sfsm_number((double)sfsm_record_length(record) + 1), value);
}

size_t sfsm_record_length(const sfsm_record *record) { return record ? record->list.count : 0; }

bool sfsm_record_next(const sfsm_record *record, size_t *cursor, sfsm_value *key, sfsm_value *value) {
    if (!record) return false;
    if (*cursor < record->list.count) {
        *value = record->list.items[(*cursor)++];
        *key = sfsm_number((double)*cursor);
        return true;
    }
    while (*cursor - record->list.count < record->pairs.count) {
        const Pair *pair = &record->pairs.items[(*cursor)++ - record->list.count];
        *key = pair->key;
        *value = pair->value;
        if (value->type != SFSM_NIL) return true;
    }
    return false;
}

sfsm_status sfsm_record_adopt(sfsm_record *record, sfsm_value twin) {
    if (twin.type != SFSM_HOST) return SFSM_INVALID;
    sfsm_status status = sfsm_keep(&record->allocator, &twin);
    if (status != SFSM_OK) return status;
    sfsm_record *dead = NULL;
    empty(record, &dead);
    record->twin = twin;
    free_records(dead);
    return SFSM_OK;
}

sfsm_value sfsm_record_twin(const sfsm_record *record) { return record->twin; }

void sfi_write(Writer *writer, sfsm_record *to, const char *key, sfsm_value value) {
    if (writer->status != SFSM_OK) return;
    writer->status = key ? set(to, sfsm_text(key), true, value) : sfsm_record_append(to, value);
}

void sfi_write_named(Writer *writer, sfsm_record *to, const char *name, sfsm_value value) {
    if (writer->status == SFSM_OK) writer->status = sfsm_record_set(to, sfsm_text(name), value);
}

void sfi_write_literal(Writer *writer, sfsm_record *to, const char *key, const char *literal) {
    if (writer->status == SFSM_OK) writer->status = put_pair(to, sfsm_text(key), true, sfsm_text(literal));
}

sfsm_record *sfi_write_record(Writer *writer, sfsm_record *to, const char *key) {
    if (writer->status != SFSM_OK) return NULL;
    sfsm_record *record = sfsm_record_new(writer->allocator);
    if (!record) writer->status = SFSM_NO_MEMORY;
    if (!record || !to) return record;
    sfi_write(writer, to, key, sfsm_record_value(record));
    sfi_record_release(record);
    return writer->status == SFSM_OK ? record : NULL;
}
