-- The C that a compiled chart's calls rest on, in the order in which it is written. `$` stands for the chart's prefix.
-- All but the first are written only if they are used.
return {
  { name = "making", code = [[
#define AS_BOOLEAN(x) {.type = SFSM_BOOLEAN, .as.boolean = (x)}
#define AS_NUMBER(x) {.type = SFSM_NUMBER, .as.number = (x)}
#define AS_FLOAT(x) {.type = SFSM_NUMBER, .tag = SFSM_TAG_FLOAT, .as.number = (x)}
#define AS_WIDE(x, rest) {.type = SFSM_NUMBER, .tag = SFSM_TAG_WIDE, .length = (uint32_t)(rest), .as.number = (x)}
#define AS_TEXT(x) {.type = SFSM_TEXT, .length = sizeof(x) - 1, .as.text = (x)}
#define AS_FIELDS(...) {.type = SFSM_FIELDS, .as.fields = (const sfsm_field[]){__VA_ARGS__, {0}}}

/* After a failure the functions below do nothing, so that it is looked for only once, at the end. */
typedef struct $_Making {
    const sfsm_function *imports;
    sfsm_builder *builder;
    sfsm_chart *charts[CHART_COUNT];
    sfsm_record *tables;
    char *file_text;
    sfsm_error error;
} $_Making;

static void $_begin($_Making *m, const sfsm_chart_desc *desc) {
    m->builder = m->error.status == SFSM_OK ? sfsm_begin(desc) : NULL;
}

static void $_build($_Making *m, size_t number) {
    if (m->error.status == SFSM_OK)
        m->charts[number] = sfsm_build(m->builder, &m->error);
    else
        sfsm_abandon(m->builder);
}

static sfsm_chart *$_finish($_Making *m, sfsm_error *error) {
    for (size_t i = 1; i < sizeof m->charts / sizeof *m->charts; i++) sfsm_chart_free(m->charts[i]);
    sfsm_release(sfsm_record_value(m->tables));
    free(m->file_text);
    if (error) *error = m->error;
    return m->charts[0];
}
]] },

  { name = "import", code = [[
static sfsm_function $_import(const $_Making *m, const char *name) {
    for (const sfsm_function *given = m->imports; given && given->name; given++)
        if (strcmp(given->name, name) == 0) return *given;
    return (sfsm_function){.name = name};
}
]] },

  { name = "table", code = [[
/* Tables are numbered from 1, as they are made. */
static sfsm_value $_table(const $_Making *m, double number) {
    return sfsm_index(sfsm_record_value(m->tables), sfsm_number(number));
}

/* `items` has keys and values by turns, and ends with nil. A record among them is an earlier table's number. */
static void $_make_table($_Making *m, const sfsm_value *items) {
    static const sfsm_error no_memory = {SFSM_NO_MEMORY, "out of memory"};
    if (m->error.status != SFSM_OK) return;
    if (!m->tables) m->tables = sfsm_record_new(NULL);
    sfsm_record *table = m->tables ? sfsm_record_new(NULL) : NULL;
    bool made = table && sfsm_record_append(m->tables, sfsm_record_value(table)) == SFSM_OK;
    for (; made && items->type != SFSM_NIL; items += 2) {
        sfsm_value value = items[1].type == SFSM_RECORD ? $_table(m, items[1].length) : items[1];
        made = sfsm_record_set(table, items[0], value) == SFSM_OK;
    }
    sfsm_release(sfsm_record_value(table));
    if (!made) m->error = no_memory;
}
#define AS_TABLE(number) {.type = SFSM_RECORD, .length = (number)}
]] },

  { name = "read", code = [[
typedef struct $_File {
    const char *path;
    const char *const *lines;
} $_File;

typedef struct $_Reading {
    $_Making *making;
    const $_File *files;
} $_Reading;

static sfsm_value $_read(void *user, const char *path, sfsm_error *error) {
    $_Making *m = (($_Reading *)user)->making;
    const $_File *file = (($_Reading *)user)->files;
    while (file->path && strcmp(file->path, path) != 0) file++;
    if (!file->path) return sfsm_nil();
    size_t length = 0;
    for (const char *const *line = file->lines; *line; line++) length += strlen(*line);
    free(m->file_text);
    char *end = m->file_text = malloc(length + 1);
    if (!end) {
        error->status = SFSM_NO_MEMORY;
        return sfsm_nil();
    }
    for (const char *const *line = file->lines; *line; end += strlen(*line++)) memcpy(end, *line, strlen(*line));
    *end = '\0';
    return sfsm_bytes(m->file_text, length);
}
]] },
}
