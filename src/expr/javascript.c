/* JavaScript's operators, functions and methods. As there, arguments that are missing are unset, and extra ones are
 * ignored. */
#include "javascript.h"

#include "../base/number_text.h"
#include "tree.h"

typedef JavaScriptCall Call;

static sfsm_value argument(const Call *call, uint32_t i) { return i < call->count ? call->arguments[i] : sfsm_nil(); }
static double number_at(const Call *call, uint32_t i) { return sfi_js_number(argument(call, i)); }

/* Converts the argument where it is, so that the text lasts for the call. */
static sfsm_value text_at(Call *call, uint32_t i) {
    if (i >= call->count) return sfsm_text("");
    sfsm_value *value = &call->arguments[i];
    if (value->type == SFSM_TEXT) return *value;
    sfi_js_add_text(call, *value);
    sfi_clear(value);
    *value = sfi_js_built_text(call);
    call->text.count = 0;
    if (sfsm_keep(call->allocator, value) == SFSM_OK) return *value;
    sfi_js_fail(call, SFSM_NO_MEMORY, NULL);
    return sfsm_text("");
}

/* ---- Conversions ---- */

static sfsm_value to_boolean(Call *call) { return sfsm_boolean(sfi_js_truth(argument(call, 0))); }
static sfsm_value to_number(Call *call) { return sfsm_number(number_at(call, 0)); }
static sfsm_value to_text(Call *call) { return text_at(call, 0); }
static sfsm_value is_nan(Call *call) { return sfsm_boolean(isnan(number_at(call, 0))); }
static sfsm_value round_up_from_half(Call *call) { return sfsm_number(floor(number_at(call, 0) + 0.5)); }
static sfsm_value truncated(Call *call) { return sfsm_number(trunc(number_at(call, 0)) + 0); }

/* Arithmetic on words is a slip, which JavaScript would show much later as NaN. */
static sfsm_value to_operand(Call *call) {
    sfsm_value value = argument(call, 0);
    if (value.type == SFSM_NUMBER || !isnan(sfi_js_number(value))) return to_number(call);
    return sfi_js_fail(call, SFSM_FAILED,
                       value.type == SFSM_TEXT ? "expected a number, got text" : "expected a number, got a table");
}

static sfsm_value type_of(Call *call) {
    static const char *const names[] = {"undefined", "boolean", "number", "string"};
    int type = argument(call, 0).type;
    return sfsm_text(type <= SFSM_TEXT ? names[type] : "object");
}

static const char *skip_sign(const char *c) { return c + (*c == '-' || *c == '+'); }

static sfsm_value parse_int(Call *call) {
    const char *sign = text_at(call, 0).as.text;
    while (sfi_is_space(*sign)) sign++;
    const char *first = skip_sign(sign);
    double base = number_at(call, 1), number = 0;
    bool is_hex = (base == 0 || base == 16) && first[0] == '0' && (first[1] | 32) == 'x';
    if (is_hex) first += 2;
    if (base == 0) base = is_hex ? 16 : 10;
    const char *c = first;
    for (; base >= 2 && base <= 36 && sfi_digit_value(*c) < base; c++) number = number * base + sfi_digit_value(*c);
    return sfsm_number(c == first ? NAN : *sign == '-' ? 0 - number : number);
}

static const char *skip_digits(const char *c) { return c + strspn(c, "0123456789"); }

static sfsm_value parse_float(Call *call) {
    const char *start = text_at(call, 0).as.text;
    while (sfi_is_space(*start)) start++;
    const char *end = skip_digits(skip_sign(start));
    if (*end == '.') end = skip_digits(end + 1);
    if ((*end | 32) == 'e' && sfi_is_digit(*skip_sign(end + 1))) end = skip_digits(skip_sign(end + 1));
    double number;
    return sfsm_number(sfi_parse_number(start, (size_t)(end - start), &number) ? number : NAN);
}

/* ---- Operators ---- */

