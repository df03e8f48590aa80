/* Generates expressions: names, fields, calls and assignments.
 *
 * The functions that call sfi_generate_value are kept small, and out of it, since each level of a string's nesting has
 * one of them on the C stack. */
#include "builtins.h"
#include "javascript.h"

/* ---- Names ---- */

static Operand variable_cell(const Generator *g, sfsm_id id, uint32_t at) {
    const Variable *variable = &g->scope->variables[id - 1];
    return sfi_cell_operand(variable->any ? TYPE_ANY : variable->type, variable->cell, variable->shared, at);
}

static Operand copy_of(Generator *g, Operand operand) {
    Operand copy = sfi_fresh(g, operand.type, operand.at);
    sfi_emit_move(g, copy, operand);
    return copy;
}

/* Whether it is a state's own variable and this string is outside that state, so its cell may be another state's now.
 */
static bool is_out_of_reach(const Generator *g, sfsm_id id) {
    sfsm_id owner = g->scope->variables[id - 1].state;
    return owner && !(g->scope->is_within && g->scope->is_within(g->scope, owner));
}

/* Such a variable has its default while its state is not active. */
static Operand read_from_outside(Generator *g, const Variable *variable, Operand cell) {
    Operand result = sfi_fresh(g, cell.type, cell.at), initial = sfi_constant(cell.type, 0, cell.at);
    initial.constant = variable->initial;
    Mark mark = g->top;
    Operand active = sfi_emit_active(g, variable->state, cell.at);
    g->top = mark;
    uint32_t branch = sfi_emit_if(g, active, false);
    sfi_emit_move(g, result, cell);
    branch = sfi_emit_else(g, branch);
    sfi_emit_move(g, result, initial);
    sfi_emit_end_if(g, branch);
    return result;
}

Operand sfi_read_variable(Generator *g, sfsm_id id, uint32_t at) {
    Operand cell = variable_cell(g, id, at);
    if (is_out_of_reach(g, id)) return read_from_outside(g, &g->scope->variables[id - 1], cell);
    return g->program->changes_midway || cell.type == TYPE_ANY ? copy_of(g, cell) : cell;
}

static NO_INLINE Operand read_leaf(Generator *g, const Node *node) {
    Operand value = sfi_constant(SFSM_NUMBER, 0, node->at);
    switch (node->kind) {
    case NODE_CONSTANT:
        value.type = node->type;
        value.constant = node->constant;
        return value;
    case NODE_VARIABLE: return sfi_read_variable(g, node->id, node->at);
    case NODE_LOCAL:
        value = g->locals[node->id];
        value.at = node->at;
        return g->program->changes_midway && sfi_is_scenario(g) ? copy_of(g, value) : value;
    case NODE_DT: return sfi_cell_operand(SFSM_NUMBER, DT_CELL, true, node->at);
    case NODE_TIME:
        return g->scope->time_cell ? sfi_cell_operand(SFSM_NUMBER, g->scope->time_cell, false, node->at) : value;
    default:
        sfi_leave_columns(g, node->kind == NODE_EVENT ? "reads 'event'" : "reads 'data'");
        return (Operand){.type = TYPE_ANY,
                         .where = IN_REGISTER,
                         .index = node->kind == NODE_EVENT ? EVENT_REGISTER : DATA_REGISTER,
                         .at = node->at};
    }
}

/* ---- Calls ---- */

static NO_INLINE int place_argument(Generator *g, Mark mark, const Operand *value, int type) {
    return sfi_in_next_register(g, mark, sfi_as_type(g, *value, type)).type;
}

/* Puts the value in the next register, where a call's arguments go, and gives its type. */
static int generate_argument(Generator *g, Node *node, int type) {
    Mark mark = g->top;
    Operand value = sfi_generate_value(g, node);
    return place_argument(g, mark, &value, type);
}

static void generate_arguments(Generator *g, Node *first) {
    for (Node *node = first; node; node = sfi_next_sibling(node)) generate_argument(g, node, TYPE_ANY);
}

