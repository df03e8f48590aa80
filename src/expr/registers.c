#include "registers.h"

#include "../base/number_text.h"
#include "describe.h"
#include "javascript.h"
#include "mistake.h"
#include "tree.h"

bool sfi_fail_at(const Program *program, Env *env, const Instruction *instruction, sfsm_status status,
                 const char *format, ...) {
    sfsm_error error;
    va_list arguments;
    va_start(arguments, format);
    sfi_mistake_at(&error, status, program->source, instruction->at, format, arguments);
    va_end(arguments);
    if (program->field) sfi_error_prepend(&error, "in '%s': ", program->field);
    if (program->file && program->line) sfi_error_prepend(&error, "%.200s:%d: ", program->file, program->line);
    env->hooks->fail(env, &error);
    return false;
}

#define FAIL(...) sfi_fail_at(r->program, r->env, in, SFSM_FAILED, __VA_ARGS__)

static bool kept(Registers *r, const Instruction *in, sfsm_status status) {
    return status == SFSM_OK || sfi_fail_at(r->program, r->env, in, status, "%s", sfi_keep_failure(status));
}

static void take(Registers *r, const Instruction *in, sfsm_value owned) {
    sfi_clear(&r->values[in->to]);
    r->values[in->to] = owned;
}

static NO_INLINE bool keep_result(Registers *r, const Instruction *in, sfsm_value value) {
    if (value.type == SFSM_TEXT && value.storage == TEXT_BORROWED && value.length < SHORT_TEXT) {
        char *text = r->short_texts[in->to];
        memmove(text, value.as.text, value.length);
        text[value.length] = '\0';
        value.as.text = text;
    } else if (!kept(r, in, sfsm_keep(r->env->allocator, &value))) {
        return false;
    }
    take(r, in, value);
    return true;
}

bool sfi_store_result(Registers *r, const Instruction *in, sfsm_value value) {
    if (value.type > SFSM_TEXT || (value.type == SFSM_TEXT && value.storage != TEXT_CONSTANT))
        return keep_result(r, in, value);
    take(r, in, value);
    return true;
}

static bool expect(Registers *r, const Instruction *in, sfsm_value value, int type) {
    return value.type == type || FAIL("expected %s, got %s", sfi_type_name(type), sfi_type_name(value.type));
}

static bool to_number(Registers *r, const Instruction *in, sfsm_value value, double *number) {
    if (value.type == SFSM_TEXT)
        return sfi_parse_number(value.as.text, value.length, number) ||
               FAIL("expected a number, got the text '%.40s'", value.as.text);
    if (!expect(r, in, value, SFSM_NUMBER)) return false;
    *number = value.as.number;
    return true;
}

static bool index_into(Registers *r, const Instruction *in, sfsm_value key) {
    sfsm_value from = r->values[in->a];
    if (!sfi_is_table(from)) {
        if (key.type != SFSM_TEXT) return FAIL("cannot index %s", sfi_type_name(from.type));
        return FAIL("cannot read the field '%.40s' of %s", key.as.text, sfi_type_name(from.type));
    }
    uint32_t failures = r->env->failures;
    sfsm_value value = sfi_index(from, key, r->env->call.machine);
    return r->env->failures == failures && sfi_store_result(r, in, value);
}

static bool join(Registers *r, const Instruction *in) {
    sfsm_value parts[2] = {r->values[in->a], r->values[in->b]};
    char digits[2][NUMBER_TEXT_SIZE], brief[SHORT_TEXT];
    for (int i = 0; i < 2; i++) {
        if (parts[i].type == SFSM_NUMBER)
            parts[i] = sfsm_bytes(digits[i], sfi_format_number(parts[i].as.number, LUA_DIGITS, digits[i]));
        if (parts[i].type != SFSM_TEXT) return FAIL("cannot join %s with '..'", sfi_type_name(parts[i].type));
    }
    size_t length = (size_t)parts[0].length + parts[1].length;
    if (length > SFSM_MAX_TEXT) return kept(r, in, SFSM_LIMIT);
    char *text = length < SHORT_TEXT ? brief : sfi_text_new(r->env->allocator, length);
    if (!text) return kept(r, in, SFSM_NO_MEMORY);
    memcpy(text, parts[0].as.text, parts[0].length);
    memcpy(text + parts[0].length, parts[1].as.text, parts[1].length);
    if (text == brief) return sfi_store_result(r, in, sfsm_bytes(brief, length));
    take(r, in, sfi_headed_text(text));
    return true;
}

double sfi_text_order(sfsm_value a, sfsm_value b) {
    int order = memcmp(a.as.text, b.as.text, a.length < b.length ? a.length : b.length);
    return order ? order : (double)a.length - b.length;
}

static bool compare(Registers *r, const Instruction *in, double *result) {
    sfsm_value a = r->values[in->a], b = r->values[in->b];
    if (in->c == OP_EQUAL || in->c == OP_DIFFERS) {
        *result = sfi_equal(a, b) == (in->c == OP_EQUAL);
    } else if (a.type == SFSM_NUMBER && b.type == SFSM_NUMBER) {
        *result = sfi_operate((Op)in->c, a.as.number, b.as.number, 0);
    } else if (a.type == SFSM_TEXT && b.type == SFSM_TEXT) {
        *result = sfi_operate((Op)in->c, sfi_text_order(a, b), 0, 0);
    } else {
        return FAIL("cannot compare %s with %s", sfi_type_name(a.type), sfi_type_name(b.type));
    }
    return true;
}

