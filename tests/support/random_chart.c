/* Writes random charts through the builder. No call takes two rolls as arguments, since C leaves their order open. */
#include "random_chart.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t roll(test_dice *dice, uint32_t sides) {
    if (!sides) abort();
    if (dice->left) {
        dice->left--;
        return *dice->bytes++ % sides;
    }
    uint64_t mixed = dice->seed += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 31) * 0xD6E8FEB86659FD93U;
    return (uint32_t)((mixed ^ mixed >> 29) >> 32) % sides;
}

bool one_in(test_dice *dice, uint32_t sides) { return roll(dice, sides) == sides - 1; }

enum { MAX_NODES = 40, MAX_CODE = 1 << 14, STRINGS_AT_ONCE = 8 };

typedef struct Node {
    char name[16];
    int parent; /* -1 at the top */
    bool step, parallel, final, history;
} Node;

typedef struct Maker {
    test_dice *dice;
    const random_chart_desc *desc;
    sfsm_builder *builder;
    /* Each chart has its own mix, so that plain ones, which take the fast paths, come up as often as tangled ones. */
    bool imports, nesting, regions, histories, finals, stack, steps, callbacks, data, always, timers, chart_triggers,
        wildcard;
    bool requests, richer_timers, kept_events, string_routines, own_variables;
    bool sees_own;      /* the string that is being written can name the variables of its top-level state */
    uint32_t functions; /* of every two callbacks */
    Node nodes[MAX_NODES];
    int count, tops;
    char strings[STRINGS_AT_ONCE][MAX_CODE], *code;
    size_t length; /* of `code` */
    unsigned next_string;
} Maker;

static void put(Maker *maker, const char *text, size_t length) {
    if (maker->length + length >= MAX_CODE) abort();
    memcpy(maker->code + maker->length, text, length);
    maker->length += length;
    maker->code[maker->length] = '\0';
}

static void put_name(Maker *maker, const char *name) { put(maker, name, strlen(name)); }

static void begin_string(Maker *maker) {
    maker->code = maker->strings[maker->next_string++ % STRINGS_AT_ONCE];
    maker->length = 0;
}

static const char *any_state(Maker *maker) { return maker->nodes[roll(maker->dice, (uint32_t)maker->count)].name; }
static const char *top_state(Maker *maker) { return maker->nodes[roll(maker->dice, (uint32_t)maker->tops)].name; }

/* Writes a pattern in which N stands for a number, B for a boolean, S for a statement, A for any state's name and T for
 * a top-level one. */
static void expand(Maker *maker, const char *pattern, int depth);

static void put_number(Maker *maker, int depth) {
    if (maker->sees_own && one_in(maker->dice, 8)) {
        put_name(maker, "own");
        return;
    }
    static const char *const atoms[] = {"x", "y", "z", "x", "y", "dt", "time", "limit", "0", "1", "2", "0.1", "2.5"};
    static const char *const patterns[] = {"(N + N)",         "(N - N)",        "(N * N)",
                                           "(N + N * N)",     "(N - N * N)",    "(N * N + N * N)",
                                           "(N * N - N * N)", "(N / N)",        "(N // N)",
                                           "(N % N)",         "(N ^ 2)",        "(N ^ N)",
                                           "(- N)",           "abs(N)",         "floor(N)",
                                           "ceil(N)",         "sqrt(N)",        "min(N, N)",
                                           "max(N, N)",       "clamp(N, N, N)", "sin(N)",
                                           "cos(N)",          "atan(N, N)",     "tan(N)",
                                           "exp(N)",          "log(N)",         "sign(N)",
                                           "round(N)",        "lerp(N, N, N)",  "random()",
                                           "random(-2, 3)",   "(B and N or N)", "(B and N or B and N or N)"};
    expand(maker, depth <= 0 || one_in(maker->dice, 4) ? PICK(maker->dice, atoms) : PICK(maker->dice, patterns), depth);
}