/* The register that will be taken first after `mark`. */
static Operand register_at(Mark mark, uint32_t at) {
    return (Operand){.type = TYPE_ANY, .where = IN_REGISTER, .index = FIRST_FREE_REGISTER + mark.registers, .at = at};
}

static bool has_right_count(Generator *g, Node *call, const char *name, uint32_t least, uint32_t most) {
    uint32_t count = sfi_child_count(call);
    if (count >= least && (count <= most || most == ANY_NUMBER)) return true;
    Node *extra = sfi_first_child(call);
    for (uint32_t i = 0; count > most && i < most; i++) extra = sfi_next_sibling(extra);
    sfi_mistake(g, SFSM_INVALID, count < least ? call->end - 1 : extra->at, "too %s arguments for '%s'",
                count < least ? "few" : "many", name);
    return false;
}

bool sfi_read_signature(Function *function) {
    const char *signature = function->host.signature;
    function->gives = 'v';
    if (!signature) return true;
    function->takes = signature;
    function->count = (uint32_t)strspn(signature, "nbsv");
    const char *rest = signature + function->count;
    if (strncmp(rest, "->", 2) != 0) return false;
    function->gives = rest[2];
    return !rest[2] || (strchr("nbsv", rest[2]) && !rest[3]);
}

static int type_of_letter(char letter) {
    return letter == 'n' ? SFSM_NUMBER : letter == 'b' ? SFSM_BOOLEAN : letter == 's' ? SFSM_TEXT : TYPE_ANY;
}

static NO_INLINE Operand emit_host_call(Generator *g, Mark mark, const Node *call) {
    const Function *function = &g->scope->functions[call->id - 1];
    Instruction *in = sfi_emit_from(g, OP_CALL, register_at(mark, call->at));
    in->b = g->top.registers - mark.registers;
    in->c = call->id;
    Operand result = sfi_emit_result(g, mark, TYPE_ANY, call->at);
    if (!function->gives) return sfi_constant(TYPE_NOTHING, 0, call->at);
    return sfi_as_type(g, result, type_of_letter(function->gives));
}

static NO_INLINE Operand generate_host_call(Generator *g, Node *call) {
    const Function *function = &g->scope->functions[call->id - 1];
    Mark mark = g->top;
    sfi_leave_columns(g, "calls a function");
    if (function->takes) has_right_count(g, call, function->host.name, function->count, function->count);
    const char *letter = function->takes;
    for (Node *node = sfi_first_child(call); node && !g->failed; node = sfi_next_sibling(node))
        generate_argument(g, node, letter ? type_of_letter(*letter++) : TYPE_ANY);
    return emit_host_call(g, mark, call);
}

static NO_INLINE Operand generate_builtin(Generator *g, Node *node) {
    const Builtin *builtin = &sfi_builtins[node->which];
    BuiltinCall call = {g, node, g->top, NULL, 0};
    if (builtin->traits & IS_REQUEST) sfi_leave_columns(g, "makes a request");
    has_right_count(g, node, builtin->name, builtin->least, builtin->most);
    for (Node *child = sfi_first_child(node); child && !g->failed; child = sfi_next_sibling(child), call.count++) {
        Operand argument = sfi_generate_value(g, child);
        if (!APPEND(g->allocator, g->arguments, argument)) sfi_generator_no_memory(g);
    }
    if (g->failed) return sfi_constant(SFSM_NIL, 0, node->at);
    g->arguments.count -= call.count;
    if (call.count) call.arguments = g->arguments.items + g->arguments.count;
    return builtin->emit(&call);
}

/* ---- Assignments ---- */

/* What is assigned to: a variable, local or `mp`, and the keys that lead into it, which are in registers from `keys`.
 */
typedef struct Target {
    Node *root;
    Mark keys;
    uint32_t key_count;
} Target;

