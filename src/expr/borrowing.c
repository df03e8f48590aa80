/* Finds the programs whose registers can borrow their values, and so need no setting up and no releasing. Most strings
 * that call the host, or read a field of an event, are such. */
#include "registers.h"

static bool is_converted_at_once(const Instruction *in) {
    return (in[1].op == OP_UNBOX || in[1].op == OP_TO_NUMBER || in[1].op == OP_TRUTH) && in[1].a == in->to;
}

static bool can_borrow(const Program *program) {
    if (program->registers > BORROWING_REGISTERS || program->routine) return false;
    /* Registers that may hold what cannot be used later: a field or a result, which lasts only until the next call. */
    uint32_t fleeting = (1U << FIRST_FREE_REGISTER) - 1;
    for (const Instruction *in = program->code; in < program->code + program->length; in++) {
        if (in->op < OP_BOX) continue;
        if (in->op == OP_BOX || (in->op == OP_LOAD_TEXT && in->a == CONSTANT_CELL)) {
            if (!program->depth) fleeting &= ~(1U << in->to); /* with branches, it may have been passed over */
        } else if ((in->op == OP_CALL && !(fleeting >> in->a & ((1U << in->b) - 1))) ||
                   (in->op == OP_FIELD && in->a < FIRST_FREE_REGISTER)) {
            fleeting |= 1U << in->to;
            in += is_converted_at_once(in);
        } else {
            return false;
        }
    }
    return true;
}

static bool prepare_constant_call(Program *program, const Instruction *call, Arena *arena) {
    ConstantCall *prepared = sfi_arena_alloc(arena, sizeof *prepared + call->b * sizeof(sfsm_value));
    if (!prepared) return false;
    prepared->function = call->c;
    prepared->count = call->b;
    for (const Instruction *in = program->code; in < call; in++)
        prepared->arguments[in->to - call->a] = sfi_borrow(in, &in->constant);
    program->constant_call = prepared;
    return true;
}

bool sfi_find_borrowing(Program *program, Arena *arena) {
    const Instruction *in = program->code;
    bool has_only_constants = true;
    program->borrows = can_borrow(program);
    for (; in->op == OP_BOX || in->op == OP_LOAD_TEXT; in++) has_only_constants &= in->a == CONSTANT_CELL;
    program->is_one_call =
        program->borrows && program->kind == SOURCE_STATEMENTS && in->op == OP_CALL && in[1].op == OP_RETURN;
    program->constant_call = NULL;
    return !program->is_one_call || !has_only_constants || prepare_constant_call(program, in, arena);
}
