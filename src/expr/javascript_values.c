/* JavaScript's conversions between values, and its way of indexing them. Unlike there, a value that is unset counts as
 * 0 and as empty text, as it does in KAG. */
#include "../base/number_text.h"
#include "../base/record.h"
#include "javascript.h"

sfsm_value sfi_js_fail(JavaScriptCall *call, sfsm_status status, const char *problem) {
    if (call->status == SFSM_OK) {
        call->status = status;
        call->problem = problem ? problem : sfi_keep_failure(status);
    }
    return sfsm_nil();
}

bool sfi_js_truth(sfsm_value value) {
    if (value.type == SFSM_NUMBER) return fabs(value.as.number) > 0;
    return value.type == SFSM_TEXT ? value.length > 0 : sfi_truthy(value);
}

double sfi_js_number(sfsm_value value) {
    if (value.type == SFSM_NUMBER) return value.as.number;
    if (value.type != SFSM_TEXT) return sfi_is_table(value) ? NAN : (double)sfi_truthy(value);
    double number;
    if (sfi_parse_number(value.as.text, value.length, &number)) return number;
    return strspn(value.as.text, " \t\r\n") == value.length ? 0 : NAN;
}

/* ---- Text ---- */

void sfi_js_add_bytes(JavaScriptCall *call, const char *bytes, size_t length) {
    if (call->text.count + length > SFSM_MAX_TEXT) sfi_js_fail(call, SFSM_LIMIT, NULL);
    if (call->status == SFSM_OK && !RESERVE(call->allocator, call->text, length + 1))
        sfi_js_fail(call, SFSM_NO_MEMORY, NULL);
    if (call->status != SFSM_OK) return;
    memcpy(call->text.items + call->text.count, bytes, length);
    call->text.count += (uint32_t)length;
    call->text.items[call->text.count] = '\0';
}

static void add_text(JavaScriptCall *call, sfsm_value value, int depth) {
    char digits[NUMBER_TEXT_SIZE];
    if (value.type == SFSM_BOOLEAN) value = sfsm_text(value.as.boolean ? "true" : "false");
    if (value.type == SFSM_NUMBER)
        value = isnan(value.as.number) ? sfsm_text("NaN")
                                       : sfsm_bytes(digits, sfi_format_number(value.as.number, LUA_DIGITS, digits));
    if (value.type == SFSM_TEXT) sfi_js_add_bytes(call, value.as.text, value.length);
    if (sfi_is_table(value)) sfi_js_add_items(call, value, sfsm_text(","), depth + 1);
}

void sfi_js_add_text(JavaScriptCall *call, sfsm_value value) { add_text(call, value, 0); }

void sfi_js_add_items(JavaScriptCall *call, sfsm_value list, sfsm_value separator, int depth) {
    if (depth > SFSM_MAX_NESTING) sfi_js_fail(call, SFSM_LIMIT, NULL);
    for (uint32_t i = 0, count = sfi_js_length(list); i < count && call->status == SFSM_OK; i++) {
        if (i) add_text(call, separator, depth);
        add_text(call, sfi_index(list, sfsm_number(i + 1), NULL), depth);
    }
}

sfsm_value sfi_js_built_text(JavaScriptCall *call) {
    return call->text.count ? sfsm_bytes(call->text.items, call->text.count) : sfsm_text("");
}

static bool starts_character(char byte) { return ((unsigned char)byte & 0xC0) != 0x80; }

size_t sfi_js_byte_at(sfsm_value text, uint32_t index) {
    size_t at = 0;
    while (at < text.length && (!starts_character(text.as.text[at]) || index--)) at++;
    return at;
}

/* ---- Lists and objects ---- */

static bool is_index(double number) { return number >= 0 && number < MAX_SCRIPT_ITEMS && number == floor(number); }

uint32_t sfi_js_length(sfsm_value value) {
    uint32_t length = 0;
    value = sfi_follow(value);
    if (value.type == SFSM_TEXT) {
        for (uint32_t i = 0; i < value.length; i++) length += starts_character(value.as.text[i]);
    } else if (value.type == SFSM_RECORD) {
        const sfsm_record *record = value.as.record;
        length = record->list.count;
        /* Items that come after a gap are among the pairs. */
        for (uint32_t i = 0; i < record->pairs.count; i++) {
            sfsm_value key = record->pairs.items[i].key;
            if (key.type == SFSM_NUMBER && is_index(key.as.number - 1) && key.as.number > length)
                length = (uint32_t)key.as.number;
        }
    } else if (value.type == SFSM_HOST) {
        while (length < MAX_SCRIPT_ITEMS && sfi_index(value, sfsm_number(length + 1), NULL).type != SFSM_NIL) length++;
    }
    return length;
}