static void put_boolean(Maker *maker, int depth) {
    static const char *const timely[] = {"(since('A') > 0.3)", "(since('A') <= 0.25)", "(since('tagged') < 0.5)"};
    if (maker->richer_timers && one_in(maker->dice, 8)) {
        expand(maker, PICK(maker->dice, timely), depth);
        return;
    }
    static const char *const calling[] = {"(B and above(N))", "(B and B and bump())", "(above(N) and B)",
                                          "above(limit)",     "(B and bump() and B)", "(B and above(N) or B)"};
    if (maker->imports && one_in(maker->dice, 3)) {
        expand(maker, PICK(maker->dice, calling), depth);
        return;
    }
    static const char *const atoms[] = {"flag", "(x < y)", "(z > limit)", "(time > 0.3)", "(random() < 0.3)"};
    static const char *const patterns[] = {"(N < N)",   "(N >= N)", "(N == N)", "(N ~= N)",
                                           "(B and B)", "(B or B)", "(not B)",  "(B == B)"};
    expand(maker, depth <= 0 || one_in(maker->dice, 4) ? PICK(maker->dice, atoms) : PICK(maker->dice, patterns), depth);
}

static void put_statement(Maker *maker, int depth) {
    static const char *const plain[] = {"x = N", "y += N", "z -= N", "flag = B", "x = random() * 4", "y = x", "z = 1"};
    static const char *const nested[] = {"if B then S end", "if B then S else S end",
                                         "if B then S S elseif B then S else S end",
                                         "if true then local a = N S y = a end"};
    static const char *const others[] = {"word = 'now ' .. floor(x)",
                                         "word = word == '' and 'a text that is long enough to be kept apart' or ''",
                                         "x = data and data.amount or 0",
                                         "y = event.amount",
                                         "if fuel > 0 then fuel -= 1 send('e1', word) end",
                                         "if fuel > 0 then fuel -= 1 go('A', data) end",
                                         "if fuel > 0 then fuel -= 1 push('T', event) end",
                                         "if fuel > 0 then fuel -= 1 pop(x) end",
                                         "halt()"};
    if (maker->requests && one_in(maker->dice, 3))
        expand(maker, PICK(maker->dice, others), depth);
    else if (maker->imports && one_in(maker->dice, 2))
        expand(maker, one_in(maker->dice, 3) ? "bump()" : "above(1)", depth);
    else if (maker->sees_own && one_in(maker->dice, 4))
        expand(maker,
               maker->requests && one_in(maker->dice, 3) ? "word = label; label = 'at ' .. floor(time)" : "own += N",
               depth);
    else if (depth > 1 && one_in(maker->dice, 3))
        expand(maker, PICK(maker->dice, nested), depth);
    else
        expand(maker, PICK(maker->dice, plain), depth);
}

static void expand(Maker *maker, const char *pattern, int depth) {
    for (; *pattern; pattern++) {
        switch (*pattern) {
        case 'N': put_number(maker, depth - 1); break;
        case 'B': put_boolean(maker, depth - 1); break;
        case 'S': put_statement(maker, depth - 1); break;
        case 'A': put_name(maker, any_state(maker)); break;
        case 'T': put_name(maker, top_state(maker)); break;
        default: put(maker, pattern, 1);
        }
    }
}

static const char *code(Maker *maker, const char *pattern, int depth) {
    begin_string(maker);
    expand(maker, pattern, depth);
    return maker->code;
}

static bool wants_function(Maker *maker) { return roll(maker->dice, 2) < maker->functions; }

static sfsm_condition condition(Maker *maker) {
    if (maker->desc->condition && wants_function(maker)) return (sfsm_condition){.fn = maker->desc->condition};
    return (sfsm_condition){.code = code(maker, "B", (int)roll(maker->dice, 4))};
}

