/* What scenarios take from JavaScript when they run: its conversions, and its functions on text, lists and objects.
 *
 * A list or object is a record. JavaScript counts from 0 and records from 1, so the index n is the key n + 1. A record
 * that a variable may hold is never changed: a change makes a copy, so that snapshots can share them. */
#ifndef SFSM_EXPR_JAVASCRIPT_H
#define SFSM_EXPR_JAVASCRIPT_H

#include "registers.h"

/* Each change copies a list, so this keeps a loop that fills one quick. */
enum { MAX_SCRIPT_ITEMS = 10000 };

/* The first of sfi_javascript, which the compiler calls for operators. */
enum {
    JS_OPERAND, /* a number for arithmetic */
    JS_BOOLEAN,
    JS_NUMBER,
    JS_TYPEOF,
    JS_EQUAL,
    JS_LESS,
    JS_AT_MOST,
    JS_PLUS, /* of two values, and for each whether it is a macro's attribute */
    JS_JOIN,
    JS_BIT_AND,
    JS_BIT_OR,
    JS_NEW_TABLE,
    JS_COPY,
    JS_GET,         /* of a value and keys */
    JS_SET,         /* of a value, keys and what to put there; gives the changed copy */
    JS_SET_IN_PLACE /* likewise, but the outermost record itself is changed */
};

typedef enum JavaScriptForm {
    JS_FUNCTION,
    JS_METHOD,         /* its object is its first argument */
    JS_CHANGING_METHOD /* it also replaces that argument, which is then assigned to where it came from */
} JavaScriptForm;

/* One call. After a failure the helpers do nothing, so a function need not check each. */
typedef struct JavaScriptCall {
    const sfsm_allocator *allocator;
    sfsm_machine *machine;
    sfsm_value *arguments;
    uint32_t count;
    ARRAY(char) text; /* for building a result */
    sfsm_value made;  /* a record that was made for the result, which the call owns */
    sfsm_status status;
    const char *problem;
} JavaScriptCall;

typedef struct JavaScriptFunction {
    const char *name; /* NULL if only the compiler calls it */
    uint8_t form;
    uint8_t gives;                           /* a static type */
    sfsm_value (*run)(JavaScriptCall *call); /* gives a borrowed value */
} JavaScriptFunction;

/* Ended by one with no `run`. */
extern const JavaScriptFunction sfi_javascript[];

/* javascript_values.c, for the functions in javascript.c */

sfsm_value sfi_js_fail(JavaScriptCall *call, sfsm_status status, const char *problem);
bool sfi_js_truth(sfsm_value value);
double sfi_js_number(sfsm_value value);
/* Adds to the call's text. */
void sfi_js_add_bytes(JavaScriptCall *call, const char *bytes, size_t length);
void sfi_js_add_text(JavaScriptCall *call, sfsm_value value);
void sfi_js_add_items(JavaScriptCall *call, sfsm_value list, sfsm_value separator, int depth);
sfsm_value sfi_js_built_text(JavaScriptCall *call);
/* In characters or items. */
uint32_t sfi_js_length(sfsm_value value);
/* The first byte of the character with this index, or the text's length. */
size_t sfi_js_byte_at(sfsm_value text, uint32_t index);
sfsm_value sfi_js_get(JavaScriptCall *call, sfsm_value from, sfsm_value key);
/* An empty record, kept; nil on failure. */
sfsm_value sfi_js_new_table(JavaScriptCall *call);
void sfi_js_put(JavaScriptCall *call, sfsm_value table, sfsm_value key, sfsm_value value);
/* A new record with the same items; kept. */
sfsm_value sfi_js_copy(JavaScriptCall *call, sfsm_value table);
/* A kept copy of `table` in which the `count` keys from `path` lead to the value that follows them. */
sfsm_value sfi_js_with(JavaScriptCall *call, sfsm_value table, const sfsm_value *path, uint32_t count);

#endif
