/* Writes out the calls that declared a chart, so that a tool can make them again. */
#include "../base/copy.h"
#include "../base/record.h"
#include "declaration.h"

/* clang-format off */
#define MEMBER_KINDS(X)                                                                                                \
    X(text)                                                                                                            \
    X(flag) X(seconds) X(line) X(budget) X(history) X(value) X(fields) X(names) X(connections) X(items) X(functions)   \
        X(chart) X(files) X(native)
/* clang-format on */

#define AS_CONSTANT(name) MEMBER_##name,
#define AS_NAME(name) #name,
typedef enum MemberKind { MEMBER_KINDS(AS_CONSTANT) } MemberKind;
static const char *const kind_names[] = {MEMBER_KINDS(AS_NAME)};

/* A member of a description. tests/tools/compile_test.lua fails if the public headers have one that is not here. */
typedef struct DescMember {
    const char *name;
    MemberKind kind;
    size_t offset, user_offset;
} DescMember;

/* clang-format off */
#define MEMBER(kind, name) {#name, MEMBER_##kind, offsetof(DESC, name), 0}
#define NATIVE(name, user) {#name, MEMBER_native, offsetof(DESC, name), offsetof(DESC, user)}
#define CODE_OR_NATIVE(name) MEMBER(text, name.code), NATIVE(name.fn, name.user)
#define DURATION(name) MEMBER(flag, name.given), MEMBER(seconds, name.seconds), CODE_OR_NATIVE(name)

#define DESC sfsm_chart_desc
static const DescMember chart_members[] = {
    MEMBER(text, name), MEMBER(chart, extends), MEMBER(names, without), MEMBER(fields, vars), MEMBER(fields, shared),
    MEMBER(functions, functions), MEMBER(names, imports), MEMBER(names, sends), MEMBER(fields, buffer),
    CODE_OR_NATIVE(enter), CODE_OR_NATIVE(update), CODE_OR_NATIVE(exit), MEMBER(text, initial),
    MEMBER(flag, starts_empty), MEMBER(budget, budget), MEMBER(value, version), NATIVE(migrate, user),
    MEMBER(value, meta), MEMBER(text, file), MEMBER(line, line), {0}};
#undef DESC

#define DESC sfsm_state_desc
static const DescMember state_members[] = {
    MEMBER(text, name), MEMBER(text, parent), MEMBER(flag, extends), MEMBER(names, without), MEMBER(chart, use),
    MEMBER(connections, connect), MEMBER(flag, parallel), MEMBER(flag, final), MEMBER(flag, opaque),
    MEMBER(history, history), MEMBER(text, initial), MEMBER(fields, vars), MEMBER(names, tags), MEMBER(fields, buffer),
    MEMBER(names, defer), CODE_OR_NATIVE(enter), CODE_OR_NATIVE(update), CODE_OR_NATIVE(exit), CODE_OR_NATIVE(pause),
    CODE_OR_NATIVE(resume), CODE_OR_NATIVE(draw), CODE_OR_NATIVE(run), CODE_OR_NATIVE(routine),
    MEMBER(text, scenario.file), MEMBER(files, scenario), MEMBER(flag, scenario.lenient), MEMBER(value, data),
    MEMBER(value, meta), MEMBER(text, file), MEMBER(line, line), {0}};
#undef DESC

#define DESC sfsm_trigger_desc
static const DescMember trigger_members[] = {
    MEMBER(text, state), MEMBER(text, on), MEMBER(names, on_any), CODE_OR_NATIVE(when), MEMBER(flag, timed),
    MEMBER(seconds, after), MEMBER(text, after_code), NATIVE(after_fn, after_user), DURATION(every), DURATION(held),
    MEMBER(flag, always), CODE_OR_NATIVE(action), MEMBER(text, to), MEMBER(text, push), MEMBER(items, sequence),
    MEMBER(flag, pop), MEMBER(text, reset), MEMBER(flag, reenter), MEMBER(value, data), MEMBER(text, file),
    MEMBER(line, line), {0}};
#undef DESC

#define DESC sfsm_novel_desc
static const DescMember novel_members[] = {MEMBER(seconds, speed), MEMBER(flag, instant), {0}};
#undef DESC
/* clang-format on */

typedef struct CallWriter {
    Writer writer;
    ARRAY(const sfsm_chart *) charts;
    AddressMap numbers; /* of those charts */
} CallWriter;

/* The number of a chart that this one is made from. The first mention puts it on the list. */
static sfsm_value number_of(CallWriter *w, const sfsm_chart *chart) {
    const sfsm_value *known = sfi_map_find(&w->numbers, chart);
    if (known) return *known;
    sfsm_value number = sfsm_number(w->charts.count + 1.0);
    if (!APPEND(w->writer.allocator, w->charts, chart) || !sfi_map_put(&w->numbers, w->writer.allocator, chart, number))
        w->writer.status = SFSM_NO_MEMORY;
    return number;
}

static void write_pair(Writer *writer, sfsm_record *list, const char *name, sfsm_value value) {
    sfsm_record *pair = sfi_write_record(writer, list, NULL);
    sfi_write(writer, pair, "name", sfsm_text(name));
    sfi_write_copy(writer, pair, "value", value);
}

