/* Emits instructions, takes temporaries and registers for their results, and converts operands between types. */
#include "../base/number_text.h"
#include "generator.h"
#include "javascript.h"
#include "mistake.h"

void sfi_mistake(Generator *g, sfsm_status status, uint32_t at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (!g->failed) sfi_mistake_at(g->error, status, g->program->source, at, format, arguments);
    va_end(arguments);
    g->failed = true;
}

void sfi_generator_no_memory(Generator *g) {
    if (!g->failed) sfi_no_memory(g->error);
    g->failed = true;
}

void sfi_leave_columns(Generator *g, const char *reason) {
    if (!g->program->off_column) g->program->off_column = reason;
}

/* ---- Operands ---- */

Operand sfi_fresh(Generator *g, int type, uint32_t at) {
    bool in_cell = type == SFSM_NUMBER || type == SFSM_BOOLEAN;
    uint32_t *taken = in_cell ? &g->top.temporaries : &g->top.registers;
    if (*taken < SFSM_MAX_TEMPORARIES)
        ++*taken;
    else
        sfi_mistake(g, SFSM_LIMIT, at, TOO_MANY_TEMPORARIES, SFSM_MAX_TEMPORARIES);
    uint16_t *most = in_cell ? &g->program->temporaries : &g->program->registers;
    uint32_t needed = *taken + (in_cell ? 0 : FIRST_FREE_REGISTER);
    if (*most < needed) *most = (uint16_t)needed;
    return (Operand){.type = (uint8_t)type,
                     .where = in_cell ? IN_TEMPORARY : IN_REGISTER,
                     .index = (in_cell ? g->scope->first_temporary : 0) + needed - 1,
                     .at = at};
}

const char *sfi_static_type_name(int type) {
    if (type == TYPE_NUMBER_OR_FALSE) return "a number or false";
    return type == TYPE_NOTHING ? "a call that has no result" : type == TYPE_ANY ? "a value" : sfi_type_name(type);
}

/* ---- Conversions ---- */

/* Reports it, and gives a stand-in so that generating can go on to the end. */
static Operand mistyped(Generator *g, Operand operand, int wanted) {
    sfi_mistake(g, SFSM_INVALID, operand.at, "expected %s, got %s", sfi_static_type_name(wanted),
                sfi_static_type_name(operand.type));
    return sfi_constant(wanted >= SFSM_TEXT ? SFSM_NIL : wanted, 0, operand.at);
}

static Operand convert(Generator *g, Op op, Operand from, int type) {
    sfi_emit_from(g, op, from)->c = (uint32_t)type;
    return sfi_emit_result(g, g->top, type, from.at);
}

static Operand convert_as_javascript(Generator *g, int which, Operand from) {
    Mark mark = g->top;
    return sfi_emit_javascript(g, mark, which, sfi_in_next_register(g, mark, from));
}

Operand sfi_as_value(Generator *g, Operand operand) {
    if (operand.type == TYPE_NOTHING) return mistyped(g, operand, TYPE_ANY);
    if (operand.type != TYPE_NUMBER_OR_FALSE) return operand;
    Operand result = sfi_fresh(g, TYPE_ANY, operand.at);
    uint32_t branch =
        sfi_emit_if(g, sfi_cell_operand(SFSM_BOOLEAN, operand.test, operand.test_is_uniform, operand.at), false);
    operand.type = SFSM_NUMBER;
    sfi_emit_move(g, result, operand);
    branch = sfi_emit_else(g, branch);
    sfi_emit_move(g, result, sfi_constant(SFSM_BOOLEAN, 0, operand.at));
    sfi_emit_end_if(g, branch);
    return result;
}

Operand sfi_as_number(Generator *g, Operand operand) {
    if (operand.type == SFSM_NUMBER) return operand;
    if (operand.type == SFSM_TEXT && operand.where == IN_CONSTANT) {
        sfsm_value text = sfi_headed_text(operand.constant.text);
        double number;
        if (sfi_parse_number(text.as.text, text.length, &number)) return sfi_constant(SFSM_NUMBER, number, operand.at);
    } else if (sfi_is_scenario(g)) {
        return convert_as_javascript(g, JS_OPERAND, operand);
    } else if (operand.type == SFSM_TEXT || operand.type == TYPE_ANY) {
        return convert(g, OP_TO_NUMBER, sfi_in_register(g, operand), SFSM_NUMBER);
    }
    return mistyped(g, operand, SFSM_NUMBER);
}