static sfsm_value loosely_equal(Call *call) {
    sfsm_value a = argument(call, 0), b = argument(call, 1);
    if (a.type == b.type || sfi_is_table(a) || sfi_is_table(b)) return sfsm_boolean(sfi_equal(a, b));
    if (a.type == SFSM_NIL || b.type == SFSM_NIL) return sfsm_boolean(!sfi_js_truth(a) && !sfi_js_truth(b));
    return sfsm_boolean(sfi_js_number(a) == sfi_js_number(b));
}

static sfsm_value in_order(Call *call, Op op) {
    sfsm_value a = argument(call, 0), b = argument(call, 1);
    bool texts = a.type == SFSM_TEXT && b.type == SFSM_TEXT;
    return sfsm_boolean(
        sfi_operate(op, texts ? sfi_text_order(a, b) : sfi_js_number(a), texts ? 0 : sfi_js_number(b), 0));
}

static sfsm_value less(Call *call) { return in_order(call, OP_LESS); }
static sfsm_value at_most(Call *call) { return in_order(call, OP_AT_MOST); }

static sfsm_value join_all(Call *call) {
    for (uint32_t i = 0; i < call->count; i++) sfi_js_add_text(call, call->arguments[i]);
    return sfi_js_built_text(call);
}

/* A macro's attributes are all text, so one that spells a number is taken for it. */
static sfsm_value plus(Call *call) {
    bool adds = true;
    for (uint32_t i = 0; i < 2; i++) {
        sfsm_value value = argument(call, i);
        bool is_attribute = argument(call, i + 2).as.boolean;
        adds &= value.type < SFSM_TEXT || (is_attribute && value.length && !isnan(sfi_js_number(value)));
    }
    call->count = 2;
    return adds ? sfsm_number(number_at(call, 0) + number_at(call, 1)) : join_all(call);
}

static uint32_t bits_at(const Call *call, uint32_t i) {
    double number = number_at(call, i);
    return isfinite(number) ? (uint32_t)(int64_t)fmod(number, 0x1p32) : 0;
}

static sfsm_value signed_bits(uint32_t bits) { return sfsm_number(bits >> 31 ? bits - 0x1p32 : bits); }
static sfsm_value bit_and(Call *call) { return signed_bits(bits_at(call, 0) & bits_at(call, 1)); }
static sfsm_value bit_or(Call *call) { return signed_bits(bits_at(call, 0) | bits_at(call, 1)); }

/* ---- Fields ---- */

static sfsm_value new_table(Call *call) { return call->made = sfi_js_new_table(call); }

static sfsm_value copy(Call *call) { return call->made = sfi_js_copy(call, argument(call, 0)); }

static sfsm_value get(Call *call) {
    sfsm_value value = argument(call, 0);
    for (uint32_t i = 1; i < call->count; i++) value = sfi_js_get(call, value, call->arguments[i]);
    return value;
}

static sfsm_value set(Call *call) {
    return call->made = sfi_js_with(call, argument(call, 0), call->arguments + 1, call->count - 2);
}

static sfsm_value set_in_place(Call *call) {
    sfsm_value table = argument(call, 0), key = argument(call, 1);
    if (table.type != SFSM_RECORD) return sfi_js_fail(call, SFSM_FAILED, "there is no macro whose attribute this is");
    call->made = sfi_js_with(call, sfi_js_get(call, table, key), call->arguments + 2, call->count - 3);
    sfi_js_put(call, table, key, call->made);
    return table;
}

/* ---- Methods of both lists and text ---- */

static sfsm_value item_at(Call *call, sfsm_value list, uint32_t i) {
    return sfi_index(list, sfsm_number(i + 1), call->machine);
}

/* Copies the items from `from` up to `to` into `into` at `*end`, and moves that on. */
static void copy_items(Call *call, sfsm_value into, uint32_t *end, sfsm_value list, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) sfi_js_put(call, into, sfsm_number((*end)++), item_at(call, list, i));
}