static Target generate_target(Generator *g, Node *node) {
    Target target = {node, g->top, 0};
    for (; target.root->kind == NODE_FIELD; target.key_count++) target.root -= target.root->to_first;
    /* A field comes just after its key. */
    for (Node *table = target.root; table != node; table = sfi_next_sibling(table) + 1)
        generate_argument(g, sfi_next_sibling(table), TYPE_ANY);
    return target;
}

/* Takes the registers that JS_GET and JS_SET start with: the root's value, then the keys. */
static Operand emit_path(Generator *g, const Target *target) {
    Mark mark = g->top;
    Operand root = sfi_in_next_register(g, mark, read_leaf(g, target->root));
    for (Mark key = target->keys; key.registers < target->keys.registers + target->key_count; key.registers++)
        sfi_in_next_register(g, g->top, register_at(key, root.at));
    return root;
}

static NO_INLINE Operand read_target(Generator *g, const Target *target) {
    Mark mark = g->top;
    return target->key_count ? sfi_emit_javascript(g, mark, JS_GET, emit_path(g, target)) : read_leaf(g, target->root);
}

static NO_INLINE void write_target(Generator *g, const Target *target, Operand value) {
    const Node *root = target->root;
    const char *source = g->program->source;
    Mark mark = g->top;
    if (target->key_count) {
        Operand path = emit_path(g, target);
        sfi_in_next_register(g, g->top, value);
        value = sfi_emit_javascript(g, mark, root->kind == NODE_EVENT ? JS_SET_IN_PLACE : JS_SET, path);
        if (root->kind == NODE_EVENT) return;
    }
    if (g->scope->note_assignment && !g->failed)
        g->scope->note_assignment(g->scope, source + root->at, root->end - root->at, source + value.at, value.type);
    Operand to = root->kind == NODE_LOCAL ? g->locals[root->id] : variable_cell(g, root->id, root->at);
    if (to.uniform)
        sfi_mistake(g, SFSM_INVALID, root->at, "'%.*s' is shared, so strings only read it", (int)(root->end - root->at),
                    source + root->at);
    if (root->kind == NODE_VARIABLE && is_out_of_reach(g, root->id))
        sfi_mistake(g, SFSM_INVALID, root->at,
                    "'%.*s' is a state's own, so only that state and those inside it can set it",
                    (int)(root->end - root->at), source + root->at);
    if (!g->failed) sfi_emit_move(g, to, sfi_as_type(g, value, to.type));
}

static NO_INLINE Operand generate_assignment(Generator *g, Node *node, bool gives_value) {
    Mark mark = g->top;
    Node *left = sfi_first_child(node), *right = sfi_next_sibling(left);
    Target target = generate_target(g, left);
    Mark after_keys = g->top;
    Operand old = node->kind == NODE_ASSIGN ? sfi_constant(SFSM_NIL, 0, 0) : read_target(g, &target);
    /* `++` counts even on text, which `+= 1` would join to. Its 1 is nowhere in the source. */
    if (node->kind != NODE_ASSIGN && right->at == node->at) old = sfi_as_number(g, old);
    if (node->kind == NODE_POSTFIX) after_keys = g->top;
    Operand value = sfi_generate_value(g, right);
    if (node->kind != NODE_ASSIGN)
        value = sfi_emit_binary(g, after_keys, &sfi_operators[node->which], left, old, right, value);
    if (!gives_value) {
        write_target(g, &target, value);
        g->top = mark;
        return value;
    }
    value = sfi_as_value(g, value);
    if (value.where == IN_TEMPORARY) value.where = IN_CELL; /* it is read twice */
    write_target(g, &target, value);
    Operand result = sfi_in_next_register(g, mark, node->kind == NODE_POSTFIX ? old : value);
    result.type = TYPE_ANY;
    return result;
}

void sfi_generate_assignment(Generator *g, Node *node) { generate_assignment(g, node, false); }

/* ---- JavaScript's own ---- */

