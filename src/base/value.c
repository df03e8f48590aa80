/* Keeping, releasing, comparing and indexing values. */
#include "value.h"

#include "copy.h"
#include "message.h"
#include "record.h"

const sfsm_value sfi_nil = {0};

char *sfi_text_new(const sfsm_allocator *allocator, size_t length) {
    TextHeader *header = sfi_alloc(allocator, sizeof *header + length + 1);
    if (!header) return NULL;
    *header = (TextHeader){allocator ? *allocator : (sfsm_allocator){0}, 1, (uint32_t)length};
    char *text = (char *)(header + 1);
    text[length] = '\0';
    return text;
}

const char *sfi_text_constant(Arena *arena, const char *text, size_t length) {
    TextHeader *header = sfi_arena_alloc(arena, sizeof *header + length + 1);
    if (!header) return NULL;
    header->length = (uint32_t)length;
    return length ? memcpy(header + 1, text, length) : header + 1;
}

const char *sfi_constant_text_or_box(Arena *arena, sfsm_value value) {
    if (value.type == SFSM_TEXT) return sfi_text_constant(arena, value.as.text, value.length);
    const char *box = sfi_text_constant(arena, (const char *)&value, sizeof value);
    if (box) sfi_text_header(box)->length = BOX_LENGTH;
    return box;
}

/* A host may change its own table at any time, so that is copied. */
static sfsm_status keep_unchanging(const sfsm_allocator *allocator, sfsm_value *value) {
    if (sfi_follow(*value).type != SFSM_HOST) return sfsm_keep(allocator, value);
    Copier copier = {.allocator = allocator, .opens_hosts = true};
    sfsm_status status = sfi_copy_with(&copier, *value, value, 0);
    sfi_copier_free(&copier);
    return status;
}

sfsm_status sfi_set_text_or_box(const sfsm_allocator *allocator, const char **cell, sfsm_value value) {
    if (value.type == SFSM_TEXT && sfi_equal(sfi_unbox(*cell), value)) return SFSM_OK;
    bool is_constant = value.type == SFSM_TEXT && value.storage == TEXT_CONSTANT;
    sfsm_status status = is_constant ? SFSM_OK : keep_unchanging(allocator, &value);
    if (status != SFSM_OK) return status;
    const char *held = value.as.text;
    if (value.type != SFSM_TEXT) {
        char *box = sfi_text_new(allocator, sizeof value);
        if (!box) {
            sfsm_release(value);
            return SFSM_NO_MEMORY;
        }
        sfi_text_header(box)->length = BOX_LENGTH;
        held = memcpy(box, &value, sizeof value);
    }
    sfsm_release(sfi_headed_text(*cell));
    *cell = held;
    return SFSM_OK;
}

static void free_text_or_box(const char *text) {
    TextHeader *header = sfi_text_header(text);
    bool is_box = header->length == BOX_LENGTH;
    if (is_box) sfsm_release(sfi_unbox(text));
    sfi_free(&header->allocator, header, sizeof *header + (is_box ? sizeof(sfsm_value) : header->length) + 1);
}

static sfsm_status keep_text(const sfsm_allocator *allocator, sfsm_value *value) {
    if (value->storage == TEXT_COUNTED) {
        sfi_text_header(value->as.text)->references++;
        return SFSM_OK;
    }
    if (value->length > SFSM_MAX_TEXT) return SFSM_LIMIT;
    char *copy = sfi_text_new(allocator, value->length);
    if (!copy) return SFSM_NO_MEMORY;
    if (value->length) memcpy(copy, value->as.text, value->length);
    value->as.text = copy;
    value->storage = TEXT_COUNTED;
    return SFSM_OK;
}