static sfsm_value parse_in_base(sfsm_value text, int base) {
    const char *c = text.as.text, *end = c + text.length;
    while (sfi_is_space(*c)) c++;
    bool negative = *c == '-';
    if (*c == '-' || *c == '+') c++;
    const char *first = c;
    double number = 0;
    for (; sfi_digit_value(*c) < base; c++) number = number * base + sfi_digit_value(*c);
    if (c == first) return sfsm_nil();
    while (sfi_is_space(*c)) c++;
    return c == end ? sfsm_number(negative ? 0 - number : number) : sfsm_nil();
}

static bool parse(Registers *r, const Instruction *in) {
    sfsm_value value = r->values[in->a];
    double number;
    if (in->c) {
        double base = r->env->cells[in->b].number;
        if (!(base >= 2 && base <= 36) || base != floor(base)) return FAIL("the base must be from 2 to 36");
        return expect(r, in, value, SFSM_TEXT) && sfi_store_result(r, in, parse_in_base(value, (int)base));
    }
    if (value.type == SFSM_TEXT && sfi_parse_number(value.as.text, value.length, &number)) value = sfsm_number(number);
    return sfi_store_result(r, in, value.type == SFSM_NUMBER ? value : sfsm_nil());
}

static bool call(Registers *r, const Instruction *in) {
    Env *env = r->env;
    uint32_t failures = env->failures;
    sfsm_value result = sfi_call_function(r->program, env, in, r->values);
    return env->failures == failures && sfi_store_result(r, in, env->functions[in->c - 1].gives ? result : sfsm_nil());
}

static NO_INLINE bool call_javascript(Registers *r, const Instruction *in) {
    Env *env = r->env;
    uint32_t failures = env->failures;
    JavaScriptCall call = {env->allocator, env->call.machine, &r->values[in->a], in->b, {0}, sfi_nil, SFSM_OK, NULL};
    sfsm_value result = sfi_javascript[in->c].run(&call);
    bool ok = call.status == SFSM_OK
                  ? env->failures == failures && sfi_store_result(r, in, result)
                  : sfi_fail_at(r->program, env, in, call.status == SFSM_INVALID ? SFSM_FAILED : call.status, "%s",
                                call.problem);
    sfsm_release(call.made);
    FREE_ARRAY(env->allocator, call.text);
    return ok;
}

static bool show(const Registers *r, const Instruction *in) {
    const PartVisitor *visitor = (const void *)in->constant.text;
    const Node *node = &r->program->nodes[in->c];
    visitor->visit(visitor->user, r->program->source + node->at, node->end - node->at, r->values[in->a]);
    return true;
}

static bool request(Registers *r, const Instruction *in) {
    uint32_t failures = r->env->failures;
    sfsm_request_desc desc = {(sfsm_verb)in->b, in->c, in->constant.text, r->values[in->a], NULL, 0};
    r->env->hooks->request(r->env, &desc);
    return r->env->failures == failures;
}

bool sfi_run_on_registers(Registers *r, const Instruction *in) {
    Cell *cells = r->env->cells;
    const sfsm_value *values = r->values;
    switch (in->op) {
    case OP_BOX:
        return sfi_store_result(r, in, in->c == SFSM_NIL ? sfsm_nil() : sfi_cell_value(cells[in->a], (int)in->c));
    case OP_UNBOX:
        if (!expect(r, in, values[in->a], (int)in->c)) return false;
        cells[in->to].number = in->c == SFSM_NUMBER ? values[in->a].as.number : values[in->a].as.boolean;
        return true;
    case OP_CHECK_TEXT: return expect(r, in, values[in->a], SFSM_TEXT);
    case OP_TO_NUMBER: return to_number(r, in, values[in->a], &cells[in->to].number);
    case OP_TRUTH: cells[in->to].number = sfi_truthy(values[in->a]); return true;
    case OP_COPY: return sfi_store_result(r, in, values[in->a]);
    case OP_LOAD_TEXT: return sfi_store_result(r, in, sfi_unbox(cells[in->a].text));
    case OP_STORE_TEXT:
        return (in->c || expect(r, in, values[in->a], SFSM_TEXT)) &&
               kept(r, in, sfi_set_text_cell(r->env->allocator, &cells[in->to], values[in->a]));
    case OP_FIELD: return index_into(r, in, sfi_headed_text(in->constant.text));
    case OP_INDEX: return index_into(r, in, values[in->b]);
    case OP_JOIN: return join(r, in);
    case OP_COMPARE: return compare(r, in, &cells[in->to].number);
    case OP_PARSE: return parse(r, in);
    case OP_CALL: return call(r, in);
    case OP_GIVE: *r->env->result = values[in->a]; return kept(r, in, sfi_keep(r->env->allocator, r->env->result));
    case OP_JAVASCRIPT: return call_javascript(r, in);
    case OP_REQUEST: return request(r, in);
    case OP_SHOW: return show(r, in);
    default:
        if (in->op == OP_WAIT && !(cells[in->a].number >= 0)) return FAIL("'wait' takes 0 or more seconds");
        r->paused_at = in;
        return false;
    }
}
