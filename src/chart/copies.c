/* Copies what descriptions point at into the chart, which keeps them for as long as it lives. */
#include "../base/copy.h"
#include "builder.h"

static void copy_text(sfsm_builder *builder, const char **text) {
    if (!*text || !sfi_building(builder)) return;
    size_t length = strlen(*text);
    if (length > SFSM_MAX_TEXT)
        sfi_refuse_limit(builder, "bytes in a name or string", SFSM_MAX_TEXT);
    else if ((*text = sfi_arena_copy(&builder->chart->arena, *text, length)) == NULL)
        sfi_builder_no_memory(builder);
}

static void copy_file_name(sfsm_builder *builder, const char **file, const char *usual) {
    if (!*file || (usual && strcmp(*file, usual) == 0))
        *file = usual;
    else
        copy_text(builder, file);
}

static void copy_value(sfsm_builder *builder, const char *key, sfsm_value *value) {
    sfsm_chart *chart = builder->chart;
    if (value->type < SFSM_TEXT || !sfi_building(builder)) return;
    sfsm_status status = RESERVE(&chart->arena.allocator, chart->values, 1)
                             ? sfi_copy(&chart->arena.allocator, *value, value)
                             : SFSM_NO_MEMORY;
    if (status == SFSM_OK)
        chart->values.items[chart->values.count++] = *value;
    else
        sfi_error(&builder->error, status, "in '%s': %s", key, sfi_keep_failure(status));
}

/* Each item of a description's arrays starts with a name, which is NULL in the last. This copies the array and the
 * names, and returns NULL if there is no array or that failed. */
static void *copy_array(sfsm_builder *builder, const void *items, size_t size) {
    if (!items || !sfi_building(builder)) return NULL;
    size_t count = 0;
    while (*(const char *const *)(const void *)((const char *)items + count * size)) count++;
    char *copy = sfi_chart_alloc(builder, count + 1, size);
    if (!copy) return NULL;
    memcpy(copy, items, count * size);
    for (size_t i = 0; i < count; i++) copy_text(builder, (const char **)(void *)(copy + i * size));
    return sfi_building(builder) ? copy : NULL;
}

static void copy_names(sfsm_builder *builder, const char *const **names) {
    *names = (const char *const *)copy_array(builder, (const void *)*names, sizeof **names);
}

/* A field that holds a table is refused later, by its type. */
static void copy_fields(sfsm_builder *builder, const sfsm_field **fields) {
    sfsm_field *copy = copy_array(builder, *fields, sizeof *copy);
    *fields = copy;
    for (; copy && copy->name; copy++) {
        sfsm_value *value = &copy->value;
        if (value->type != SFSM_TEXT) continue;
        if (value->length > SFSM_MAX_TEXT) {
            sfi_refuse_limit(builder, "bytes in a text", SFSM_MAX_TEXT);
            return;
        }
        *value = sfsm_bytes(sfi_arena_copy(&builder->chart->arena, value->as.text, value->length), value->length);
        if (!value->as.text) sfi_builder_no_memory(builder);
    }
}

static void copy_code(sfsm_builder *builder, const char *key, bool has_function, const char **code) {
    if (has_function && *code) sfi_refuse(builder, "'%s' is both a function and a string", key);
    copy_text(builder, code);
}

static void copy_action(sfsm_builder *builder, const char *key, sfsm_action *action) {
    copy_code(builder, key, action->fn != NULL, &action->code);
}

bool sfi_copy_chart_desc(sfsm_builder *builder, sfsm_chart_desc *desc) {
    copy_text(builder, &desc->name);
    copy_text(builder, &desc->file);
    copy_action(builder, "enter", &desc->enter);
    copy_action(builder, "exit", &desc->exit);
    copy_action(builder, "update", &desc->update);
    copy_text(builder, &desc->initial);
    copy_value(builder, "meta", &desc->meta);
    copy_value(builder, "version", &desc->version);
    copy_fields(builder, &desc->vars);
    copy_fields(builder, &desc->shared);
    copy_fields(builder, &desc->buffer);
    copy_names(builder, &desc->imports);
    copy_names(builder, &desc->sends);
    copy_names(builder, &desc->without);
    sfsm_function *function = copy_array(builder, desc->functions, sizeof *function);
    for (desc->functions = function; function && function->name; function++) copy_text(builder, &function->signature);
    return sfi_building(builder);
}

/* A scenario's `read` can be called only while its state is added. What it gives is kept, so that a chart which extends
 * this one can compile the same files. */