/* Each kind of array becomes a list of records that have a `name` and perhaps a `value`. */
static void write_array(Writer *w, sfsm_record *list, MemberKind kind, const void *items) {
    if (kind == MEMBER_names)
        for (const char *const *name = items; *name; name++) write_pair(w, list, *name, sfsm_nil());
    if (kind == MEMBER_fields)
        for (const sfsm_field *field = items; field->name; field++) write_pair(w, list, field->name, field->value);
    if (kind == MEMBER_connections)
        for (const sfsm_connection *one = items; one->name; one++)
            write_pair(w, list, one->name, sfsm_text(one->outer));
    if (kind == MEMBER_items)
        for (const sfsm_item *item = items; item->name; item++) write_pair(w, list, item->name, item->data);
    if (kind == MEMBER_functions)
        for (const sfsm_function *host = items; host->name; host++)
            write_pair(w, list, host->name, sfsm_boolean(host->fn != NULL));
    if (kind == MEMBER_files)
        for (const KeptFile *file = items; file; file = file->next) write_pair(w, list, file->path, file->text);
}

static sfsm_value unless_zero(double number) { return number != 0 ? sfsm_number(number) : sfsm_nil(); }

/* Nil for a member that is zero. For one that is an array, also nil, with the array in `*items`. */
static sfsm_value read_member(CallWriter *w, const DescMember *member, const char *desc, const void **items) {
    const void *at = desc + member->offset, *pointer;
    void (*function)(void);
    switch (member->kind) {
    case MEMBER_text: return sfsm_text(*(const char *const *)at);
    case MEMBER_flag: return *(const bool *)at ? sfsm_boolean(true) : sfsm_nil();
    case MEMBER_seconds: return unless_zero(*(const double *)at);
    case MEMBER_line: return unless_zero(*(const int *)at);
    case MEMBER_budget: return unless_zero(*(const uint32_t *)at);
    case MEMBER_history: return unless_zero(*(const sfsm_history *)at);
    case MEMBER_value: return *(const sfsm_value *)at;
    case MEMBER_chart: return *(sfsm_chart *const *)at ? number_of(w, *(sfsm_chart *const *)at) : sfsm_nil();
    case MEMBER_files: *items = sfi_kept_files(at); return sfsm_nil();
    case MEMBER_native:
        memcpy(&function, at, sizeof function);
        memcpy(&pointer, desc + member->user_offset, sizeof pointer);
        return function ? sfsm_number((double)(uintptr_t)pointer) : sfsm_nil();
    default: memcpy(items, at, sizeof *items); return sfsm_nil();
    }
}

static void write_call(CallWriter *w, sfsm_record *calls, const char *name, const DescMember *members,
                       const void *desc) {
    sfsm_record *call = sfi_write_record(&w->writer, calls, NULL);
    sfi_write(&w->writer, call, "call", sfsm_text(name));
    for (const DescMember *member = members; member->name; member++) {
        const void *items = NULL;
        sfsm_value value = read_member(w, member, desc, &items);
        if (value.type == SFSM_NIL && !items) continue;
        sfsm_record *record = sfi_write_record(&w->writer, call, NULL);
        sfi_write(&w->writer, record, "name", sfsm_text(member->name));
        sfi_write(&w->writer, record, "kind", sfsm_text(kind_names[member->kind]));
        if (items)
            write_array(&w->writer, sfi_write_record(&w->writer, record, "value"), member->kind, items);
        else
            sfi_write_copy(&w->writer, record, "value", value);
    }
}

static bool is_within(GivenRange range, uint32_t index) { return index >= range.first && index < range.end; }

static void write_calls(CallWriter *w, sfsm_record *calls, const Declaration *given) {
    write_call(w, calls, "chart", chart_members, &given->desc);
    for (uint32_t i = 0; i < given->given_states.count; i++)
        if (!is_within(given->novel_states, i))
            write_call(w, calls, "state", state_members, given->given_states.items[i]);
        else if (i == given->novel_states.first)
            write_call(w, calls, "novel", novel_members, &given->novel);
    for (uint32_t i = 0; i < given->given_triggers.count; i++)
        if (!is_within(given->novel_triggers, i))
            write_call(w, calls, "trigger", trigger_members, given->given_triggers.items[i]);
}

sfsm_value sfsm_describe_calls(const sfsm_chart *chart) {
    const sfsm_allocator *allocator = &chart->arena.allocator;
    CallWriter w = {.writer = {allocator, SFSM_OK}};
    sfsm_record *root = sfi_write_record(&w.writer, NULL, NULL);
    number_of(&w, chart);
    for (uint32_t i = 0; i < w.charts.count && w.writer.status == SFSM_OK; i++)
        write_calls(&w, sfi_write_record(&w.writer, root, NULL), w.charts.items[i]->declaration);
    FREE_ARRAY(allocator, w.charts);
    sfi_map_free(&w.numbers, allocator);
    sfsm_value description = sfsm_record_value(root);
    if (w.writer.status != SFSM_OK) sfi_clear(&description);
    return description;
}
