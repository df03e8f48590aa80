#include "chain.h"

#include "../expr/one_lane.h"
#include "timers.h"

/* ---- The links ---- */

#define LINK(name) static uint32_t name(const Link *link, Cell *cells)
#define GO_ON(skipped) return link[1 + (skipped)].run(link + 1 + (skipped), cells)
#define READ_OPERANDS                                                                                                  \
    cells[CONSTANT_CELL] = link->constant;                                                                             \
    const double a = cells[link->a].number, b = cells[link->b].number, c = cells[link->c].number;                      \
    (void)a, (void)b, (void)c

#define DEFINE_STORE(name, formula)                                                                                    \
    LINK(store_##name) {                                                                                               \
        READ_OPERANDS;                                                                                                 \
        cells[link->to].number = formula;                                                                              \
        GO_ON(0);                                                                                                      \
    }
#define DEFINE_STOP(name, formula)                                                                                     \
    LINK(stop_if_##name) {                                                                                             \
        READ_OPERANDS;                                                                                                 \
        if (UNLIKELY(formula)) return link->to;                                                                        \
        GO_ON(0);                                                                                                      \
    }
#define DEFINE_SKIP(name, formula)                                                                                     \
    LINK(skip_##name) {                                                                                                \
        READ_OPERANDS;                                                                                                 \
        if (formula) GO_ON(link->to);                                                                                  \
        GO_ON(0);                                                                                                      \
    }

ARITHMETIC_OPS(DEFINE_STORE)
TEST_OPS(DEFINE_STORE)
ONE_LANE_OPS(DEFINE_STORE)
TEST_OPS(DEFINE_STOP)
DEFINE_STOP(true, a != 0)
DEFINE_STOP(false, a == 0)
DEFINE_STOP(timer_due, !sfi_is_early(a, b))
DEFINE_STOP(period_due, !sfi_is_early(a, b + c))
DEFINE_SKIP(if_true, a != 0)
DEFINE_SKIP(if_false, a == 0)
DEFINE_SKIP(if_less, a < b)
DEFINE_SKIP(always, true)

LINK(advance_clock) {
    cells[link->to].number += cells[DT_CELL].number;
    GO_ON(0);
}

/* A fixed timer's constant has the tolerance in it already. */
LINK(stop_if_due) {
    if (UNLIKELY(!(cells[link->a].number < link->constant.number))) return link->to;
    GO_ON(0);
}

LINK(finish_chain) {
    (void)link;
    cells[DT_CELL].number = 0;
    return 0;
}

#define LIST_STORE(name, formula) [OP_##name] = store_##name,
#define LIST_STOP(name, formula) [OP_##name] = stop_if_##name,
static uint32_t (*const stores[OP_PUT + 1])(const Link *, Cell *) = {ARITHMETIC_OPS(LIST_STORE) TEST_OPS(LIST_STORE)
                                                                         ONE_LANE_OPS(LIST_STORE)[OP_PUT] = store_MOVE};
static uint32_t (*const stops[OP_PUT + 1])(const Link *, Cell *) = {TEST_OPS(LIST_STOP)};

/* ---- Making a chain ---- */

typedef struct Chain {
    Link *links;
    uint32_t count;
    bool is_impossible;
} Chain;

static void add_link(Chain *chain, Link link) {
    chain->is_impossible |= !link.run || chain->count == MOST_LINKS;
    if (chain->links && !chain->is_impossible) chain->links[chain->count] = link;
    chain->count += !chain->is_impossible;
}

/* Each instruction is one link, so that branches skip as far as they did. */
static Link link_for(const Instruction *in) {
    Link link = {in->op <= OP_PUT ? stores[in->op] : NULL, in->to, in->a, in->b, in->c, in->constant};
    if (in->op == OP_IF)
        link = (Link){in->flags & WHEN_FALSE ? skip_if_true : skip_if_false, in->c, in->a, 0, 0, in->constant};
    if (in->op == OP_ELSE || in->op == OP_END_IF)
        link = (Link){.run = skip_always, .to = in->op == OP_ELSE ? in->c : 0};
    return link;
}

/* A condition stops the chain with `result` if its answer is `stops_on`; statements are given a result of 0. */
static void add_program(Chain *chain, const Program *program, uint32_t result, bool stops_on) {
    chain->is_impossible |= !program;
    for (const Instruction *in = program ? program->code : NULL; in && !chain->is_impossible; in++) {
        Link link = link_for(in);
        bool is_test = result && stops_on && (in->flags & ENDS) && (in->flags & FEEDS_TEST);
        if (result && (is_test || in->op == OP_RETURN)) {
            link.run = is_test ? stops[in->op] : stops_on ? stop_if_true : stop_if_false;
            link.to = result;
        }
        if (result || in->op != OP_RETURN) add_link(chain, link);
        if (is_test || in->op == OP_RETURN) return;
    }
}

static void add_moving_timer(Chain *chain, const Timer *timer, uint32_t result) {
    if (sfi_polled_program(timer) && !timer->is_variable) add_program(chain, timer->program, 0, false);
    uint32_t seconds = timer->seconds_cell ? timer->seconds_cell : CONSTANT_CELL;
    add_link(chain, (Link){timer->start_cell ? stop_if_period_due : stop_if_timer_due,
                           result,
                           timer->time_cell,
                           seconds,
                           timer->start_cell,
                           {.number = timer->seconds}});
}

static void add_check(Chain *chain, const Check *check, uint32_t result) {
    if (check->has_moving_timer) {
        add_moving_timer(chain, check->timer, result);
        return;
    }
    const Cell not_before = {.number = check->not_before};
    bool is_timed = check->not_before > -HUGE_VAL, stops_on = check->verdicts[true] != VERDICT_PASS;
    chain->is_impossible |= check->verdicts[!stops_on] != VERDICT_PASS;
    if (is_timed && !check->when.fn) {
        add_link(chain, (Link){stop_if_due, result, check->time_cell, 0, 0, not_before});
        return;
    }
    uint32_t first = chain->count;
    if (is_timed) add_link(chain, (Link){skip_if_less, 0, check->time_cell, CONSTANT_CELL, 0, not_before});
    add_program(chain, check->numeric, result, stops_on);
    if (is_timed && chain->links && !chain->is_impossible) chain->links[first].to = chain->count - first - 1;
}

uint32_t sfi_make_chain(const FramePlan *plan, Link *links) {
    Chain chain = {links, 0, false};
    for (uint32_t i = 0; i < plan->clock_count; i++)
        add_link(&chain, (Link){.run = advance_clock, .to = plan->clocks[i].cell});
    for (uint32_t i = 0; i < plan->update_count; i++) add_program(&chain, plan->updates[i].numeric, 0, false);
    for (uint32_t i = 0; i < plan->check_count; i++) add_check(&chain, &plan->checks[i], i + 1);
    add_link(&chain, (Link){.run = finish_chain});
    return chain.is_impossible ? 0 : chain.count;
}