static sfsm_action callback(Maker *maker) {
    if (maker->desc->action && wants_function(maker)) return (sfsm_action){.fn = maker->desc->action};
    return (sfsm_action){.code = one_in(maker->dice, 3) ? code(maker, "S", 2) : code(maker, "S S", 4)};
}

static sfsm_action rare_callback(Maker *maker) {
    return maker->callbacks && one_in(maker->dice, 3) ? callback(maker) : (sfsm_action){0};
}

static Node *add_node(Maker *maker, int parent) {
    Node *node = &maker->nodes[maker->count++];
    (void)snprintf(node->name, sizeof node->name, "s%d", maker->count);
    node->parent = parent;
    return node;
}

static void lay_out(Maker *maker) {
    test_dice *dice = maker->dice;
    maker->tops = 2 + (int)roll(dice, 4);
    for (int i = 0; i < maker->tops; i++) {
        Node *node = add_node(maker, -1);
        node->step = i > 0 && maker->steps && one_in(dice, 3);
        node->final = i > 0 && !node->step && maker->finals && one_in(dice, 12);
    }
    for (int i = 0; maker->nesting && i < maker->count && maker->count + 4 <= MAX_NODES; i++) {
        Node *node = &maker->nodes[i];
        if (node->step || node->final || node->history || !one_in(dice, i < 8 ? 2 : 5)) continue;
        node->parallel = maker->regions && one_in(dice, 3);
        for (uint32_t child = 0, count = 2 + roll(dice, 2); child < count; child++)
            add_node(maker, i)->final = child > 0 && !node->parallel && maker->finals && one_in(dice, 4);
        if (maker->histories && one_in(dice, 3)) add_node(maker, i)->history = true;
    }
}

static sfsm_value maybe_data(Maker *maker) {
    static const sfsm_field inner[] = {{"deep", {.type = SFSM_BOOLEAN, .as.boolean = true}}, {0}};
    static const sfsm_field fields[] = {
        {"amount", {.type = SFSM_NUMBER, .as.number = 2}}, {"inner", {.type = SFSM_FIELDS, .as.fields = inner}}, {0}};
    return maker->data && one_in(maker->dice, 4) ? sfsm_fields(fields) : sfsm_nil();
}

static void add_keys_of_time(Maker *maker, const Node *node, sfsm_state_desc *state) {
    static const sfsm_field buffer[] = {{"e1", {.type = SFSM_NUMBER, .as.number = 0.3}}, {0}};
    static const char *const deferred[] = {"e2", "e3", NULL};
    static const char *const routines[] = {
        "S wait(0.3) S", "while B do wait() S end", "local a = N while true do wait(0.25) a += 1 x = a end",
        "local a = word wait(0.125) if fuel > 0 then fuel -= 1 call('T', a) end word = a"};
    if (node->final) return;
    if (maker->kept_events && one_in(maker->dice, 4)) state->buffer = buffer;
    if (maker->kept_events && one_in(maker->dice, 4)) state->defer = deferred;
    if (maker->string_routines && !state->routine.fn && one_in(maker->dice, 4))
        state->routine.code = code(maker, routines[roll(maker->dice, maker->stack && maker->requests ? 4 : 3)], 3);
}

