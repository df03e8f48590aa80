/* Turns the pieces of one file into sections, lines and commands. This is where the built-in tags get their meaning. */
#include "compiler.h"

static uint32_t current_section(const FileCompiler *c) { return c->macro == NOWHERE ? c->label : c->macro; }
static uint32_t open_ifs(const FileCompiler *c) { return c->ifs.count - c->ifs_outside_macro; }

static bool start_line(FileCompiler *c) {
    Scenario *s = c->scenario;
    Line line = {.first = s->commands.count, .section = current_section(c), .number = c->number};
    if (s->lines.count && LAST(s->lines).section == line.section && LAST(s->lines).number == line.number) return true;
    s->sections.items[line.section].end = s->lines.count + 1;
    return ADD(s, s->lines, line);
}

/* Returns the command's index, or NOWHERE once memory has run out. `piece` may be NULL. */
static uint32_t emit(FileCompiler *c, CommandKind kind, const Piece *piece) {
    Scenario *s = c->scenario;
    if (s->fatal.status || !start_line(c)) return NOWHERE;
    Command command = {.kind = (uint8_t)kind, .text = "", .line = s->lines.count - 1, .target = NOWHERE};
    if (piece) {
        command.text = piece->text;
        command.attributes = piece->attributes;
        command.attribute_count = piece->attribute_count;
        command.passes_all = piece->passes_all;
    }
    const Attribute *condition = sfi_attribute(&command, "cond");
    command.guard = condition ? condition->text : open_ifs(c) ? LAST(c->ifs).guard : NULL;
    if (!ADD(s, s->commands, command)) return NOWHERE;
    LAST(s->lines).count++;
    if (!command.guard && (kind == COMMAND_JUMP || kind == COMMAND_RETURN || kind == COMMAND_END_FILE ||
                           (kind == COMMAND_TAG && strcmp(command.text, "s") == 0)))
        s->sections.items[current_section(c)].stops = true;
    return s->commands.count - 1;
}

/* Aims a command at the next to be emitted, and returns its old target. */
static uint32_t aim_here(FileCompiler *c, uint32_t command) {
    if (command == NOWHERE) return NOWHERE;
    uint32_t *target = &c->scenario->commands.items[command].target, old = *target;
    *target = c->scenario->commands.count;
    return old;
}

static const Attribute *attribute_of(const Piece *piece, const char *name) {
    return sfi_attribute(&(Command){.attributes = piece->attributes, .attribute_count = piece->attribute_count}, name);
}

/* ---- Sections ---- */

/* A name that is taken passes to the new section. */
static uint32_t add_section(FileCompiler *c, Directory *directory, const char *name) {
    Scenario *s = c->scenario;
    Section section = {.name = name, .file = c->file, .first = s->lines.count};
    sfsm_id id = sfi_names_add(&directory->names, &s->arena, name);
    if (!sfi_allocated(s, id != SFSM_NONE) || !ADD(s, s->sections, section)) return NOWHERE;
    if (id > directory->sections.count && !ADD(s, directory->sections, 0)) return NOWHERE;
    return directory->sections.items[id - 1] = s->sections.count - 1;
}

static uint32_t number_of(const Scenario *s, uint32_t section) {
    return s->lines.items[s->sections.items[section].first].number;
}

static void open_label(FileCompiler *c, const Piece *piece) {
    Scenario *s = c->scenario;
    c->label = add_section(c, &s->files.items[c->file].labels, piece->text);
    if (c->label == NOWHERE) return;
    LAST(s->sections).title = piece->title;
    LAST(s->sections).label = ++s->label_count;
    emit(c, *piece->text ? COMMAND_LABEL : COMMAND_NOTHING, piece);
}

static void add_label(FileCompiler *c, const Piece *piece) {
    Scenario *s = c->scenario;
    uint32_t same = sfi_directory_find(&s->files.items[c->file].labels, piece->text);
    if (!*piece->text)
        REPORT(c, "this label has no name; in text, write '\\*'");
    else if (c->macro != NOWHERE)
        REPORT(c, "a macro cannot hold a label; is an [endmacro] missing?");
    else if (same != NOWHERE)
        REPORT(c, "the label '*%.200s' is already on line %lu", piece->text, (unsigned long)number_of(s, same));
    else
        open_label(c, piece);
}