/* The record's key for one of JavaScript's, for which 2 and "2" are the same. `digits` holds it if it is made text. */
static sfsm_value record_key(sfsm_value key, char digits[NUMBER_TEXT_SIZE]) {
    if (key.type == SFSM_NUMBER && is_index(key.as.number)) return sfsm_number(key.as.number + 1);
    if (key.type == SFSM_NUMBER) return sfsm_bytes(digits, sfi_format_number(key.as.number, LUA_DIGITS, digits));
    if (key.type != SFSM_TEXT)
        return sfsm_text(key.type != SFSM_BOOLEAN ? "undefined" : key.as.boolean ? "true" : "false");
    bool spells_index = key.length && strspn(key.as.text, "0123456789") == key.length &&
                        (key.as.text[0] != '0' || key.length == 1) && is_index(sfi_js_number(key));
    return spells_index ? sfsm_number(sfi_js_number(key) + 1) : key;
}

sfsm_value sfi_js_get(JavaScriptCall *call, sfsm_value from, sfsm_value key) {
    char digits[NUMBER_TEXT_SIZE];
    from = sfi_follow(from);
    /* What one of the host's functions gave is indexed as the host does it. */
    if (from.type != SFSM_HOST) key = record_key(key, digits);
    sfsm_value found = sfi_index(from, key, call->machine);
    if (found.type != SFSM_NIL || (from.type < SFSM_TEXT && from.type != SFSM_NIL)) return found;
    if (sfi_equal(key, sfsm_text("length"))) return sfsm_number(sfi_js_length(from));
    if (from.type != SFSM_TEXT || key.type != SFSM_NUMBER) return found;
    char character[8] = "";
    size_t start = sfi_js_byte_at(from, (uint32_t)key.as.number - 1);
    size_t length = sfi_js_byte_at(from, (uint32_t)key.as.number) - start;
    if (!length || length >= sizeof character) return found;
    memcpy(character, from.as.text + start, length); /* `from` may be the text that is being built */
    call->text.count = 0;
    sfi_js_add_bytes(call, character, length);
    return sfi_js_built_text(call);
}

sfsm_value sfi_js_new_table(JavaScriptCall *call) {
    sfsm_record *record = call->status == SFSM_OK ? sfsm_record_new(call->allocator) : NULL;
    return record ? sfsm_record_value(record) : sfi_js_fail(call, SFSM_NO_MEMORY, NULL);
}

static void set(JavaScriptCall *call, sfsm_value table, sfsm_value key, sfsm_value value) {
    sfsm_status status = call->status == SFSM_OK ? sfsm_record_set(table.as.record, key, value) : SFSM_OK;
    if (status != SFSM_OK) sfi_js_fail(call, status, NULL);
}

void sfi_js_put(JavaScriptCall *call, sfsm_value table, sfsm_value key, sfsm_value value) {
    char digits[NUMBER_TEXT_SIZE];
    set(call, table, record_key(key, digits), value);
    if (call->status == SFSM_OK && table.as.record->list.count + table.as.record->pairs.count > MAX_SCRIPT_ITEMS)
        sfi_js_fail(call, SFSM_LIMIT, "past the limit of 10000 items in a list or object");
}

sfsm_value sfi_js_copy(JavaScriptCall *call, sfsm_value table) {
    sfsm_value copy = sfi_js_new_table(call), key, value;
    for (size_t cursor = 0; table.type == SFSM_RECORD && sfsm_record_next(table.as.record, &cursor, &key, &value);)
        set(call, copy, key, value);
    return copy;
}

sfsm_value sfi_js_with(JavaScriptCall *call, sfsm_value table, const sfsm_value *path, uint32_t count) {
    if (!count) {
        sfsm_value value = *path;
        sfsm_status status = sfi_keep(call->allocator, &value);
        return status == SFSM_OK ? value : sfi_js_fail(call, status, NULL);
    }
    /* A variable that nothing has set may be 0, false or empty text. */
    if (table.type != SFSM_RECORD && sfi_js_truth(table))
        return sfi_js_fail(call, SFSM_FAILED, "only a list or object can be given a field");
    sfsm_value copy = sfi_js_copy(call, table);
    sfsm_value value = sfi_js_with(call, sfi_js_get(call, table, *path), path + 1, count - 1);
    sfi_js_put(call, copy, *path, value);
    sfsm_release(value);
    return copy;
}
