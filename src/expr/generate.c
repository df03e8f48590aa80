/* Generates statements, and the code of a whole Program. */
#include "generator.h"
#include "registers.h"

static void generate_statement(Generator *g, Node *node);

/* ---- Branches and loops ---- */

static NO_INLINE uint32_t generate_test(Generator *g, Node *node) {
    Mark mark = g->top;
    Operand test = sfi_as_test(g, sfi_generate_value(g, node), true);
    g->top = mark;
    return sfi_emit_if(g, test, false);
}

/* From one of an `if`'s tests on. Each `elseif` is an `if` inside an `else`. */
static void generate_if(Generator *g, Node *test) {
    uint32_t branch = generate_test(g, test);
    Node *block = sfi_next_sibling(test), *rest = sfi_next_sibling(block);
    generate_statement(g, block);
    if (rest && !g->failed) {
        branch = sfi_emit_else(g, branch);
        if (rest->to_next)
            generate_if(g, rest);
        else
            generate_statement(g, rest);
    }
    sfi_emit_end_if(g, branch);
}

static void emit_jump(Generator *g, uint32_t *list, uint32_t at) {
    sfi_emit(g, OP_JUMP, at)->c = *list;
    *list = g->code.count;
}

/* Makes the jumps of a list lead to the next instruction. */
static void land_jumps(Generator *g, uint32_t list) {
    while (list && !g->failed) {
        Instruction *jump = &g->code.items[list - 1];
        uint32_t earlier = jump->c;
        jump->c = g->code.count - list;
        list = earlier;
    }
}

static NO_INLINE void generate_loop(Generator *g, Node *loop) {
    Node *test = sfi_first_child(loop), *step = sfi_next_sibling(test);
    Jumps outer = g->jumps;
    g->jumps = (Jumps){0, 0};
    uint32_t start = g->code.count, branch = generate_test(g, test);
    generate_statement(g, sfi_next_sibling(step));
    land_jumps(g, g->jumps.continues);
    generate_statement(g, step);
    uint32_t length = g->code.count - start;
    sfi_emit(g, OP_REPEAT, loop->at)->c = length;
    sfi_emit_end_if(g, branch);
    land_jumps(g, g->jumps.breaks);
    g->jumps = outer;
}

/* Opens the branch of a case: it runs if its value is the same, or if an earlier case ran and did not `break`. */
static NO_INLINE uint32_t open_case(Generator *g, const Operand *subject, const Operand *matched, Node *value) {
    static const Operator same = {"===", "==", 0, 0, OP_EQUAL, 0};
    Mark mark = g->top;
    uint32_t unmatched = sfi_emit_if(g, *matched, true);
    Operand other = sfi_generate_value(g, value);
    sfi_emit_move(g, *matched, sfi_emit_binary(g, mark, &same, value, *subject, value, other));
    sfi_emit_end_if(g, unmatched);
    g->top = mark;
    return sfi_emit_if(g, *matched, false);
}

static NO_INLINE void generate_switch(Generator *g, Node *node) {
    Mark mark = g->top;
    uint32_t outer = g->jumps.breaks;
    g->jumps.breaks = 0;
    Node *child = sfi_first_child(node);
    Operand subject = sfi_in_next_register(g, mark, sfi_generate_value(g, child));
    Operand matched = sfi_fresh(g, SFSM_BOOLEAN, node->at);
    subject.type = TYPE_ANY;
    sfi_emit_move(g, matched, sfi_constant(SFSM_BOOLEAN, 0, node->at));
    for (child = sfi_next_sibling(child); child && child->to_next; child = sfi_next_sibling(child)) {
        uint32_t branch = open_case(g, &subject, &matched, child);
        child = sfi_next_sibling(child);
        generate_statement(g, child);
        sfi_emit_end_if(g, branch);
    }
    if (child) generate_statement(g, child);
    land_jumps(g, g->jumps.breaks);
    g->jumps.breaks = outer;
    g->top = mark;
}

/* ---- Other statements ---- */

static NO_INLINE void generate_declaration(Generator *g, Node *node) {
    Mark mark = g->top;
    Node *child = sfi_first_child(node);
    if (!child && node->which) return;
    Operand value = child ? sfi_as_value(g, sfi_generate_value(g, child)) : sfi_constant(SFSM_NIL, 0, node->at);
    Operand *local = &g->locals[node->id];
    g->top = mark;
    if (!node->which) *local = sfi_fresh(g, value.type == SFSM_NIL ? TYPE_ANY : value.type, node->at);
    sfi_emit_move(g, *local, value);
    if (local->where == IN_TEMPORARY) local->where = IN_CELL; /* it may be read many times */
}

static NO_INLINE void generate_and_discard(Generator *g, Node *node) {
    Mark mark = g->top;
    sfi_generate_value(g, node);
    g->top = mark;
}

static void generate_statement(Generator *g, Node *node) {
    Mark mark = g->top;
    switch (node->kind) {
    case NODE_BLOCK:
        for (Node *child = sfi_first_child(node); child && !g->failed; child = sfi_next_sibling(child))
            generate_statement(g, child);
        g->top = mark;
        break;
    case NODE_IF: generate_if(g, sfi_first_child(node)); break;
    case NODE_LOOP: generate_loop(g, node); break;
    case NODE_SWITCH: generate_switch(g, node); break;
    case NODE_BREAK: emit_jump(g, &g->jumps.breaks, node->at); break;
    case NODE_CONTINUE: emit_jump(g, &g->jumps.continues, node->at); break;
    case NODE_DECLARE: generate_declaration(g, node); break;
    case NODE_ASSIGN:
    case NODE_UPDATE:
    case NODE_POSTFIX: sfi_generate_assignment(g, node); break;
    default: generate_and_discard(g, node);
    }
}