typedef struct KeptFiles {
    sfsm_builder *builder; /* NULL once the first reading is over */
    sfsm_value (*read)(void *user, const char *path, sfsm_error *error);
    void *user;
    const KeptFile *first;
} KeptFiles;

static sfsm_value read_kept_file(void *user, const char *path, sfsm_error *error) {
    KeptFiles *files = user;
    if (!files->builder) {
        const KeptFile *file = files->first;
        while (file && strcmp(file->path, path) != 0) file = file->next;
        return file ? file->text : sfsm_nil();
    }
    sfsm_value text = files->read(files->user, path, error);
    if (text.type != SFSM_TEXT || text.length > SFSM_MAX_SCENARIO) return text;
    Arena *arena = &files->builder->chart->arena;
    KeptFile *file = sfi_arena_alloc(arena, sizeof *file);
    const char *name = file ? sfi_arena_copy(arena, path, strlen(path)) : NULL;
    const char *copy = name ? sfi_arena_copy(arena, text.as.text, text.length) : NULL;
    if (!copy) {
        sfi_no_memory(error);
        return sfsm_nil();
    }
    *file = (KeptFile){name, sfsm_bytes(copy, text.length), files->first};
    files->first = file;
    return file->text;
}

const KeptFile *sfi_kept_files(const sfsm_scenario_desc *desc) {
    return desc->read == read_kept_file ? ((const KeptFiles *)desc->user)->first : NULL;
}

static void copy_scenario(sfsm_builder *builder, sfsm_scenario_desc *desc) {
    copy_text(builder, &desc->file);
    copy_text(builder, &desc->within);
    KeptFiles *files = desc->file && desc->read ? sfi_chart_alloc(builder, 1, sizeof *files) : NULL;
    if (!files) return;
    *files = (KeptFiles){.read = desc->read, .user = desc->user};
    desc->read = read_kept_file;
    desc->user = files;
}

bool sfi_read_scenario_of(sfsm_builder *builder, StateDraft *draft, bool first) {
    sfsm_state_desc desc = *draft->layer->merged;
    KeptFiles *files = first && desc.scenario.read ? desc.scenario.user : NULL;
    if (files) files->builder = builder;
    bool read = sfi_read_scenario(builder, &desc);
    if (files) files->builder = NULL;
    draft->play = desc.run;
    return read;
}

bool sfi_copy_state_desc(sfsm_builder *builder, sfsm_state_desc *desc) {
    copy_text(builder, &desc->name);
    copy_text(builder, &desc->parent);
    copy_file_name(builder, &desc->file, builder->declaration->desc.file);
    for (int i = 0; i < CALLBACK_COUNT; i++)
        copy_action(builder, sfi_callback_names[i], (sfsm_action *)sfi_callback_desc(desc, (Callback)i));
    copy_code(builder, "routine", desc->routine.fn != NULL, &desc->routine.code);
    copy_scenario(builder, &desc->scenario);
    copy_text(builder, &desc->initial);
    copy_value(builder, "data", &desc->data);
    copy_value(builder, "meta", &desc->meta);
    copy_fields(builder, &desc->vars);
    copy_fields(builder, &desc->buffer);
    copy_names(builder, &desc->defer);
    copy_names(builder, &desc->tags);
    copy_names(builder, &desc->without);
    sfsm_connection *connection = copy_array(builder, desc->connect, sizeof *connection);
    for (desc->connect = connection; connection && connection->name; connection++)
        copy_text(builder, &connection->outer);
    return sfi_building(builder);
}

bool sfi_copy_trigger_desc(sfsm_builder *builder, sfsm_trigger_desc *desc, const char *usual_file) {
    copy_file_name(builder, &desc->file, usual_file);
    copy_text(builder, &desc->on);
    copy_names(builder, &desc->on_any);
    copy_code(builder, "when", desc->when.fn != NULL, &desc->when.code);
    copy_action(builder, "action", &desc->action);
    copy_code(builder, "after", desc->after_fn != NULL, &desc->after_code);
    copy_code(builder, "every", desc->every.fn != NULL, &desc->every.code);
    copy_code(builder, "held", desc->held.fn != NULL, &desc->held.code);
    copy_text(builder, &desc->to);
    copy_text(builder, &desc->push);
    copy_text(builder, &desc->reset);
    copy_value(builder, "data", &desc->data);
    sfsm_item *item = copy_array(builder, desc->sequence, sizeof *item);
    for (desc->sequence = item; item && item->name; item++) copy_value(builder, "push", &item->data);
    return sfi_building(builder);
}