/* The argument as a place from 0 to `length`. A negative one counts from the end. */
static uint32_t place_at(const Call *call, uint32_t i, uint32_t length, uint32_t missing) {
    if (argument(call, i).type == SFSM_NIL) return missing;
    double place = trunc(number_at(call, i));
    if (place < 0) place += length;
    return place > length ? length : place > 0 ? (uint32_t)place : 0;
}

static sfsm_value part_of(Call *call, sfsm_value whole, uint32_t from, uint32_t to) {
    if (whole.type != SFSM_TEXT) {
        copy_items(call, new_table(call), &(uint32_t){0}, whole, from, to);
        return call->made;
    }
    size_t start = sfi_js_byte_at(whole, from);
    if (from < to) sfi_js_add_bytes(call, whole.as.text + start, sfi_js_byte_at(whole, to) - start);
    return sfi_js_built_text(call);
}

static sfsm_value slice(Call *call) {
    uint32_t length = sfi_js_length(argument(call, 0));
    return part_of(call, argument(call, 0), place_at(call, 1, length, 0), place_at(call, 2, length, length));
}

/* The first place from the byte `from` where `part` is, or SIZE_MAX. */
static size_t find_text(sfsm_value text, sfsm_value part, size_t from) {
    const char *found = strstr(text.as.text + from, part.as.text);
    return found ? (size_t)(found - text.as.text) : SIZE_MAX;
}

static sfsm_value index_of(Call *call) {
    sfsm_value whole = argument(call, 0);
    uint32_t length = sfi_js_length(whole), from = place_at(call, 2, length, 0);
    if (whole.type == SFSM_TEXT) {
        size_t at = find_text(whole, text_at(call, 1), sfi_js_byte_at(whole, from));
        return sfsm_number(at == SIZE_MAX ? -1.0 : sfi_js_length(sfsm_bytes(whole.as.text, at)));
    }
    for (uint32_t i = from; i < length; i++)
        if (sfi_equal(item_at(call, whole, i), argument(call, 1))) return sfsm_number(i);
    return sfsm_number(-1);
}

static sfsm_value includes(Call *call) { return sfsm_boolean(index_of(call).as.number >= 0); }

static sfsm_value concat(Call *call) {
    if (argument(call, 0).type == SFSM_TEXT) return join_all(call);
    uint32_t end = 0;
    new_table(call);
    for (const sfsm_value *part = call->arguments; part < call->arguments + call->count; part++) {
        if (sfi_is_table(*part) || part == call->arguments)
            copy_items(call, call->made, &end, *part, 0, sfi_js_length(*part));
        else
            sfi_js_put(call, call->made, sfsm_number(end++), *part);
    }
    return call->made;
}

/* ---- Methods of text ---- */

static sfsm_value substring(Call *call) {
    sfsm_value text = text_at(call, 0);
    uint32_t length = sfi_js_length(text);
    uint32_t a = number_at(call, 1) < 0 ? 0 : place_at(call, 1, length, 0);
    uint32_t b = number_at(call, 2) < 0 ? 0 : place_at(call, 2, length, length);
    return part_of(call, text, a < b ? a : b, a < b ? b : a);
}

static sfsm_value substr(Call *call) {
    sfsm_value text = text_at(call, 0);
    uint32_t length = sfi_js_length(text), from = place_at(call, 1, length, 0);
    return part_of(call, text, from, from + (number_at(call, 2) < 0 ? 0 : place_at(call, 2, length, length)));
}

static sfsm_value char_at(Call *call) {
    sfsm_value text = text_at(call, 0);
    uint32_t at = place_at(call, 1, sfi_js_length(text), 0);
    return part_of(call, text, at, number_at(call, 1) < 0 ? at : at + 1);
}