static sfsm_status keep_fields(const sfsm_allocator *allocator, sfsm_value *value, int depth) {
    if (depth > SFSM_MAX_NESTING) return SFSM_LIMIT;
    sfsm_record *record = sfsm_record_new(allocator);
    if (!record) return SFSM_NO_MEMORY;
    sfsm_status status = SFSM_OK;
    for (const sfsm_field *field = value->as.fields; field->name && status == SFSM_OK; field++) {
        sfsm_value item = field->value;
        bool nested = item.type == SFSM_FIELDS;
        if (nested) status = keep_fields(allocator, &item, depth + 1);
        if (status != SFSM_OK) break;
        status = sfsm_record_set(record, sfsm_text(field->name), item);
        if (nested) sfsm_release(item);
    }
    if (status == SFSM_OK)
        *value = sfsm_record_value(record);
    else
        sfi_record_release(record);
    return status;
}

sfsm_status sfsm_keep(const sfsm_allocator *allocator, sfsm_value *value) {
    sfsm_status status = SFSM_OK;
    switch (value->type) {
    case SFSM_TEXT: status = keep_text(allocator, value); break;
    case SFSM_RECORD: value->as.record->references++; break;
    case SFSM_FIELDS: status = keep_fields(allocator, value, 1); break;
    case SFSM_HOST:
        if (value->as.host->keep && !value->as.host->keep(value)) status = SFSM_NO_MEMORY;
        break;
    default: break;
    }
    if (status != SFSM_OK) *value = sfsm_nil();
    return status;
}

void sfsm_release(sfsm_value value) {
    if (value.type == SFSM_TEXT && value.storage == TEXT_COUNTED) {
        if (--sfi_text_header(value.as.text)->references == 0) free_text_or_box(value.as.text);
    } else if (value.type == SFSM_RECORD) {
        sfi_record_release(value.as.record);
    } else if (value.type == SFSM_HOST && value.as.host->release) {
        value.as.host->release(value);
    }
}

sfsm_value sfi_follow(sfsm_value value) {
    return value.type == SFSM_RECORD && value.as.record->twin.type != SFSM_NIL ? value.as.record->twin : value;
}

const void *sfi_identity(sfsm_value table) {
    table = sfi_follow(table);
    if (table.type == SFSM_RECORD) return table.as.record;
    if (table.type == SFSM_FIELDS) return table.as.fields;
    return table.as.host->identity ? table.as.host->identity(table) : NULL;
}

bool sfi_equal(sfsm_value a, sfsm_value b) {
    a = sfi_follow(a);
    b = sfi_follow(b);
    if (a.type != b.type) return false;
    switch (a.type) {
    case SFSM_NIL: return true;
    case SFSM_BOOLEAN: return a.as.boolean == b.as.boolean;
    case SFSM_NUMBER: return a.as.number == b.as.number;
    case SFSM_TEXT: return a.length == b.length && memcmp(a.as.text, b.as.text, a.length) == 0;
    default: break;
    }
    const void *identity = sfi_identity(a);
    return identity ? identity == sfi_identity(b) : a.as.host == b.as.host && a.length == b.length;
}

const char *sfi_type_name(int type) {
    static const char *const names[] = {"nil", "a boolean", "a number", "text"};
    return type < SFSM_RECORD ? names[type] : "a table";
}

const char *sfi_keep_failure(sfsm_status status) {
    if (status == SFSM_LIMIT) return "a value is past the limit on text (16777216 bytes) or on nesting (200 levels)";
    return status == SFSM_INVALID ? "a table contains itself" : OUT_OF_MEMORY;
}

sfsm_value sfi_index(sfsm_value from, sfsm_value key, sfsm_machine *asker) {
    from = sfi_follow(from);
    if (from.type == SFSM_RECORD) return sfi_record_get(from.as.record, key);
    if (from.type == SFSM_HOST && from.as.host->field) return from.as.host->field(from, key, asker);
    if (from.type == SFSM_FIELDS && key.type == SFSM_TEXT)
        for (const sfsm_field *field = from.as.fields; field->name; field++)
            if (strcmp(field->name, key.as.text) == 0) return field->value;
    return sfsm_nil();
}

sfsm_value sfsm_index(sfsm_value from, sfsm_value key) { return sfi_index(from, key, NULL); }
sfsm_value sfsm_get(sfsm_value from, const char *name) { return sfi_index(from, sfsm_text(name), NULL); }
