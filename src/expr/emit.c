#include "emit.h"

#include "../base/number_text.h"

Instruction *sfi_emit(Compiler *c, Op op, uint32_t at) {
    Instruction instruction = {.op = (uint8_t)op, .flags = UNIFORM_A | UNIFORM_B | UNIFORM_C, .at = at};
    if (op >= OP_BOX) {
        if (!c->program.registers) c->program.registers = FIRST_FREE_REGISTER;
        sfi_leave_columns(c, "uses text, or a value whose type is not known");
    }
    if (APPEND(c->lexer.allocator, c->code, instruction)) return &LAST(c->code);
    sfi_lexer_no_memory(&c->lexer);
    return &c->scratch;
}

void sfi_note_use(Compiler *c, UseKind kind, sfsm_id id) {
    if (!APPEND(c->lexer.allocator, c->uses, ((Use){kind, id}))) sfi_lexer_no_memory(&c->lexer);
}

void sfi_leave_columns(Compiler *c, const char *reason) {
    if (!c->program.off_column) c->program.off_column = reason;
}

void sfi_past_limit(Compiler *c, uint32_t at, const char *what, int limit) {
    sfi_error(c->lexer.error, SFSM_LIMIT, "past the limit of %d %s", limit, what);
    sfi_lexer_stop(&c->lexer, at);
}

Operand sfi_constant(int type, double number, uint32_t at) {
    return (Operand){.type = type, .place = {IN_CONSTANT, true, CONSTANT_CELL, {.number = number}}, .at = at};
}

Operand sfi_text_operand(Compiler *c, const char *text, size_t length, uint32_t at) {
    Operand operand = sfi_constant(SFSM_TEXT, 0, at);
    operand.place.constant.text = sfi_text_constant(c->scope->arena, text, length);
    if (operand.place.constant.text) return operand;
    sfi_lexer_no_memory(&c->lexer);
    return sfi_constant(SFSM_NIL, 0, at);
}

static bool is_numeric(int type) { return type == SFSM_NUMBER || type == SFSM_BOOLEAN; }

Operand sfi_fresh(Compiler *c, int type, uint32_t at) {
    uint32_t *top = is_numeric(type) ? &c->top.temporaries : &c->top.registers;
    if (*top < SFSM_MAX_TEMPORARIES)
        ++*top;
    else
        sfi_past_limit(c, at, "locals and intermediate results", SFSM_MAX_TEMPORARIES);
    if (is_numeric(type)) {
        if (c->program.temporaries < *top) c->program.temporaries = (uint16_t)*top;
        return (Operand){
            .type = type, .place = {IN_TEMPORARY, false, c->scope->first_temporary + *top - 1, {0}}, .at = at};
    }
    uint32_t index = FIRST_FREE_REGISTER + *top - 1;
    if (c->program.registers <= index) c->program.registers = (uint16_t)(index + 1);
    return (Operand){.type = type, .place = {IN_REGISTER, false, index, {0}}, .at = at};
}

const char *sfi_operand_type_name(const Operand *operand) {
    if (operand->type == TYPE_MAYBE_NUMBER) return "a number or false";
    return operand->type == TYPE_NOTHING ? "a call that has no result" : sfi_type_name(operand->type);
}

static Operand mistyped(Compiler *c, Operand operand, const char *wanted, int type) {
    sfi_syntax_error(&c->lexer, operand.at, "expected %s, got %s", wanted, sfi_operand_type_name(&operand));
    return sfi_constant(type == SFSM_TEXT ? SFSM_NIL : type, 0, operand.at);
}

static void set_operand(Instruction *in, uint32_t *index, int uniform_flag, Place place) {
    *index = place.index;
    if (!place.uniform) in->flags &= (uint8_t)~uniform_flag;
    if (place.where == IN_CONSTANT) in->constant = place.constant;
}

Instruction *sfi_emit_from(Compiler *c, Op op, Operand a) {
    Instruction *in = sfi_emit(c, op, a.at);
    set_operand(in, &in->a, UNIFORM_A, a.place);
    return in;
}