static sfsm_value trim(Call *call) {
    sfsm_value text = text_at(call, 0);
    const char *start = text.as.text, *end = start + text.length;
    static const char wide_space[] = "\xE3\x80\x80";
    while (start < end && (sfi_is_space(*start) || strncmp(start, wide_space, 3) == 0))
        start += sfi_is_space(*start) ? 1 : 3;
    while (start < end && (sfi_is_space(end[-1]) || (end - start >= 3 && strncmp(end - 3, wide_space, 3) == 0)))
        end -= sfi_is_space(end[-1]) ? 1 : 3;
    sfi_js_add_bytes(call, start, (size_t)(end - start));
    return sfi_js_built_text(call);
}

static sfsm_value replace(Call *call) {
    sfsm_value text = text_at(call, 0), old = text_at(call, 1), replacement = text_at(call, 2);
    size_t at = find_text(text, old, 0);
    if (at == SIZE_MAX || at + old.length > text.length) return text;
    sfi_js_add_bytes(call, text.as.text, at);
    sfi_js_add_text(call, replacement);
    sfi_js_add_bytes(call, text.as.text + at + old.length, text.length - at - old.length);
    return sfi_js_built_text(call);
}

static sfsm_value split(Call *call) {
    sfsm_value text = text_at(call, 0), separator = text_at(call, 1), list = new_table(call);
    bool by_character = call->count > 1 && !separator.length;
    for (size_t start = 0, count = 0; start + by_character <= text.length && call->status == SFSM_OK; count++) {
        size_t end = by_character ? start + sfi_js_byte_at(sfsm_bytes(text.as.text + start, text.length - start), 1)
                     : call->count > 1 ? find_text(text, separator, start)
                                       : SIZE_MAX;
        call->text.count = 0;
        sfi_js_add_bytes(call, text.as.text + start, (end == SIZE_MAX ? text.length : end) - start);
        sfi_js_put(call, list, sfsm_number((double)count), sfi_js_built_text(call));
        if (end == SIZE_MAX) break;
        start = end + separator.length;
    }
    return list;
}

/* ---- Methods of lists ---- */

static sfsm_value join_items(Call *call) {
    sfi_js_add_items(call, argument(call, 0), call->count > 1 ? argument(call, 1) : sfsm_text(","), 0);
    return sfi_js_built_text(call);
}

/* Replaces the list by one that has the arguments from `first_new` in place of the items from `from` up to `to`. Gives
 * a list of those items. */
static sfsm_value replace_items(Call *call, uint32_t from, uint32_t to, uint32_t first_new) {
    sfsm_value old = argument(call, 0);
    if (!sfi_is_table(old) && sfi_js_truth(old)) return sfi_js_fail(call, SFSM_FAILED, "expected a list");
    sfsm_value list = sfi_js_new_table(call);
    uint32_t end = 0;
    copy_items(call, list, &end, old, 0, from);
    for (uint32_t i = first_new; i < call->count; i++) sfi_js_put(call, list, sfsm_number(end++), call->arguments[i]);
    copy_items(call, list, &end, old, to, sfi_js_length(old));
    copy_items(call, new_table(call), &(uint32_t){0}, old, from, to);
    sfsm_release(old);
    call->arguments[0] = list;
    return call->made;
}

static sfsm_value insert_at(Call *call, uint32_t place) {
    replace_items(call, place, place, 1);
    return sfsm_number(sfi_js_length(argument(call, 0)));
}

static sfsm_value remove_at(Call *call, uint32_t place) {
    return item_at(call, replace_items(call, place, place + 1, call->count), 0);
}

static sfsm_value push(Call *call) { return insert_at(call, sfi_js_length(argument(call, 0))); }
static sfsm_value unshift(Call *call) { return insert_at(call, 0); }
static sfsm_value shift(Call *call) { return remove_at(call, 0); }

static sfsm_value pop(Call *call) {
    uint32_t length = sfi_js_length(argument(call, 0));
    return remove_at(call, length ? length - 1 : 0);
}

static sfsm_value splice(Call *call) {
    uint32_t length = sfi_js_length(argument(call, 0)), from = place_at(call, 1, length, length), left = length - from;
    return replace_items(call, from, from + (number_at(call, 2) < 0 ? 0 : place_at(call, 2, left, left)), 3);
}

