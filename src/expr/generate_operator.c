/* Generates the operators: which types each takes, and what it gives. */
#include "builtins.h"
#include "javascript.h"

static bool acts_as_javascript(const Generator *g, const Operator *spelled) {
    return sfi_is_scenario(g) && (spelled->traits & AS_IN_JAVASCRIPT);
}

/* Two registers in a row, above all that is taken. Gives the first. */
static Operand in_two_registers(Generator *g, Operand a, Operand b) {
    a = sfi_in_next_register(g, g->top, a);
    sfi_in_next_register(g, g->top, b);
    return a;
}

static Operand emit_on_registers(Generator *g, Mark mark, Op op, int type, Operand a, Operand b) {
    a = sfi_in_register(g, a);
    b = sfi_in_register(g, b);
    Instruction *in = sfi_emit_from(g, op == OP_JOIN ? op : OP_COMPARE, a);
    in->b = b.index;
    in->c = op;
    return sfi_emit_result(g, mark, type, a.at);
}

/* ---- Comparisons ---- */

/* Whether this is `time` or `since(...)`, or a sum or difference with one in it. */
static bool is_a_time(Node *node) {
    for (; node->kind == NODE_BINARY; node = sfi_first_child(node)) {
        Op op = (Op)sfi_operators[node->which].op;
        if (op != OP_ADD && op != OP_SUB) return false;
        if (is_a_time(node - 1)) return true;
    }
    const Builtin *builtin = node->kind == NODE_BUILTIN ? &sfi_builtins[node->which] : NULL;
    return node->kind == NODE_TIME || (builtin && (builtin->traits & TAKES_NAME) && builtin->detail == USE_SINCE);
}

/* `a < b` or `a <= b`, where times within TIME_TOLERANCE are equal. It is the other operand that is moved by that much,
 * since it is mostly a constant. */
static Operand order_times(Generator *g, Mark mark, Op op, Operand a, Operand b, bool a_is_time) {
    Operand slack = sfi_constant(SFSM_NUMBER, op == OP_AT_MOST ? TIME_TOLERANCE : -TIME_TOLERANCE, a.at);
    if (a_is_time)
        b = sfi_emit_operator(g, g->top, OP_ADD, b, slack);
    else
        a = sfi_emit_operator(g, g->top, OP_SUB, a, slack);
    return sfi_emit_operator(g, mark, op, a, b);
}

static Operand compare_times(Generator *g, Mark mark, Op op, Operand a, Operand b, bool a_is_time) {
    a = sfi_as_type(g, a, SFSM_NUMBER);
    b = sfi_as_type(g, b, SFSM_NUMBER);
    if (op == OP_LESS || op == OP_AT_MOST) return order_times(g, mark, op, a, b, a_is_time);
    /* Each is read twice. */
    if (a.where == IN_TEMPORARY) a.where = IN_CELL;
    if (b.where == IN_TEMPORARY) b.where = IN_CELL;
    Operand not_above = order_times(g, g->top, OP_AT_MOST, a, b, a_is_time);
    Operand equal = sfi_emit_operator(g, mark, OP_AND, not_above, order_times(g, g->top, OP_AT_MOST, b, a, !a_is_time));
    return op == OP_EQUAL ? equal : sfi_emit_operator(g, mark, OP_NOT, equal, equal);
}

static bool is_number_or_text(int type) { return type == SFSM_NUMBER || type == SFSM_TEXT || type == TYPE_ANY; }

static Operand compare_loosely(Generator *g, Mark mark, Op op, Operand a, Operand b) {
    int which = op == OP_LESS ? JS_LESS : op == OP_AT_MOST ? JS_AT_MOST : JS_EQUAL;
    Operand result = sfi_emit_javascript(g, mark, which, in_two_registers(g, a, b));
    return op == OP_DIFFERS ? sfi_emit_operator(g, mark, OP_NOT, result, result) : result;
}