/* ---- if ---- */

static void add_test(FileCompiler *c, const Piece *piece) {
    const Attribute *test = attribute_of(piece, "exp");
    LAST(c->ifs).guard = test ? test->text : "";
    LAST(c->ifs).test = emit(c, COMMAND_IF, piece);
}

static void add_if(FileCompiler *c, const Piece *piece) {
    OpenIf open = {.skips = NOWHERE, .number = c->number};
    if (ADD(c->scenario, c->ifs, open)) add_test(c, piece);
}

static bool end_branch(FileCompiler *c, const Piece *piece) {
    if (!open_ifs(c) || LAST(c->ifs).test == NOWHERE) {
        REPORT(c, open_ifs(c) ? "this [%s] follows an [else]" : "this [%s] has no [if]", piece->text);
        return false;
    }
    OpenIf *open = &LAST(c->ifs);
    uint32_t skip = emit(c, COMMAND_SKIP, NULL);
    if (skip == NOWHERE) return false;
    c->scenario->commands.items[skip].target = open->skips;
    open->skips = skip;
    aim_here(c, open->test);
    open->test = NOWHERE;
    open->guard = "else";
    return true;
}

static void add_elsif(FileCompiler *c, const Piece *piece) {
    if (end_branch(c, piece)) add_test(c, piece);
}

static void add_else(FileCompiler *c, const Piece *piece) {
    if (end_branch(c, piece)) emit(c, COMMAND_NOTHING, piece);
}

static void close_if(FileCompiler *c) {
    OpenIf open = c->ifs.items[--c->ifs.count];
    aim_here(c, open.test);
    while (open.skips != NOWHERE) open.skips = aim_here(c, open.skips);
}

static void add_endif(FileCompiler *c, const Piece *piece) {
    if (open_ifs(c))
        close_if(c);
    else
        REPORT(c, "this [endif] has no [if]");
    emit(c, COMMAND_NOTHING, piece);
}

static void refuse_open_ifs(FileCompiler *c) {
    while (open_ifs(c)) {
        sfi_report(c->scenario, NULL, c->file, LAST(c->ifs).number, "this [if] has no [endif]");
        close_if(c);
    }
}

/* ---- Macros ---- */

typedef struct BuiltIn {
    const char *name;
    void (*add)(FileCompiler *c, const Piece *piece); /* for the tags that give a file its structure */
    CommandKind kind;
    AttributeKind exp; /* ATTRIBUTE_TEXT if it takes no expression */
} BuiltIn;

static const BuiltIn *find_built_in(const char *name);

static void add_macro(FileCompiler *c, const Piece *piece) {
    Scenario *s = c->scenario;
    if (c->macro != NOWHERE) {
        REPORT(c, "a macro cannot hold another; is an [endmacro] missing?");
        return;
    }
    const Attribute *attribute = attribute_of(piece, "name");
    const char *name = attribute && attribute->kind == ATTRIBUTE_TEXT ? attribute->text : "";
    uint32_t same = sfi_directory_find(&s->macros, name);
    if (!*name)
        REPORT(c, "[macro] needs a name, in plain text");
    else if (find_built_in(name))
        REPORT(c, "[%s] is built in, so a macro cannot have that name", name);
    else if (same != NOWHERE)
        sfi_report(s, "duplicate-macro", c->file, c->number,
                   "the macro [%.200s] is defined twice; this replaces the one at %s:%lu", name,
                   s->files.items[s->sections.items[same].file].name, (unsigned long)number_of(s, same));
    c->macro_skip = emit(c, COMMAND_SKIP, piece);
    c->macro = add_section(c, &s->macros, name);
    c->ifs_outside_macro = c->ifs.count;
    s->macro_definitions++;
    emit(c, COMMAND_NOTHING, NULL);
}

static void close_macro(FileCompiler *c) {
    refuse_open_ifs(c);
    emit(c, COMMAND_END_MACRO, NULL);
    aim_here(c, c->macro_skip);
    c->macro = NOWHERE;
    c->ifs_outside_macro = 0;
}

static void add_endmacro(FileCompiler *c, const Piece *piece) {
    if (c->macro == NOWHERE)
        REPORT(c, "this [%s] has no [macro]", piece->text);
    else
        close_macro(c);
}

/* ---- Tags ---- */

