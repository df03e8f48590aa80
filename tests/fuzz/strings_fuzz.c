/* Fuzzes the string compiler: the bytes are tried as statements, a routine, a condition and a timer. What compiles must
 * give the same results in a lone machine and in a crowd. */
#include <math.h>
#include <stdlib.h>

#include "heap.h"

static sfsm_value last(const sfsm_call *call, const sfsm_value *args, int count) {
    (void)call;
    return count ? args[count - 1] : sfsm_nil();
}

static sfsm_chart *compile(test_heap *heap, const char *update, const char *routine, const sfsm_trigger_desc *trigger) {
    static const sfsm_function functions[] = {{"f", NULL, last, NULL}, {"g", "sn->n", last, NULL}, {0}};
    const sfsm_field vars[] = {
        {"x", sfsm_number(1.5)}, {"y", sfsm_number(-2)}, {"p", sfsm_boolean(true)}, {"s", sfsm_text("10")}, {0}};
    const sfsm_field data[] = {{"n", sfsm_number(3)}, {"s", sfsm_text("text")}, {"t", sfsm_fields(vars)}, {0}};
    sfsm_error error;
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "fuzz",
                                                    .vars = vars,
                                                    .shared = (sfsm_field[]){{"u", sfsm_number(2)}, {0}},
                                                    .functions = functions,
                                                    .budget = 20,
                                                    .allocator = heap_allocator(heap)});
    sfsm_add_state(
        b, &(sfsm_state_desc){.name = "a", .update.code = update, .routine.code = routine, .data = sfsm_fields(data)});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "b"});
    sfsm_add_trigger(b, trigger);
    sfsm_chart *chart = sfsm_build(b, &error);
    if (!chart && (error.status >= 0 || !error.message[0])) abort();
    return chart;
}

static bool is_same(sfsm_value a, sfsm_value b) {
    if (a.type == SFSM_NUMBER) return a.as.number == b.as.number || (isnan(a.as.number) && isnan(b.as.number));
    return a.type == SFSM_TEXT ? strcmp(a.as.text, b.as.text) == 0 : a.as.boolean == b.as.boolean;
}

static void run(sfsm_chart *chart) {
    enum { MEMBERS = 3 };
    if (!chart) return;
    sfsm_crowd *crowd = sfsm_crowd_new(chart, NULL, NULL);
    sfsm_machine *alone[MEMBERS];
    for (int i = 0; i < MEMBERS; i++) {
        sfsm_machine_desc desc = {.vars = (sfsm_field[]){{"x", sfsm_number(i - 1)}, {"p", sfsm_boolean(i == 1)}, {0}}};
        sfsm_spawn(crowd, &desc, NULL);
        alone[i] = sfsm_new(chart, &desc, NULL);
        sfsm_update(alone[i], 0.5);
    }
    sfsm_crowd_update(crowd, 0.5);
    for (int i = 0; i < MEMBERS; i++) {
        sfsm_machine *member = sfsm_crowd_at(crowd, (size_t)i);
        if (sfsm_state(member) != sfsm_state(alone[i]) || sfsm_random(member) != sfsm_random(alone[i])) abort();
        for (sfsm_id var = 1; var <= sfsm_count(chart, SFSM_VAR); var++)
            if (!is_same(sfsm_var(member, var), sfsm_var(alone[i], var))) abort();
        sfsm_free(alone[i]);
    }
    sfsm_crowd_free(crowd);
    sfsm_release(sfsm_describe(chart));
    sfsm_chart_free(chart);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    test_heap heap = {0};
    char *code = calloc(size + 1, 1);
    if (!code) return 0;
    memcpy(code, bytes, size);
    run(compile(&heap, code, NULL, &(sfsm_trigger_desc){.on = "e"}));
    run(compile(&heap, NULL, code, &(sfsm_trigger_desc){.on = "e"}));
    run(compile(&heap, NULL, NULL, &(sfsm_trigger_desc){.state = "a", .every.code = code, .action.code = "x += 1"}));
    run(compile(&heap, NULL, NULL, &(sfsm_trigger_desc){.state = "a", .when.code = code, .to = "b"}));
    run(compile(&heap, NULL, NULL, &(sfsm_trigger_desc){.state = "a", .after_code = code, .to = "b"}));
    free(code);
    if (heap.blocks) abort();
    return 0;
}