/* ---- Whole programs ---- */

/* JavaScript's locals can change type and outlive their block, so each has a register from start to end. */
static void reserve_javascript_locals(Generator *g) {
    for (const Node *node = g->program->nodes; node <= sfi_root_of(g->program); node++)
        if ((node->kind == NODE_DECLARE || node->kind == NODE_LOCAL) && node->which &&
            g->locals[node->id].where != IN_REGISTER)
            g->locals[node->id] = sfi_fresh(g, TYPE_ANY, node->at);
}

static void generate_root(Generator *g) {
    SourceKind kind = (SourceKind)g->program->kind;
    Node *root = sfi_root_of(g->program);
    Operand result = sfi_constant(SFSM_BOOLEAN, 1, 0);
    if (kind == SOURCE_ROUTINE) sfi_leave_columns(g, "is a routine");
    reserve_javascript_locals(g);
    switch (kind) {
    case SOURCE_CONDITION: result = sfi_as_test(g, sfi_generate_value(g, root), true); break;
    case SOURCE_VALUE: sfi_emit_from(g, OP_GIVE, sfi_in_register(g, sfi_generate_value(g, root))); break;
    case SOURCE_NUMBER:
        sfi_emit_move(g, sfi_cell_operand(SFSM_NUMBER, g->scope->result_cell, false, 0),
                      sfi_as_type(g, sfi_generate_value(g, root), SFSM_NUMBER));
        break;
    default: generate_statement(g, root);
    }
    sfi_emit_return(g, result, kind == SOURCE_CONDITION);
}

static const RoutineLayout *keep_layout(Generator *g) {
    const Program *program = g->program;
    Arena *arena = g->scope->arena;
    RoutineLayout layout = {.place_count = g->places.count, .first_temporary = g->scope->first_temporary};
    uint64_t hash = program->token_hash;
    for (uint32_t i = 0; i < program->node_count; i++) hash = sfi_mix_hash(hash, program->nodes[i].type);
    for (uint32_t i = 0; i < g->places.count; i++) {
        const RoutinePlace *place = &g->places.items[i];
        if (layout.number_count < place->number_count) layout.number_count = place->number_count;
        if (layout.value_count < place->value_count) layout.value_count = place->value_count;
        hash = sfi_mix_hash(sfi_mix_hash(hash, place->number_count), place->value_count);
    }
    layout.fingerprint = sfi_random_seeded(hash) >> 11;
    layout.places = (void *)sfi_arena_copy(arena, g->places.items, g->places.count * sizeof *g->places.items);
    return layout.places ? (void *)sfi_arena_copy(arena, &layout, sizeof layout) : NULL;
}

static void keep_code(Generator *g) {
    Program *program = g->program;
    program->length = g->code.count;
    program->code = (void *)sfi_arena_copy(g->scope->arena, g->code.items, g->code.count * sizeof *g->code.items);
    if (program->kind == SOURCE_ROUTINE) program->routine = keep_layout(g);
    if (!program->code || (program->kind == SOURCE_ROUTINE && !program->routine)) sfi_generator_no_memory(g);
}

bool sfi_generate_for(const Scope *scope, Program *program, const void *visitor, sfsm_error *error) {
    Generator g = {
        .scope = scope, .program = program, .allocator = &scope->arena->allocator, .visitor = visitor, .error = error};
    SpareLists own = {0}, *spare = scope->spare ? scope->spare : &own;
    g.code = (InstructionList){spare->code.items, 0, spare->code.capacity};
    program->registers = program->temporaries = program->depth = 0;
    program->off_column = NULL;
    size_t locals_size = program->local_count * sizeof *g.locals;
    Operand few_locals[2] = {0}; /* spares most strings an allocation */
    g.locals = locals_size > sizeof few_locals ? sfi_alloc_zeroed(g.allocator, locals_size) : few_locals;
    if (g.locals)
        generate_root(&g);
    else
        sfi_generator_no_memory(&g);
    program->has_guard = !g.failed && sfi_has_guard(&g);
    if (!g.failed) keep_code(&g);
    if (!g.failed && !sfi_find_borrowing(program, scope->arena)) sfi_generator_no_memory(&g);
    for (const Use *use = program->uses; use < program->uses + program->use_count; use++)
        if (use->kind == USE_READ || use->kind == USE_WRITE) program->variable_bits |= (uint64_t)1 << use->id % 64;
    if (g.locals != few_locals) sfi_free(g.allocator, g.locals, locals_size);
    spare->code = g.code;
    if (spare == &own) sfi_free_spare_lists(&own, g.allocator);
    FREE_ARRAY(g.allocator, g.places);
    FREE_ARRAY(g.allocator, g.arguments);
    return !g.failed;
}

bool sfi_generate(const Scope *scope, Program *program, sfsm_error *error) {
    return sfi_generate_for(scope, program, NULL, error);
}