/* A number or text is always true in Lua, so testing one is a slip, unless it may be JavaScript. */
Operand sfi_as_test(Generator *g, Operand operand, bool javascript) {
    if (operand.type == SFSM_BOOLEAN) return operand;
    if (sfi_is_scenario(g) && (javascript || operand.type != TYPE_ANY))
        return convert_as_javascript(g, JS_BOOLEAN, operand);
    if (operand.type == TYPE_ANY) return convert(g, OP_TRUTH, operand, SFSM_BOOLEAN);
    return mistyped(g, operand, SFSM_BOOLEAN);
}

Operand sfi_as_type(Generator *g, Operand operand, int type) {
    if (type == TYPE_ANY) return sfi_as_value(g, operand);
    if (operand.type == type) return operand;
    if (operand.type != TYPE_ANY) return mistyped(g, operand, type);
    if (type != SFSM_TEXT) return convert(g, OP_UNBOX, operand, type);
    sfi_emit_from(g, OP_CHECK_TEXT, operand);
    operand.type = SFSM_TEXT;
    return operand;
}

Operand sfi_in_next_register(Generator *g, Mark mark, Operand operand) {
    operand = sfi_as_value(g, operand);
    g->top = mark;
    Operand next = sfi_fresh(g, TYPE_ANY, operand.at);
    if (operand.where != IN_REGISTER || operand.index != next.index) sfi_emit_move(g, next, operand);
    next.type = operand.type;
    return next;
}

Operand sfi_in_register(Generator *g, Operand operand) {
    operand = sfi_as_value(g, operand);
    return operand.where == IN_REGISTER ? operand : sfi_in_next_register(g, g->top, operand);
}

Operand sfi_in_cell(Generator *g, Operand operand) {
    if (operand.where != IN_CONSTANT) return operand;
    sfi_emit_from(g, OP_MOVE, operand)->flags |= UNIFORM_RESULT;
    Operand cell = sfi_emit_result(g, g->top, operand.type, operand.at);
    cell.uniform = true;
    return cell;
}

/* ---- Instructions ---- */

Instruction *sfi_emit(Generator *g, Op op, uint32_t at) {
    if (op >= OP_BOX) {
        if (!g->program->registers) g->program->registers = FIRST_FREE_REGISTER;
        sfi_leave_columns(g, "uses text, or a value whose type is not known");
    }
    if (!RESERVE(g->allocator, g->code, 1)) return sfi_generator_no_memory(g), &g->scratch;
    Instruction *in = &g->code.items[g->code.count++];
    *in = (Instruction){.op = (uint8_t)op, .flags = UNIFORM_A | UNIFORM_B | UNIFORM_C, .at = at};
    return in;
}

static ALWAYS_INLINE void set_operand(Instruction *in, uint32_t *field, int uniform_flag, Operand operand) {
    *field = operand.index;
    if (!operand.uniform) in->flags &= (uint8_t)~uniform_flag;
    if (operand.where == IN_CONSTANT) in->constant = operand.constant;
}

Instruction *sfi_emit_from(Generator *g, Op op, Operand a) {
    Instruction *in = sfi_emit(g, op, a.at);
    set_operand(in, &in->a, UNIFORM_A, a);
    return in;
}

Operand sfi_emit_result(Generator *g, Mark mark, int type, uint32_t at) {
    g->top = mark;
    Operand result = sfi_fresh(g, type, at);
    if (!g->failed) LAST(g->code).to = result.index;
    return result;
}

/* The last instruction, if it is an operator of ops.h that has just made this temporary, a different value per row. */
static ALWAYS_INLINE Instruction *maker_of(Generator *g, Operand operand) {
    if (operand.where != IN_TEMPORARY || operand.uniform || !g->code.count) return NULL;
    Instruction *last = &LAST(g->code);
    return last->op < OP_PUT && last->to == operand.index ? last : NULL;
}

/* `x + a * b` is the commonest shape in an update, so the product's instruction is made to do the sum as well. */
static ALWAYS_INLINE bool merge_into_product(Generator *g, Op op, Operand sum, Operand product, uint32_t to) {
    Instruction *in = maker_of(g, product);
    if (!in || in->op != OP_MUL) return false;
    if (sum.where == IN_CONSTANT && (in->a == CONSTANT_CELL || in->b == CONSTANT_CELL)) return false; /* one each */
    in->op = op == OP_ADD ? OP_ADD_PRODUCT : OP_SUB_PRODUCT;
    in->to = to;
    set_operand(in, &in->c, UNIFORM_C, sum);
    return true;
}

static bool is_test(int op) { return op >= OP_LESS && op <= OP_OR; }