static Operand convert(Compiler *c, Op op, Operand from, int type) {
    Operand to = sfi_fresh(c, type, from.at);
    Instruction *in = sfi_emit_from(c, op, from);
    in->to = to.place.index;
    if (op == OP_UNBOX) in->c = (uint32_t)type;
    return to;
}

Operand sfi_plain(Compiler *c, Operand operand) {
    if (operand.type == TYPE_NOTHING) return mistyped(c, operand, "a value", SFSM_NIL);
    if (operand.type != TYPE_MAYBE_NUMBER) return operand;
    Operand result = sfi_fresh(c, TYPE_ANY, operand.at);
    uint32_t branch = sfi_emit_if(c, (Operand){.type = SFSM_BOOLEAN, .place = operand.test, .at = operand.at}, false);
    operand.type = SFSM_NUMBER;
    sfi_emit_move(c, result, operand);
    branch = sfi_emit_else(c, branch);
    sfi_emit_move(c, result, sfi_constant(SFSM_BOOLEAN, 0, operand.at));
    sfi_emit_end_if(c, branch);
    return result;
}

Operand sfi_as_number(Compiler *c, Operand operand) {
    if (operand.type == SFSM_NUMBER) return operand;
    if (operand.type == SFSM_TEXT && operand.place.where == IN_CONSTANT) {
        sfsm_value text = sfi_headed_text(operand.place.constant.text);
        double number;
        if (sfi_parse_number(text.as.text, text.length, &number)) return sfi_constant(SFSM_NUMBER, number, operand.at);
    } else if (operand.type == SFSM_TEXT || operand.type == TYPE_ANY) {
        return convert(c, OP_TO_NUMBER, sfi_in_register(c, operand), SFSM_NUMBER);
    }
    return mistyped(c, operand, "a number", SFSM_NUMBER);
}

/* A number or text is always true in Lua, so testing one is a slip. */
Operand sfi_as_test(Compiler *c, Operand operand) {
    if (operand.type == SFSM_BOOLEAN) return operand;
    if (operand.type == TYPE_ANY) return convert(c, OP_TRUTH, operand, SFSM_BOOLEAN);
    return mistyped(c, operand, "a boolean", SFSM_BOOLEAN);
}

Operand sfi_as_type(Compiler *c, Operand operand, int type) {
    if (type == TYPE_ANY) return sfi_plain(c, operand);
    if (operand.type == type) return operand;
    if (operand.type != TYPE_ANY) return mistyped(c, operand, sfi_type_name(type), type);
    if (type != SFSM_TEXT) return convert(c, OP_UNBOX, operand, type);
    sfi_emit_from(c, OP_CHECK_TEXT, operand);
    operand.type = SFSM_TEXT;
    return operand;
}

Operand sfi_in_register(Compiler *c, Operand operand) {
    operand = sfi_plain(c, operand);
    if (operand.place.where == IN_REGISTER) return operand;
    Operand boxed = sfi_fresh(c, TYPE_ANY, operand.at);
    sfi_emit_move(c, boxed, operand);
    boxed.type = operand.type;
    return boxed;
}

Operand sfi_in_cell(Compiler *c, Operand operand) {
    if (operand.place.where != IN_CONSTANT) return operand;
    Operand cell = sfi_fresh(c, operand.type, operand.at);
    Instruction *in = sfi_emit_from(c, OP_MOVE, operand);
    in->to = cell.place.index;
    in->flags |= UNIFORM_RESULT;
    cell.place.uniform = true;
    return cell;
}

/* The last instruction, if it is an operator of ops.h that has just made this temporary, a different value per row. */
static Instruction *maker_of(Compiler *c, Place place) {
    if (place.where != IN_TEMPORARY || place.uniform || !c->code.count) return NULL;
    Instruction *last = &LAST(c->code);
    return last->op < OP_PUT && last->to == place.index ? last : NULL;
}

/* `x + a * b` is the commonest shape in an update, and one pass over the columns serves it. */
static bool fuse_product(Compiler *c, Op op, Place sum, Place product, uint32_t to) {
    Instruction *in = maker_of(c, product);
    if (!in || in->op != OP_MUL || (sum.where == IN_CONSTANT && (in->a == CONSTANT_CELL || in->b == CONSTANT_CELL)))
        return false;
    in->op = op == OP_ADD ? OP_ADD_PRODUCT : OP_SUB_PRODUCT;
    in->to = to;
    set_operand(in, &in->c, UNIFORM_C, sum);
    return true;
}

