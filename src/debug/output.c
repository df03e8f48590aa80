#include "output.h"

#include <math.h>

#include "../base/number_text.h"

/* One more than a recording keeps, so that it can tell that there was more. */
enum { SAMPLE_DEPTH = 3, SAMPLE_ITEMS = 25, SAMPLE_TEXT = 4096 };

typedef struct Limits {
    int depth;
    size_t items, text;
} Limits;

static void separate(Output *out) {
    char last = out->bytes.count ? LAST(out->bytes) : '\n';
    if (last != '\n' && last != '{' && last != '[' && last != ':') sfi_json(out, ",");
}

/* Bytes that are not UTF-8 go as they are: the command shows them as escapes. `after` follows it, unless that is 0. */
static void put_text(Output *out, const char *text, size_t length, char after) {
    enum { LONGEST_ESCAPE = 6 };
    out->has_failed |= !RESERVE(NULL, out->bytes, LONGEST_ESCAPE * length + 3);
    if (out->has_failed) return;
    char *to = out->bytes.items + out->bytes.count;
    *to++ = '"';
    for (const char *end = text + length; text < end; text++) {
        unsigned char byte = (unsigned char)*text;
        if (LIKELY(byte >= ' ' && byte != '"' && byte != '\\')) {
            *to++ = *text;
            continue;
        }
        const char escape[] = {'\\', 'u', '0', '0', "0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
        to = (char *)memcpy(to, escape, sizeof escape) + sizeof escape;
    }
    *to++ = '"';
    if (after) *to++ = after;
    out->bytes.count = (uint32_t)(to - out->bytes.items);
}

/* Numbers of everyday sizes go to nine decimals, which is more than the page shows: printf would cost the game more
 * than all the rest of a frame's report. */
static void put_number(Output *out, double number) {
    enum { DECIMALS = 9 };
    char text[NUMBER_TEXT_SIZE], *start = text + sizeof text;
    double size = fabs(number);
    if (!isfinite(number)) {
        sfi_json(out, isnan(number) ? "\"nan\"" : number > 0 ? "1e999" : "-1e999");
    } else if (size >= 1e6 || (size < 1e-3 && size > 0)) {
        sfi_json_bytes(out, text, sfi_format_number(number, EXACT_DIGITS, text));
    } else {
        const uint64_t billionths = (uint64_t)(int64_t)(size * 1e9 + 0.5);
        uint32_t whole = (uint32_t)(billionths / 1000000000), fraction = (uint32_t)(billionths % 1000000000);
        if (fraction) {
            int decimals = DECIMALS;
            for (; fraction % 10 == 0; decimals--) fraction /= 10;
            for (; decimals; decimals--, fraction /= 10) *--start = (char)('0' + fraction % 10);
            *--start = '.';
        }
        do *--start = (char)('0' + whole % 10);
        while (whole /= 10);
        if (number < 0) *--start = '-';
        sfi_json_bytes(out, start, (size_t)(text + sizeof text - start));
    }
}

void sfi_json_key(Output *out, const char *key) {
    separate(out);
    put_text(out, key, strlen(key), ':');
}

void sfi_json_open(Output *out, const char *bracket) {
    separate(out);
    sfi_json(out, bracket);
}

static void put_within(Output *out, sfsm_value value, Limits limits);

static void put_any_key(Output *out, sfsm_value key) {
    char digits[NUMBER_TEXT_SIZE];
    if (key.type == SFSM_NUMBER) key = sfsm_bytes(digits, sfi_format_number(key.as.number, LUA_DIGITS, digits));
    sfi_json_key(out, key.type == SFSM_TEXT ? key.as.text : key.as.boolean ? "true" : "false");
}

static void put_record(Output *out, const sfsm_record *record, Limits limits) {
    sfsm_value key, value;
    size_t count = 0;
    for (size_t cursor = 0; count < limits.items && sfsm_record_next(record, &cursor, &key, &value);) count++;
    bool is_list = count <= sfsm_record_length(record);
    sfi_json(out, is_list ? "[" : "{");
    for (size_t cursor = 0; count-- && sfsm_record_next(record, &cursor, &key, &value);) {
        if (!is_list) put_any_key(out, key);
        put_within(out, value, limits);
    }
    sfi_json(out, is_list ? "]" : "}");
}

static void put_fields(Output *out, const sfsm_field *fields, Limits limits) {
    sfi_json(out, "{");
    for (size_t i = 0; i < limits.items && fields[i].name; i++) {
        sfi_json_key(out, fields[i].name);
        put_within(out, fields[i].value, limits);
    }
    sfi_json(out, "}");
}

static void put_host_value(Output *out, sfsm_value value, Limits limits) {
    sfsm_record *copy = value.as.host->to_record ? sfsm_record_new(NULL) : NULL;
    if (limits.depth > SAMPLE_DEPTH) limits = (Limits){SAMPLE_DEPTH, SAMPLE_ITEMS, SAMPLE_TEXT};
    if (copy && value.as.host->to_record(value, copy) == SFSM_OK)
        put_record(out, copy, limits);
    else
        sfi_json(out, "\"<object>\"");
    sfsm_release(sfsm_record_value(copy));
}

static void put_within(Output *out, sfsm_value value, Limits limits) {
    separate(out);
    if (value.type == SFSM_RECORD && sfsm_record_twin(value.as.record).type != SFSM_NIL)
        value = sfsm_record_twin(value.as.record);
    if (value.type >= SFSM_RECORD && limits.depth-- == 0) value = sfsm_text("<table>");
    switch (value.type) {
    case SFSM_BOOLEAN: sfi_json(out, value.as.boolean ? "true" : "false"); break;
    case SFSM_NUMBER: put_number(out, value.as.number); break;
    case SFSM_TEXT: put_text(out, value.as.text, value.length < limits.text ? value.length : limits.text, 0); break;
    case SFSM_RECORD: put_record(out, value.as.record, limits); break;
    case SFSM_FIELDS: put_fields(out, value.as.fields, limits); break;
    case SFSM_HOST: put_host_value(out, value, limits); break;
    default: sfi_json(out, "null"); break;
    }
}

void sfi_json_value(Output *out, sfsm_value value) {
    put_within(out, value, (Limits){SFSM_MAX_NESTING, SIZE_MAX, SIZE_MAX});
}

void sfi_json_sample(Output *out, sfsm_value value) {
    put_within(out, value, (Limits){SAMPLE_DEPTH, SAMPLE_ITEMS, SAMPLE_TEXT});
}