Operand sfi_emit_operator(Generator *g, Mark mark, Op op, Operand a, Operand b) {
    int type = is_test(op) ? SFSM_BOOLEAN : SFSM_NUMBER;
    uint32_t at = a.at;
    g->top = mark;
    if (a.where == IN_CONSTANT && b.where == IN_CONSTANT)
        return sfi_constant(type, sfi_operate(op, a.constant.number, b.constant.number, 0), at);
    if (op == OP_POWER && b.where == IN_CONSTANT && b.constant.number == 2) {
        op = OP_MUL;
        b = a;
    }
    /* Columns have fewer loops to offer if a product's uniform operand is always its second. */
    if (op == OP_MUL && a.uniform) {
        Operand first = b;
        b = a;
        a = first;
    }
    Operand result = sfi_fresh(g, type, at);
    result.uniform = a.uniform && b.uniform;
    if ((op == OP_ADD || op == OP_SUB) && merge_into_product(g, op, a, b, result.index)) return result;
    if (op == OP_ADD && merge_into_product(g, op, b, a, result.index)) return result;
    Instruction *in = sfi_emit_from(g, op, a);
    set_operand(in, &in->b, UNIFORM_B, b);
    in->to = result.index;
    if (result.uniform) in->flags |= UNIFORM_RESULT;
    return result;
}

Operand sfi_emit_javascript(Generator *g, Mark mark, int which, Operand first) {
    Instruction *in = sfi_emit_from(g, OP_JAVASCRIPT, first);
    in->b = FIRST_FREE_REGISTER + g->top.registers - first.index;
    in->c = (uint32_t)which;
    return sfi_as_type(g, sfi_emit_result(g, mark, TYPE_ANY, first.at), sfi_javascript[which].gives);
}

Operand sfi_emit_active(Generator *g, sfsm_id state, uint32_t at) {
    Instruction *in = sfi_emit(g, OP_ACTIVE, at);
    in->c = state;
    in->flags |= UNIFORM_RESULT;
    Operand result = sfi_emit_result(g, g->top, SFSM_BOOLEAN, at);
    result.uniform = true;
    return result;
}

void sfi_emit_move(Generator *g, Operand to, Operand from) {
    Instruction *in;
    if (to.where == IN_REGISTER) {
        bool is_text_cell = from.type == SFSM_TEXT || from.type == TYPE_ANY;
        in = sfi_emit_from(g, from.where == IN_REGISTER ? OP_COPY : is_text_cell ? OP_LOAD_TEXT : OP_BOX, from);
        in->c = from.type;
    } else if (to.type == SFSM_TEXT || to.type == TYPE_ANY) {
        in = sfi_emit_from(g, OP_STORE_TEXT, sfi_in_register(g, from));
        in->c = to.type == TYPE_ANY;
    } else {
        in = g->branches ? NULL : maker_of(g, from);
        if (!in) in = sfi_emit_from(g, g->branches ? OP_PUT : OP_MOVE, from);
    }
    in->to = to.index;
}

/* ---- Branches ---- */

static Instruction *emit_on_test(Generator *g, Op op, Operand test, bool last_use) {
    Instruction *maker = last_use ? maker_of(g, test) : NULL;
    if (maker && is_test(maker->op)) maker->flags |= FEEDS_TEST;
    return sfi_emit_from(g, op, test);
}

uint32_t sfi_emit_if(Generator *g, Operand test, bool when_false) {
    /* A test whose temporary has been freed is read by nobody else. */
    bool last_use = test.index >= g->scope->first_temporary + g->top.temporaries;
    emit_on_test(g, OP_IF, test, last_use)->flags |= when_false ? WHEN_FALSE : 0;
    if (++g->branches > SFSM_MAX_NESTING)
        sfi_mistake(g, SFSM_LIMIT, test.at, "past the limit of %d nested branches", SFSM_MAX_NESTING);
    else if (g->branches > g->program->depth)
        g->program->depth = (uint16_t)g->branches;
    return g->code.count - 1;
}

static uint32_t close_branch(Generator *g, Op op, uint32_t opened) {
    sfi_emit(g, op, 0);
    if (!g->failed) g->code.items[opened].c = g->code.count - 1 - opened;
    return g->code.count - 1;
}

uint32_t sfi_emit_else(Generator *g, uint32_t opened) { return close_branch(g, OP_ELSE, opened); }

void sfi_emit_end_if(Generator *g, uint32_t opened) {
    close_branch(g, OP_END_IF, opened);
    g->branches--;
}

void sfi_emit_return(Generator *g, Operand test, bool is_condition) {
    emit_on_test(g, OP_RETURN, test, true);
    Instruction *last = g->code.count > 1 && !g->failed ? &LAST(g->code) - 1 : NULL;
    if (last && last->op < OP_PUT && (!is_condition || (last->flags & FEEDS_TEST))) last->flags |= ENDS;
}