Operand sfi_emit_operator(Compiler *c, Mark mark, Op op, int type, Operand a, const Operand *b) {
    Place second = b ? b->place : a.place;
    c->top = mark;
    if (a.place.where == IN_CONSTANT && second.where == IN_CONSTANT)
        return sfi_constant(type, sfi_operate(op, a.place.constant.number, second.constant.number, 0), a.at);
    if (op == OP_POWER && second.where == IN_CONSTANT && second.constant.number == 2) {
        op = OP_MUL;
        second = a.place;
    }
    /* Columns have fewer loops to offer if a product's uniform operand is always its second. */
    if (op == OP_MUL && a.place.uniform) {
        Place first = second;
        second = a.place;
        a.place = first;
    }
    Operand result = sfi_fresh(c, type, a.at);
    result.place.uniform = a.place.uniform && second.uniform;
    if ((op == OP_ADD || op == OP_SUB) && fuse_product(c, op, a.place, second, result.place.index)) return result;
    if (op == OP_ADD && fuse_product(c, op, second, a.place, result.place.index)) return result;
    Instruction *in = sfi_emit_from(c, op, a);
    set_operand(in, &in->b, UNIFORM_B, second);
    in->to = result.place.index;
    if (result.place.uniform) in->flags |= UNIFORM_RESULT;
    return result;
}

void sfi_emit_move(Compiler *c, Operand to, Operand from) {
    Instruction *in;
    if (to.place.where == IN_REGISTER) {
        Op op = from.place.where == IN_REGISTER ? OP_COPY : from.type == SFSM_TEXT ? OP_LOAD_TEXT : OP_BOX;
        in = sfi_emit_from(c, op, from);
        in->c = (uint32_t)from.type;
    } else if (to.type == SFSM_TEXT) {
        in = sfi_emit_from(c, OP_STORE_TEXT, sfi_in_register(c, from));
    } else {
        in = c->branches ? NULL : maker_of(c, from.place);
        if (!in) in = sfi_emit_from(c, c->branches ? OP_PUT : OP_MOVE, from);
    }
    in->to = to.place.index;
}

static Instruction *emit_on_test(Compiler *c, Op op, Operand test, bool last_use) {
    Instruction *maker = last_use ? maker_of(c, test.place) : NULL;
    if (maker && maker->op >= OP_LESS && maker->op <= OP_OR) maker->flags |= FEEDS_TEST;
    return sfi_emit_from(c, op, test);
}

uint32_t sfi_emit_if(Compiler *c, Operand test, bool when_false) {
    /* A test whose temporary has been given back is read by nobody else. */
    bool last_use = test.place.index >= c->scope->first_temporary + c->top.temporaries;
    emit_on_test(c, OP_IF, test, last_use)->flags |= when_false ? WHEN_FALSE : 0;
    if (++c->branches > SFSM_MAX_NESTING)
        sfi_past_limit(c, test.at, "nested branches", SFSM_MAX_NESTING);
    else if (c->branches > c->program.depth)
        c->program.depth = (uint16_t)c->branches;
    return c->code.count - 1;
}

static uint32_t close_branch(Compiler *c, Op op, uint32_t opened) {
    sfi_emit(c, op, 0);
    if (!c->lexer.failed) c->code.items[opened].c = c->code.count - 1 - opened;
    return c->code.count - 1;
}

uint32_t sfi_emit_else(Compiler *c, uint32_t opened) { return close_branch(c, OP_ELSE, opened); }

void sfi_emit_end_if(Compiler *c, uint32_t opened) {
    close_branch(c, OP_END_IF, opened);
    c->branches--;
}

void sfi_emit_return(Compiler *c, Operand test) {
    emit_on_test(c, OP_RETURN, test, true);
    Instruction *last = c->code.count > 1 && !c->lexer.failed ? &LAST(c->code) - 1 : NULL;
    if (last && last->op < OP_PUT && (c->kind == SOURCE_STATEMENTS || (last->flags & FEEDS_TEST))) last->flags |= ENDS;
}