const JavaScriptFunction sfi_javascript[] = {[JS_OPERAND] = {NULL, JS_FUNCTION, SFSM_NUMBER, to_operand},
                                             [JS_BOOLEAN] = {"Boolean", JS_FUNCTION, SFSM_BOOLEAN, to_boolean},
                                             [JS_NUMBER] = {"Number", JS_FUNCTION, SFSM_NUMBER, to_number},
                                             [JS_TYPEOF] = {"typeof", JS_FUNCTION, SFSM_TEXT, type_of},
                                             [JS_EQUAL] = {NULL, JS_FUNCTION, SFSM_BOOLEAN, loosely_equal},
                                             [JS_LESS] = {NULL, JS_FUNCTION, SFSM_BOOLEAN, less},
                                             [JS_AT_MOST] = {NULL, JS_FUNCTION, SFSM_BOOLEAN, at_most},
                                             [JS_PLUS] = {NULL, JS_FUNCTION, TYPE_ANY, plus},
                                             [JS_JOIN] = {NULL, JS_FUNCTION, SFSM_TEXT, join_all},
                                             [JS_BIT_AND] = {NULL, JS_FUNCTION, SFSM_NUMBER, bit_and},
                                             [JS_BIT_OR] = {NULL, JS_FUNCTION, SFSM_NUMBER, bit_or},
                                             [JS_NEW_TABLE] = {NULL, JS_FUNCTION, TYPE_ANY, new_table},
                                             [JS_COPY] = {NULL, JS_FUNCTION, TYPE_ANY, copy},
                                             [JS_GET] = {NULL, JS_FUNCTION, TYPE_ANY, get},
                                             [JS_SET] = {NULL, JS_FUNCTION, TYPE_ANY, set},
                                             [JS_SET_IN_PLACE] = {NULL, JS_FUNCTION, TYPE_ANY, set_in_place},
                                             {"String", JS_FUNCTION, SFSM_TEXT, to_text},
                                             {"isNaN", JS_FUNCTION, SFSM_BOOLEAN, is_nan},
                                             {"parseInt", JS_FUNCTION, SFSM_NUMBER, parse_int},
                                             {"parseFloat", JS_FUNCTION, SFSM_NUMBER, parse_float},
                                             {"Math.round", JS_FUNCTION, SFSM_NUMBER, round_up_from_half},
                                             {"Math.trunc", JS_FUNCTION, SFSM_NUMBER, truncated},
                                             {"slice", JS_METHOD, TYPE_ANY, slice},
                                             {"indexOf", JS_METHOD, SFSM_NUMBER, index_of},
                                             {"includes", JS_METHOD, SFSM_BOOLEAN, includes},
                                             {"concat", JS_METHOD, TYPE_ANY, concat},
                                             {"substring", JS_METHOD, SFSM_TEXT, substring},
                                             {"substr", JS_METHOD, SFSM_TEXT, substr},
                                             {"charAt", JS_METHOD, SFSM_TEXT, char_at},
                                             {"trim", JS_METHOD, SFSM_TEXT, trim},
                                             {"replace", JS_METHOD, SFSM_TEXT, replace},
                                             {"split", JS_METHOD, TYPE_ANY, split},
                                             {"toString", JS_METHOD, SFSM_TEXT, to_text},
                                             {"join", JS_METHOD, SFSM_TEXT, join_items},
                                             {"push", JS_CHANGING_METHOD, TYPE_ANY, push},
                                             {"pop", JS_CHANGING_METHOD, TYPE_ANY, pop},
                                             {"unshift", JS_CHANGING_METHOD, TYPE_ANY, unshift},
                                             {"shift", JS_CHANGING_METHOD, TYPE_ANY, shift},
                                             {"splice", JS_CHANGING_METHOD, TYPE_ANY, splice},
                                             {NULL, 0, 0, NULL}};