static NO_INLINE Operand generate_choice(Generator *g, Node *node) {
    Mark mark = g->top;
    Node *test = sfi_first_child(node), *yes = sfi_next_sibling(test);
    uint32_t branch = sfi_emit_if(g, sfi_as_test(g, sfi_generate_value(g, test), true), false);
    g->top = mark;
    int type = generate_argument(g, yes, TYPE_ANY);
    branch = sfi_emit_else(g, branch);
    g->top = mark;
    if (generate_argument(g, sfi_next_sibling(yes), TYPE_ANY) != type || type == SFSM_NIL) type = TYPE_ANY;
    sfi_emit_end_if(g, branch);
    return sfi_as_type(g, register_at(mark, node->at), type);
}

static NO_INLINE Operand generate_table(Generator *g, Node *node) {
    Mark mark = g->top;
    Operand table = sfi_emit_javascript(g, mark, JS_NEW_TABLE, register_at(mark, node->at));
    for (Node *key = sfi_first_child(node); key; key = sfi_next_sibling(sfi_next_sibling(key))) {
        generate_argument(g, key, TYPE_ANY);
        generate_argument(g, sfi_next_sibling(key), TYPE_ANY);
        sfi_emit_javascript(g, mark, JS_SET_IN_PLACE, table);
    }
    return table;
}

/* Such as `push`, which leaves a changed list in its first argument's register. That is then assigned. */
static NO_INLINE Operand generate_changing_method(Generator *g, Node *call) {
    Mark mark = g->top;
    Node *object = call - call->to_first; /* a method always has one */
    Target target = generate_target(g, object);
    Mark arguments = g->top;
    /* The list is read last, since an argument may change it too. */
    Operand list = sfi_fresh(g, TYPE_ANY, call->at);
    generate_arguments(g, sfi_next_sibling(object));
    Mark after_arguments = g->top;
    sfi_emit_move(g, list, read_target(g, &target));
    g->top = after_arguments;
    arguments.registers++;
    Operand result = sfi_emit_javascript(g, arguments, call->which, list);
    write_target(g, &target, list);
    return sfi_in_next_register(g, mark, result);
}

static NO_INLINE Operand generate_javascript_call(Generator *g, Node *call) {
    Mark mark = g->top;
    generate_arguments(g, sfi_first_child(call));
    return sfi_emit_javascript(g, mark, call->which, register_at(mark, call->at));
}

/* ---- The walk ---- */

/* Whether its first child is generated first, and then the rest by `generate_link`. Chains of these, such as
 * `a + b + c` and `a.b.c`, can be of any length, so they are walked by a loop. */
static bool is_link(const Node *node) {
    return node->kind == NODE_BINARY || node->kind == NODE_FIELD ||
           (node->kind == NODE_JAVASCRIPT && sfi_javascript[node->which].form == JS_METHOD);
}

static NO_INLINE Operand generate_field(Generator *g, Mark mark, Operand table, Node *key_node) {
    if (table.type != TYPE_ANY)
        sfi_mistake(g, SFSM_INVALID, key_node->at - 1, "%s has no fields", sfi_static_type_name(table.type));
    Operand key = sfi_generate_value(g, key_node);
    bool by_name = key.type == SFSM_TEXT && key.where == IN_CONSTANT;
    if (!by_name) key = sfi_in_register(g, key);
    Instruction *in = sfi_emit_from(g, by_name ? OP_FIELD : OP_INDEX, table);
    in->b = key.index;
    in->constant = key.constant;
    return sfi_emit_result(g, mark, TYPE_ANY, table.at);
}

static NO_INLINE Operand generate_method(Generator *g, Mark mark, int which, Operand object, Node *arguments) {
    object = sfi_in_next_register(g, mark, object);
    generate_arguments(g, arguments);
    return sfi_emit_javascript(g, mark, which, object);
}