static void add_endscript(FileCompiler *c, const Piece *piece) { REPORT(c, "this [%s] has no [iscript]", piece->text); }

static const BuiltIn *find_built_in(const char *name) {
    static const BuiltIn built_ins[] = {
        {"jump", .kind = COMMAND_JUMP},
        {"call", .kind = COMMAND_CALL},
        {"return", .kind = COMMAND_RETURN},
        {"clearstack", .kind = COMMAND_CLEAR_STACK},
        {"link", .kind = COMMAND_CHOICE},
        {"glink", .kind = COMMAND_CHOICE},
        {"eval", .kind = COMMAND_EVAL, .exp = ATTRIBUTE_STATEMENTS},
        {"emb", .kind = COMMAND_EMBED, .exp = ATTRIBUTE_VALUE},
        {"if", .add = add_if, .exp = ATTRIBUTE_CONDITION},
        {"elsif", .add = add_elsif, .exp = ATTRIBUTE_CONDITION},
        {"else", .add = add_else},
        {"endif", .add = add_endif},
        {"macro", .add = add_macro},
        {"endmacro", .add = add_endmacro},
        {"endscript", .add = add_endscript},
    };
    for (size_t i = 0; i < COUNT_OF(built_ins); i++)
        if (built_ins[i].name[0] == name[0] && strcmp(built_ins[i].name, name) == 0) return &built_ins[i];
    return NULL;
}

static void mark_as_code(FileCompiler *c, Attribute *attribute, AttributeKind kind) {
    if (attribute->kind != ATTRIBUTE_PARAMETER)
        attribute->kind = kind;
    else
        REPORT(c, "'%s' is compiled with the file, so a macro cannot pass it in; write %s=\"mp.%.80s\" for the value",
               attribute->name, attribute->name, attribute->text);
}

static void add_tag(FileCompiler *c, const Piece *piece) {
    static const BuiltIn ordinary = {.kind = COMMAND_TAG};
    const BuiltIn *tag = find_built_in(piece->text);
    if (!tag) tag = &ordinary;
    const Attribute *exp = attribute_of(piece, "exp");
    for (uint32_t i = 0; i < piece->attribute_count; i++) {
        Attribute *attribute = &piece->attributes[i];
        if (strcmp(attribute->name, "cond") == 0)
            mark_as_code(c, attribute, ATTRIBUTE_CONDITION);
        else if (attribute == exp && tag->exp)
            mark_as_code(c, attribute, tag->exp);
    }
    if (tag->exp && !exp) REPORT(c, "[%s] needs an expression: exp=\"...\"", piece->text);
    if (tag->kind == COMMAND_CHOICE && exp && *exp->text)
        REPORT(c, "a choice does not run 'exp'; put an [eval] under the label that it leads to");
    if (tag->add && attribute_of(piece, "cond")) REPORT(c, "[%s] cannot have 'cond'", piece->text);
    if (piece->passes_all && c->macro == NOWHERE) REPORT(c, "'*' passes on a macro's attributes, but this is no macro");
    if (tag->add)
        tag->add(c, piece);
    else
        emit(c, tag->kind, piece);
}

void sfi_add_piece(FileCompiler *c, const Piece *piece) {
    switch (piece->kind) {
    case PIECE_TEXT: emit(c, COMMAND_TEXT, piece); break;
    case PIECE_SPEAKER: emit(c, COMMAND_SPEAKER, piece); break;
    case PIECE_LABEL: add_label(c, piece); break;
    case PIECE_TAG: add_tag(c, piece); break;
    }
}

void sfi_compile_file(Scenario *s, uint32_t file, const char *text, size_t length) {
    FileCompiler c = {.scenario = s, .file = file, .macro = NOWHERE};
    open_label(&c, &(Piece){.text = ""});
    if (s->fatal.status) return;
    sfi_read_pieces(&c, text, length);
    if (c.macro != NOWHERE && !s->fatal.status) {
        sfi_report(s, NULL, file, number_of(s, c.macro), "this [macro] has no [endmacro]");
        close_macro(&c);
    }
    refuse_open_ifs(&c);
    /* On a line of its own, so that the last line keeps its fingerprint when more are added. */
    c.number++;
    emit(&c, COMMAND_END_FILE, NULL);
    FREE_ARRAY(sfi_scenario_allocator(s), c.ifs);
}