static void add_state(Maker *maker, const Node *node) {
    static const sfsm_field vars[] = {{"own", {.type = SFSM_NUMBER, .as.number = 1}},
                                      {"label", {.type = SFSM_TEXT, .length = 3, .as.text = "new"}},
                                      {0}};
    static const char *const tags[] = {"tagged", NULL};
    const random_chart_desc *desc = maker->desc;
    maker->sees_own = maker->own_variables && !node->step;
    sfsm_state_desc state = {.name = node->name, .parallel = node->parallel, .final = node->final};
    if (node->parent >= 0) state.parent = maker->nodes[node->parent].name;
    if (node->history) {
        state.history = one_in(maker->dice, 2) ? SFSM_DEEP : SFSM_SHALLOW;
    } else if (node->step) {
        state.run = callback(maker);
    } else {
        state.enter = desc->enter ? (sfsm_action){.fn = desc->enter} : rare_callback(maker);
        state.exit = desc->exit ? (sfsm_action){.fn = desc->exit} : rare_callback(maker);
        state.pause = rare_callback(maker);
        state.resume = rare_callback(maker);
        state.draw = rare_callback(maker);
        state.data = maybe_data(maker);
        if (!node->final && !one_in(maker->dice, 4)) state.update = callback(maker);
        if (!node->final && desc->routine && one_in(maker->dice, 6)) state.routine.fn = desc->routine;
        if (maker->own_variables && node->parent < 0) state.vars = vars;
        if (node == maker->nodes || one_in(maker->dice, 5)) state.tags = tags;
        add_keys_of_time(maker, node, &state);
    }
    sfsm_add_state(maker->builder, &state);
}

static const char *sibling(Maker *maker, const Node *node) {
    const Node *other;
    do other = &maker->nodes[roll(maker->dice, (uint32_t)maker->count)];
    while (other->parent != node->parent);
    return other->name;
}

static const char *some_event(Maker *maker) {
    static const char *const plain[] = {"e1", "e2", "e3"}, *const popped[] = {"popped.s1", "popped.s2", "popped.*"};
    if (maker->wildcard && one_in(maker->dice, 8)) return "*";
    if (maker->stack && one_in(maker->dice, 5)) return PICK(maker->dice, popped);
    if (maker->count > maker->tops && maker->nodes[maker->tops].parent == 0 && maker->finals && one_in(maker->dice, 5))
        return "done.s1";
    return PICK(maker->dice, plain);
}

static void vary_timer(Maker *maker, sfsm_trigger_desc *trigger) {
    static const sfsm_duration durations[] = {
        {.seconds = 0.25}, {.seconds = 0.1}, {.code = "0.1 + random() / 2"}, {.code = "flag and 0.25 or 0.4"}};
    const sfsm_duration duration = PICK(maker->dice, durations);
    trigger->after = 0;
    trigger->after_code = NULL;
    if ((trigger->when.fn || trigger->when.code) && one_in(maker->dice, 2))
        trigger->held = duration;
    else if (one_in(maker->dice, 3))
        trigger->after_code = "random() / 2";
    else
        trigger->every = duration;
}

/* `node` is NULL for the chart. */
static void add_trigger(Maker *maker, const Node *node) {
    test_dice *dice = maker->dice;
    maker->sees_own = maker->own_variables && node;
    sfsm_trigger_desc trigger = {.state = node ? node->name : NULL, .action = rare_callback(maker)};
    sfsm_item sequence[3] = {{0}};
    uint32_t kind = roll(dice, maker->always ? 8 : 7);
    if (kind < 3) trigger.on = some_event(maker);
    if (maker->timers && (kind == 3 || one_in(dice, 12)))
        trigger.after = 0.125 * (1 + roll(dice, 4));
    else if (maker->timers && kind == 4)
        trigger.after_code = "abs(y) + 0.2";
    if (kind == 7) {
        trigger.always = true;
        trigger.when.code = code(maker, "fuel > 0 and B", 3);
        trigger.action = (sfsm_action){.code = "fuel -= 1"};
    } else if (kind > (maker->timers ? 4U : 2U) || one_in(dice, 4)) {
        trigger.when = condition(maker);
    }
    if (maker->richer_timers && !trigger.on && !trigger.always && one_in(dice, 2)) vary_timer(maker, &trigger);
    uint32_t change = roll(dice, maker->stack ? 11 : 6);
    switch (change) {
    case 0: break;
    case 6: trigger.push = top_state(maker); break;
    case 7:
        for (int i = 0; i < 2; i++) sequence[i].name = top_state(maker);
        trigger.sequence = sequence;
        break;
    case 8:
    case 9: trigger.pop = true; break;
    case 10: trigger.reset = any_state(maker); break;
    default: trigger.to = node && change < 4 ? sibling(maker, node) : any_state(maker);
    }
    if (change) trigger.data = maybe_data(maker);
    sfsm_add_trigger(maker->builder, &trigger);
}

