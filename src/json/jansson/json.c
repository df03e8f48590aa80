/* Converts between trees of records and Jansson's values. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "stackfsm_json.h"

/* Deeper than any save, in which a level of data may take two. */
enum { MAX_DEPTH = 3 * SFSM_MAX_NESTING };

static void report(sfsm_error *error, sfsm_status status, const char *message) {
    if (!error) return;
    error->status = status;
    snprintf(error->message, sizeof error->message, "%s", message);
}

static void report_no_memory(sfsm_error *error) { report(error, SFSM_NO_MEMORY, "out of memory"); }

/* NULL if JSON has no such value, or memory ran out: Jansson does not tell which. */
static json_t *to_jansson(sfsm_value value, int depth) {
    switch (value.type) {
    case SFSM_BOOLEAN: return json_boolean(value.as.boolean);
    case SFSM_TEXT: return json_stringn(value.as.text, value.length);
    case SFSM_NUMBER:
        if (value.as.number == floor(value.as.number) && fabs(value.as.number) < 0x1p53)
            return json_integer((json_int_t)value.as.number);
        return json_real(value.as.number);
    case SFSM_RECORD: break;
    default: return NULL;
    }
    size_t length = sfsm_record_length(value.as.record);
    json_t *table = depth == MAX_DEPTH ? NULL : length ? json_array() : json_object();
    sfsm_value key, item;
    for (size_t cursor = 0; table && sfsm_record_next(value.as.record, &cursor, &key, &item);) {
        bool failed = true;
        if (cursor <= length)
            failed = json_array_append_new(table, to_jansson(item, depth + 1));
        else if (key.type == SFSM_TEXT && strlen(key.as.text) == key.length)
            failed = json_object_set_new(table, key.as.text, to_jansson(item, depth + 1));
        if (!failed) continue;
        json_decref(table);
        table = NULL;
    }
    return table;
}

char *sfsm_to_json(sfsm_value save, sfsm_error *error) {
    json_t *root = save.type == SFSM_RECORD ? to_jansson(save, 0) : NULL;
    if (!root) {
        report(error, SFSM_INVALID, "the value is not a save, or memory ran out");
        return NULL;
    }
    /* Jansson's own buffer would be from an allocator that the host may have replaced. */
    size_t length = json_dumpb(root, NULL, 0, JSON_COMPACT);
    char *text = length && length <= SFSM_MAX_JSON ? malloc(length + 1) : NULL;
    bool written = text && json_dumpb(root, text, length, JSON_COMPACT) == length;
    json_decref(root);
    if (written) {
        text[length] = '\0';
        report(error, SFSM_OK, "");
        return text;
    }
    free(text);
    if (length > SFSM_MAX_JSON)
        report(error, SFSM_LIMIT, "the JSON is past the limit of 1 GiB");
    else
        report_no_memory(error);
    return NULL;
}

static sfsm_status fill(sfsm_record *record, json_t *table, const sfsm_allocator *allocator);

/* A null leaves the key out. */
static sfsm_status put(sfsm_record *record, sfsm_value key, json_t *json, const sfsm_allocator *allocator) {
    if (json_is_null(json)) return SFSM_OK;
    if (json_is_boolean(json)) return sfsm_record_set(record, key, sfsm_boolean(json_is_true(json)));
    if (json_is_number(json)) return sfsm_record_set(record, key, sfsm_number(json_number_value(json)));
    if (json_is_string(json))
        return sfsm_record_set(record, key, sfsm_bytes(json_string_value(json), json_string_length(json)));
    sfsm_record *inner = sfsm_record_new(allocator);
    sfsm_status status = fill(inner, json, allocator);
    if (status == SFSM_OK) status = sfsm_record_set(record, key, sfsm_record_value(inner));
    sfsm_release(sfsm_record_value(inner));
    return status;
}

/* Jansson's parser limits the depth. */
static sfsm_status fill(sfsm_record *record, json_t *table, const sfsm_allocator *allocator) {
    sfsm_status status = record ? SFSM_OK : SFSM_NO_MEMORY;
    for (size_t i = 0; i < json_array_size(table) && status == SFSM_OK; i++)
        status = put(record, sfsm_number((double)i + 1), json_array_get(table, i), allocator);
    for (void *at = json_object_iter(table); at && status == SFSM_OK; at = json_object_iter_next(table, at))
        status = put(record, sfsm_text(json_object_iter_key(at)), json_object_iter_value(at), allocator);
    return status;
}

static void report_syntax(sfsm_error *error, const json_error_t *fault) {
    if (json_error_code(fault) == json_error_out_of_memory) {
        report_no_memory(error);
    } else if (error) {
        error->status = SFSM_INVALID;
        snprintf(error->message, sizeof error->message, "the save is not JSON: line %d, column %d: %s", fault->line,
                 fault->column, fault->text);
    }
}

sfsm_value sfsm_from_json(const char *text, size_t length, const sfsm_allocator *allocator, sfsm_error *error) {
    if (!text || length > SFSM_MAX_JSON) {
        report(error, text ? SFSM_LIMIT : SFSM_INVALID,
               text ? "the JSON is past the limit of 1 GiB" : "there is no text");
        return sfsm_nil();
    }
    /* Some editors start a file with a byte-order mark. */
    size_t start = length >= 3 && memcmp(text, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    json_error_t fault = {0};
    json_t *root = json_loadb(text + start, length - start,
                              JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL | JSON_ALLOW_NUL, &fault);
    if (!root) {
        report_syntax(error, &fault);
        return sfsm_nil();
    }
    sfsm_record *record = sfsm_record_new(allocator);
    sfsm_status status = fill(record, root, allocator);
    json_decref(root);
    if (status == SFSM_NO_MEMORY)
        report_no_memory(error);
    else
        report(error, status, status == SFSM_OK ? "" : "a text in the save is past the limit of 16777216 bytes");
    if (status == SFSM_OK) return sfsm_record_value(record);
    sfsm_release(sfsm_record_value(record));
    return sfsm_nil();
}