static Operand compare(Generator *g, Mark mark, const Operator *test, Node *left, Operand a, Node *right, Operand b) {
    Op op = (Op)test->op;
    bool ordering = op == OP_LESS || op == OP_AT_MOST, swaps = test->traits & SWAPS_OPERANDS;
    bool numbers = a.type == SFSM_NUMBER && b.type == SFSM_NUMBER;
    Operand first = swaps ? b : a, second = swaps ? a : b;
    first.at = a.at;
    if (!numbers && acts_as_javascript(g, test)) return compare_loosely(g, mark, op, first, second);

    bool mismatched = a.type != b.type && a.type != TYPE_ANY && b.type != TYPE_ANY;
    if (mismatched && !ordering && (sfi_is_scenario(g) || (a.where == IN_CONSTANT && b.where == IN_CONSTANT)))
        return sfi_constant(SFSM_BOOLEAN, op == OP_DIFFERS, a.at);
    if (mismatched || (ordering && !(is_number_or_text(a.type) && is_number_or_text(b.type))))
        sfi_mistake(g, SFSM_INVALID, b.at, "cannot compare %s with %s", sfi_static_type_name(a.type),
                    sfi_static_type_name(b.type));
    if ((numbers || ordering) && (is_a_time(left) || is_a_time(right)))
        return compare_times(g, mark, op, first, second, is_a_time(swaps ? right : left));
    if (numbers || (a.type == SFSM_BOOLEAN && b.type == SFSM_BOOLEAN))
        return sfi_emit_operator(g, mark, op, first, second);
    return emit_on_registers(g, mark, op, SFSM_BOOLEAN, first, second);
}

/* ---- Arithmetic and joining ---- */

static bool is_attribute(Node *node) { return node->kind == NODE_FIELD && sfi_first_child(node)->kind == NODE_EVENT; }

/* JavaScript's `+`, which joins if either side is text. */
static Operand add_or_join(Generator *g, Mark mark, Node *left, Operand a, Node *right, Operand b) {
    if (a.type == SFSM_TEXT || b.type == SFSM_TEXT)
        return sfi_emit_javascript(g, mark, JS_JOIN, in_two_registers(g, a, b));
    Operand first = in_two_registers(g, a, b);
    sfi_in_next_register(g, g->top, sfi_constant(SFSM_BOOLEAN, is_attribute(left), a.at));
    sfi_in_next_register(g, g->top, sfi_constant(SFSM_BOOLEAN, is_attribute(right), a.at));
    return sfi_emit_javascript(g, mark, JS_PLUS, first);
}

static Operand join(Generator *g, Mark mark, Operand a, Operand b) {
    if (sfi_is_scenario(g)) return sfi_emit_javascript(g, mark, JS_JOIN, in_two_registers(g, a, b));
    Operand wrong = is_number_or_text(a.type) ? b : a;
    if (!is_number_or_text(wrong.type))
        sfi_mistake(g, SFSM_INVALID, wrong.at, "cannot join %s with '..'", sfi_type_name(wrong.type));
    return emit_on_registers(g, mark, OP_JOIN, SFSM_TEXT, a, b);
}

Operand sfi_emit_binary(Generator *g, Mark mark, const Operator *binary, Node *left, Operand a, Node *right,
                        Operand b) {
    Op op = (Op)binary->op;
    if (op == OP_JAVASCRIPT)
        return sfi_emit_javascript(g, mark, binary->name[0] == '&' ? JS_BIT_AND : JS_BIT_OR, in_two_registers(g, a, b));
    if (op == OP_JOIN || (op >= OP_LESS && op <= OP_DIFFERS)) {
        a = sfi_as_value(g, a);
        b = sfi_as_value(g, b);
        return op == OP_JOIN ? join(g, mark, a, b) : compare(g, mark, binary, left, a, right, b);
    }
    if (acts_as_javascript(g, binary) && (a.type != SFSM_NUMBER || b.type != SFSM_NUMBER))
        return add_or_join(g, mark, left, a, right, b);
    a = sfi_as_number(g, a);
    b = sfi_as_number(g, b);
    return sfi_emit_operator(g, mark, op, a, b);
}

/* ---- `not`, `and` and `or` ---- */

/* Whether Lua's rule for what is true can be applied to it now. */
static bool has_known_truth(const Generator *g, Operand operand, bool javascript) {
    if (operand.where != IN_CONSTANT || operand.type > SFSM_TEXT) return false;
    return operand.type == SFSM_BOOLEAN || !(javascript && sfi_is_scenario(g));
}

static bool is_true(Operand constant) {
    return constant.type != SFSM_NIL && (constant.type != SFSM_BOOLEAN || constant.constant.number != 0);
}

Operand sfi_emit_not(Generator *g, Mark mark, Operand operand, bool javascript) {
    if (has_known_truth(g, operand, javascript)) return sfi_constant(SFSM_BOOLEAN, !is_true(operand), operand.at);
    operand = sfi_as_test(g, operand, javascript);
    return sfi_emit_operator(g, mark, OP_NOT, operand, operand);
}