static void choose_features(Maker *maker) {
    bool *const in_columns[] = {
        &maker->regions,  &maker->histories,     &maker->finals,          &maker->stack,         &maker->chart_triggers,
        &maker->wildcard, &maker->richer_timers, &maker->string_routines, &maker->own_variables, &maker->always};
    bool *const by_row[] = {&maker->steps, &maker->data, &maker->requests, &maker->kept_events, &maker->imports};
    test_dice *dice = maker->dice;
    uint32_t richness = one_in(dice, 2) ? 6 : roll(dice, 3);
    for (size_t i = 0; i < sizeof in_columns / sizeof *in_columns; i++) *in_columns[i] = roll(dice, 8) < richness;
    for (size_t i = 0; i < sizeof by_row / sizeof *by_row; i++)
        *by_row[i] = roll(dice, 8) < richness && !maker->desc->columns;
    maker->nesting = !one_in(dice, 3);
    maker->timers = !one_in(dice, 3);
    maker->callbacks = !one_in(dice, 3);
    maker->functions = roll(dice, 3);
}

/* Of the functions that strings call, the first needs nothing of its machine, and the second reads and writes it. */
static sfsm_value above(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call, (void)count;
    return sfsm_boolean(args[0].as.number > 0.5);
}

static sfsm_value bump(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)args, (void)count;
    const sfsm_id z = sfsm_var_id(sfsm_chart_of(call->machine), "z");
    const double bumped = sfsm_var(call->machine, z).as.number + 0.25;
    sfsm_set_var(call->machine, z, sfsm_number(bumped));
    return sfsm_boolean(bumped > 2.5);
}

sfsm_chart *random_chart(test_dice *dice, const random_chart_desc *desc, sfsm_error *error) {
    Maker made = {.dice = dice, .desc = desc}, *maker = &made;
    choose_features(maker);
    lay_out(maker);
    const sfsm_field vars[] = {{"x", sfsm_number(0)},
                               {"y", sfsm_number(1)},
                               {"z", sfsm_number(2)},
                               {"fuel", sfsm_number(3)},
                               {"flag", sfsm_boolean(false)},
                               {"word", sfsm_text("")},
                               {0}};
    const sfsm_function functions[] = {
        {"above", maker->count % 2 ? "n->b" : NULL, above, NULL}, {"bump", "->b", bump, NULL}, {0}};
    maker->builder =
        sfsm_begin(&(sfsm_chart_desc){.name = "random",
                                      .vars = vars,
                                      .functions = maker->imports ? functions : NULL,
                                      .shared = (sfsm_field[]){{"limit", sfsm_number(1.5)}, {0}},
                                      .update = maker->chart_triggers ? rare_callback(maker) : (sfsm_action){0},
                                      .budget = 100,
                                      .allocator = desc->allocator});
    for (int i = 0; i < maker->count; i++) add_state(maker, &maker->nodes[i]);
    for (uint32_t count = maker->chart_triggers ? 1 + roll(dice, 2) : 0; count--;) add_trigger(maker, NULL);
    /* The events are declared where nothing listens for them, unless a call goes there. */
    sfsm_add_state(maker->builder, &(sfsm_state_desc){.name = "aside"});
    sfsm_add_trigger(
        maker->builder,
        &(sfsm_trigger_desc){.state = "aside", .on_any = (const char *[]){"e1", "e2", "e3", NULL}, .to = "s1"});
    for (const Node *node = maker->nodes; node < maker->nodes + maker->count; node++)
        for (uint32_t count = node->step || node->final || node->history ? 0 : 1 + roll(dice, 3); count--;)
            add_trigger(maker, node);
    return sfsm_build(maker->builder, error);
}