static NO_INLINE Operand generate_binary(Generator *g, Mark mark, const Operator *binary, Node *left, Operand a) {
    Node *right = sfi_next_sibling(left);
    Operand b = sfi_generate_value(g, right);
    return sfi_emit_binary(g, mark, binary, left, a, right, b);
}

/* `value` is that of the link's first child. */
static Operand generate_link(Generator *g, Mark mark, Node *link, Operand value) {
    Node *first = sfi_first_child(link), *second = sfi_next_sibling(first);
    if (link->kind == NODE_FIELD && !sfi_is_scenario(g)) return generate_field(g, mark, value, second);
    if (link->kind != NODE_BINARY)
        return generate_method(g, mark, link->kind == NODE_FIELD ? JS_GET : link->which, value, second);
    const Operator *binary = &sfi_operators[link->which];
    if (binary->op == OP_AND || binary->op == OP_OR) return sfi_generate_logic(g, mark, binary, value, second);
    return generate_binary(g, mark, binary, first, value);
}

static NO_INLINE Operand generate_unary(Generator *g, Node *node) {
    Mark mark = g->top;
    Operand operand = sfi_generate_value(g, node - 1);
    if (node->kind == NODE_NOT) return sfi_emit_not(g, mark, operand, node->which);
    operand = sfi_as_number(g, operand);
    return sfi_emit_operator(g, mark, OP_NEGATE, operand, operand);
}

static Operand generate_unlinked(Generator *g, Node *node) {
    switch (node->kind) {
    case NODE_NEGATE:
    case NODE_NOT: return generate_unary(g, node);
    case NODE_CHOICE: return generate_choice(g, node);
    case NODE_TABLE: return generate_table(g, node);
    case NODE_CALL: return generate_host_call(g, node);
    case NODE_ASSIGN:
    case NODE_UPDATE:
    case NODE_POSTFIX: return generate_assignment(g, node, true);
    case NODE_JAVASCRIPT:
        if (sfi_javascript[node->which].form == JS_CHANGING_METHOD) return generate_changing_method(g, node);
        return generate_javascript_call(g, node);
    case NODE_BUILTIN: return generate_builtin(g, node);
    default: return read_leaf(g, node);
    }
}

/* Whether `part`, the start of the chain that ends at `node`, is followed by a field. */
static bool is_table_of_field(Node *part, const Node *node) {
    return part != node && part->to_next && sfi_next_sibling(part)[1].kind == NODE_FIELD;
}

/* `mp` is changed in place, so whatever takes the whole of it gets a copy. Else it could come to hold itself. */
static NO_INLINE Operand copy_attributes(Generator *g, Operand attributes) {
    Mark mark = g->top;
    return sfi_emit_javascript(g, mark, JS_COPY, sfi_in_next_register(g, mark, attributes));
}

/* Records the node's type in the tree or, for sfi_explain, emits what shows its value. */
static NO_INLINE void finish_node(Generator *g, Node *node, Operand *value) {
    value->at = node->at;
    if (!g->visitor) {
        node->type = value->type;
    } else if (node->kind != NODE_CONSTANT && value->type != TYPE_NOTHING) {
        Mark mark = g->top;
        Instruction *in = sfi_emit_from(g, OP_SHOW, sfi_in_register(g, *value));
        in->c = (uint32_t)(node - g->program->nodes);
        in->constant.text = g->visitor;
        g->top = mark;
    }
}

Operand sfi_generate_value(Generator *g, Node *node) {
    Mark mark = g->top;
    Node *part = node;
    while (is_link(part)) part = sfi_first_child(part);
    Operand value = generate_unlinked(g, part);
    if (part->kind == NODE_EVENT && sfi_is_scenario(g) && !is_table_of_field(part, node))
        value = copy_attributes(g, value);
    for (finish_node(g, part, &value); part != node; finish_node(g, part, &value)) {
        while (part->to_next) part = sfi_next_sibling(part);
        part++; /* a parent comes just after its last child */
        value = generate_link(g, mark, part, value);
    }
    return value;
}