/* `and` and `or` skip their right side with a branch. When that side has no effect and cannot fail, it is quicker to
 * run it always, so this takes the `if` at `branch` back. */
static bool drop_branch(Generator *g, uint32_t branch) {
    if (g->failed) return false;
    for (uint32_t i = branch + 1; i < g->code.count; i++)
        if (g->code.items[i].op > OP_OR && g->code.items[i].op != OP_ACTIVE) return false;
    Instruction *at = &g->code.items[branch];
    memmove(at, at + 1, (--g->code.count - branch) * sizeof *at);
    g->branches--;
    return true;
}

static Operand test_of(Operand number_or_false) {
    return sfi_cell_operand(SFSM_BOOLEAN, number_or_false.test, number_or_false.test_is_uniform, number_or_false.at);
}

static Operand number_or_false(Operand number, Operand test) {
    number.type = TYPE_NUMBER_OR_FALSE;
    number.test = test.index;
    number.test_is_uniform = test.uniform;
    number.at = test.at;
    return number;
}

/* Ends `(test and number) or (test and number)`, so that chains of choices stay numbers. */
static Operand choose_number_or_false(Generator *g, uint32_t branch, Operand a, Operand b) {
    Operand number = sfi_fresh(g, SFSM_NUMBER, a.at), test = sfi_fresh(g, SFSM_BOOLEAN, a.at);
    sfi_emit_move(g, number, b);
    sfi_emit_move(g, test, test_of(b));
    branch = sfi_emit_else(g, branch);
    sfi_emit_move(g, number, a);
    sfi_emit_move(g, test, sfi_constant(SFSM_BOOLEAN, 1, a.at));
    sfi_emit_end_if(g, branch);
    return number_or_false(number, test);
}

/* Opens the branch in which the right side runs. It may change `*a` to a form that is still there afterwards. */
static NO_INLINE uint32_t open_logic(Generator *g, const Operator *logic, Operand *a) {
    bool is_or = logic->op == OP_OR, javascript = acts_as_javascript(g, logic);
    if (a->type == TYPE_NUMBER_OR_FALSE) {
        if (is_or && !javascript) return sfi_emit_if(g, test_of(*a), true);
        *a = sfi_as_value(g, *a);
    }
    /* Not folded, so that `true and 1 or 2` has the types of any other choice. */
    if (a->type == SFSM_BOOLEAN) *a = sfi_in_cell(g, *a);
    if (has_known_truth(g, *a, javascript))
        return sfi_emit_if(g, sfi_constant(SFSM_BOOLEAN, is_true(*a), a->at), is_or);
    return sfi_emit_if(g, sfi_as_test(g, *a, javascript), is_or);
}

static NO_INLINE Operand close_logic(Generator *g, Mark mark, const Operator *logic, uint32_t branch, Operand a,
                                     Operand b) {
    bool is_or = logic->op == OP_OR;
    if (has_known_truth(g, a, acts_as_javascript(g, logic))) {
        if (!drop_branch(g, branch)) sfi_emit_end_if(g, branch);
        return is_true(a) == is_or ? a : b;
    }
    if (a.type == SFSM_BOOLEAN && b.type == SFSM_BOOLEAN && drop_branch(g, branch))
        return sfi_emit_operator(g, mark, (Op)logic->op, a, b);
    if (a.type == SFSM_BOOLEAN && b.type == SFSM_NUMBER && !is_or) {
        if (!drop_branch(g, branch)) sfi_emit_end_if(g, branch);
        return number_or_false(b, a);
    }
    if (a.type == TYPE_NUMBER_OR_FALSE && b.type == TYPE_NUMBER_OR_FALSE)
        return choose_number_or_false(g, branch, a, b);

    if (a.type == TYPE_NUMBER_OR_FALSE) a.type = SFSM_NUMBER; /* it is the result only if it is not false */
    b = sfi_as_value(g, b);
    g->top = mark;
    Operand result = sfi_fresh(g, a.type == b.type ? a.type : TYPE_ANY, a.at);
    sfi_emit_move(g, result, b);
    branch = sfi_emit_else(g, branch);
    sfi_emit_move(g, result, a);
    sfi_emit_end_if(g, branch);
    return result;
}

Operand sfi_generate_logic(Generator *g, Mark mark, const Operator *logic, Operand a, Node *right) {
    uint32_t branch = open_logic(g, logic, &a);
    Operand b = sfi_generate_value(g, right);
    return close_logic(g, mark, logic, branch, a, b);
}
