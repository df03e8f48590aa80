/* Turns the pieces of one file into sections, lines and commands. This is where the tags that give a file its structure
 * get their meaning. */
#include "compiler.h"

static uint32_t current_section(const FileCompiler *c) { return c->macro == NOWHERE ? c->label : c->macro; }
static uint32_t open_ifs(const FileCompiler *c) { return c->ifs.count - c->ifs_outside_macro; }

static void keep_source(Scenario *s, ScriptLine *line, const char *source, size_t length) {
    const char *text = s->commands.items[line->first].text;
    size_t text_length = strlen(text);
    line->omits_text = text_length <= length && memcmp(source, text, text_length) == 0;
    size_t omitted = line->omits_text ? text_length : 0;
    line->source = sfi_scenario_text(s, source + omitted, length - omitted);
}

/* Keeps the last line as it was written, if it has words to translate. */
static void end_line(FileCompiler *c) {
    Scenario *s = c->scenario;
    if (c->line_has_words) keep_source(s, &LAST(s->lines), c->line_start, (size_t)(c->line_end - c->line_start));
    c->line_has_words = false;
    c->line_start = NULL;
}

static bool start_line(FileCompiler *c) {
    Scenario *s = c->scenario;
    ScriptLine line = {.first = s->commands.count, .section = current_section(c), .number = c->number};
    if (s->lines.count && LAST(s->lines).section == line.section && LAST(s->lines).number == line.number) return true;
    end_line(c);
    s->sections.items[line.section].end = s->lines.count + 1;
    return ADD(s, s->lines, line);
}

/* Returns its number, or 0 once memory has run out. */
static uint32_t add_guard(Scenario *s, const char *condition) {
    return ADD(s, s->guards, condition) ? s->guards.count : 0;
}

/* Returns the command's index, or NOWHERE once memory has run out. `piece` may be NULL. */
static uint32_t emit(FileCompiler *c, CommandKind kind, const Piece *piece) {
    Scenario *s = c->scenario;
    if (s->fatal.status || !start_line(c)) return NOWHERE;
    Command command = {.kind = (uint8_t)kind, .text = "", .line = s->lines.count - 1, .target = NOWHERE};
    command.hash = piece ? piece->hash : sfi_mix_text(0, "");
    command.is_implied = !piece;
    if (piece) {
        command.text = piece->text;
        command.tag = sfi_tag_number(piece->tag);
        command.attributes = piece->attributes;
        command.attribute_count = (uint8_t)piece->attribute_count;
        command.passes_all = piece->passes_all;
        if (!c->line_start) c->line_start = piece->start;
        if (piece->end) c->line_end = piece->end;
        c->line_has_words |= kind == COMMAND_TEXT && piece->text[strspn(piece->text, " \t")];
    }
    const Attribute *condition = sfi_attribute(&command, "cond");
    command.guard = condition ? add_guard(s, condition->text) : open_ifs(c) ? LAST(c->ifs).guard : 0;
    if (!ADD(s, s->commands, command)) return NOWHERE;
    LAST(s->lines).count++;
    if (!command.guard &&
        (kind == COMMAND_JUMP || kind == COMMAND_RETURN || kind == COMMAND_END_FILE || sfi_role(&command) == ROLE_STOP))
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

static Attribute *attribute_of(const Piece *piece, const char *name) {
    Command command = {.attributes = piece->attributes, .attribute_count = (uint8_t)piece->attribute_count};
    return sfi_attribute(&command, name);
}

/* ---- Sections ---- */

bool sfi_directory_set(Scenario *s, Directory *directory, const char *name, uint32_t index) {
    sfsm_id id = sfi_names_add(&directory->names, &s->arena, name);
    if (!sfi_allocated(s, id != SFSM_NONE)) return false;
    if (id > directory->sections.count) return ADD(s, directory->sections, index);
    directory->sections.items[id - 1] = index;
    return true;
}

static uint32_t add_section(FileCompiler *c, Directory *directory, const char *name) {
    Scenario *s = c->scenario;
    Section section = {.name = name, .file = c->file, .first = s->lines.count, .namesake = NOWHERE, .definition = 1};
    if (!ADD(s, s->sections, section) || !sfi_directory_set(s, directory, name, s->sections.count - 1)) return NOWHERE;
    return s->sections.count - 1;
}

static uint32_t number_of(const Scenario *s, uint32_t section) {
    return s->lines.items[s->sections.items[section].first].number;
}

static void open_label(FileCompiler *c, const char *name, const Piece *piece) {
    Scenario *s = c->scenario;
    c->label = add_section(c, &s->files.items[c->file].labels, name);
    if (c->label == NOWHERE) return;
    LAST(s->sections).title = piece ? piece->title : NULL;
    LAST(s->sections).label = ++s->label_count;
    emit(c, piece ? COMMAND_LABEL : COMMAND_NOTHING, piece);
}

/* As in KAG, the second label of a name is NAME:2. Such labels only mark places to save at, so none is "unused". */
static void repeat_label(FileCompiler *c, uint32_t first, const Piece *piece) {
    Scenario *s = c->scenario;
    sfsm_error name;
    do {
        Section *section = &s->sections.items[first];
        sfi_error(&name, SFSM_OK, "%.900s:%lu", section->name, (unsigned long)++section->definition);
    } while (sfi_directory_find(&s->files.items[c->file].labels, name.message) != NOWHERE);
    open_label(c, sfi_scenario_text(s, name.message, strlen(name.message)), piece);
    LAST(s->sections).used = true;
}

/* TyranoScript allows it, for loops and menus within a macro. */
static void add_inner_label(FileCompiler *c, const Piece *piece, uint32_t same) {
    Scenario *s = c->scenario;
    if (same != NOWHERE)
        sfi_report_here(c, "the label '*%.200s' is already on line %lu", piece->text,
                        (unsigned long)number_of(s, same));
    else if (add_section(c, &s->files.items[c->file].labels, piece->text) != NOWHERE)
        LAST(s->sections).end = s->lines.count + 1;
    emit(c, COMMAND_NOTHING, piece);
}

static void add_label(FileCompiler *c, const Piece *piece) {
    Scenario *s = c->scenario;
    uint32_t same = *piece->text ? sfi_directory_find(&s->files.items[c->file].labels, piece->text) : c->named_label;
    if (!*piece->text && (same == NOWHERE || !piece->title)) {
        sfi_report_here(c, "this label has no name; in text, write '\\*'");
    } else if (c->macro != NOWHERE) {
        add_inner_label(c, piece, same);
    } else if (same == NOWHERE) {
        open_label(c, piece->text, piece);
        c->named_label = c->label;
    } else {
        if (*piece->text)
            sfi_report(s, "duplicate-label", c->file, c->number,
                       "the label '*%.200s' is already on line %lu, and that is where jumps go", piece->text,
                       (unsigned long)number_of(s, same));
        c->named_label = same;
        repeat_label(c, same, piece);
    }
}

/* ---- if ---- */

static void add_test(FileCompiler *c, const Piece *piece) {
    const Attribute *test = attribute_of(piece, "exp");
    LAST(c->ifs).guard = add_guard(c->scenario, test ? test->text : "");
    LAST(c->ifs).test = emit(c, piece->tag->kind, piece);
}

static void add_if(FileCompiler *c, const Piece *piece) {
    OpenIf open = {.skips = NOWHERE, .number = c->number};
    if (ADD(c->scenario, c->ifs, open)) add_test(c, piece);
}

static bool end_branch(FileCompiler *c, const Piece *piece) {
    if (!open_ifs(c) || LAST(c->ifs).test == NOWHERE) {
        sfi_report_here(c, open_ifs(c) ? "this [%s] follows an [else]" : "this [%s] has no [if]", piece->text);
        return false;
    }
    OpenIf *open = &LAST(c->ifs);
    uint32_t skip = emit(c, COMMAND_SKIP, NULL);
    if (skip == NOWHERE) return false;
    c->scenario->commands.items[skip].target = open->skips;
    open->skips = skip;
    aim_here(c, open->test);
    open->test = NOWHERE;
    if (!c->else_guard) c->else_guard = add_guard(c->scenario, "else");
    open->guard = c->else_guard;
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
        sfi_report_here(c, "this [%s] has no [if] or [ignore]", piece->text);
    emit(c, COMMAND_NOTHING, piece);
}

static void refuse_open_ifs(FileCompiler *c) {
    uint32_t number = c->number;
    while (open_ifs(c)) {
        uint32_t test = LAST(c->ifs).test;
        bool ignores = test != NOWHERE && c->scenario->commands.items[test].kind == COMMAND_IGNORE;
        c->number = LAST(c->ifs).number;
        sfi_report_here(c, ignores ? "this [ignore] has no [endignore]" : "this [if] has no [endif]");
        close_if(c);
    }
    c->number = number;
}

/* ---- Macros ---- */

/* Both definitions stay, since the one that counts is the one whose line ran last. */
static void redefine_macro(FileCompiler *c, uint32_t same, bool is_conditional) {
    Scenario *s = c->scenario;
    Section *macro = &s->sections.items[c->macro], *old = &s->sections.items[same];
    macro->namesake = same;
    macro->definition = old->definition + 1;
    macro->varies = old->varies = true;
    if (!is_conditional)
        sfi_report(s, "duplicate-macro", c->file, c->number,
                   "the macro [%.200s] is defined twice; once this line has run, it replaces the one at %s:%lu",
                   macro->name, s->files.items[old->file].name, (unsigned long)number_of(s, same));
}

static void add_macro(FileCompiler *c, const Piece *piece) {
    Scenario *s = c->scenario;
    if (c->macro != NOWHERE) {
        sfi_report_here(c, "a macro cannot hold another; is an [endmacro] missing?");
        return;
    }
    const Attribute *attribute = attribute_of(piece, "name");
    const char *name = attribute && attribute->kind == ATTRIBUTE_TEXT ? attribute->text : "";
    const KnownTag *tag = sfi_find_tag(name);
    uint32_t same = sfi_directory_find(&s->macros, name);
    bool is_conditional = open_ifs(c) > 0;
    char folded[FOLDED_NAME_SIZE];
    if (!*name)
        sfi_report_here(c, "[macro] needs a name, in plain text");
    else if (tag && tag->reserved && strcmp(tag->name, name) == 0)
        sfi_report_here(c, "[%s] is built in, so a macro cannot have that name", name);
    c->macro_skip = emit(c, COMMAND_DEFINE, piece);
    c->macro = add_section(c, &s->macros, name);
    if (c->macro == NOWHERE || !sfi_directory_set(s, &s->folded_macros, sfi_fold_case(name, folded), c->macro)) return;
    if (same != NOWHERE) redefine_macro(c, same, is_conditional);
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
        sfi_report_here(c, "this [%s] has no [macro]", piece->text);
    else
        close_macro(c);
}

/* ---- Tags ---- */

static void add_endscript(FileCompiler *c, const Piece *piece) {
    sfi_report_here(c, "this [%s] has no [iscript]", piece->text);
}

typedef void (*AddTag)(FileCompiler *c, const Piece *piece);

/* NULL unless the tag gives a file its structure. */
static AddTag structure_of(const KnownTag *tag) {
    static const struct {
        const char *name;
        AddTag add;
    } structures[] = {{"if", add_if},       {"elsif", add_elsif},       {"else", add_else},
                      {"endif", add_endif}, {"ignore", add_if},         {"endignore", add_endif},
                      {"macro", add_macro}, {"endmacro", add_endmacro}, {"endscript", add_endscript}};
    for (size_t i = 0; tag && tag->reserved && i < COUNT_OF(structures); i++)
        if (sfi_is_same_name(structures[i].name, tag->name)) return structures[i].add;
    return NULL;
}

/* As in KAG, case does not matter in the attributes that the library reads. The host's keep theirs. */
static void fold_attribute(Attribute *attribute, bool is_known_tag) {
    static const char *const names[] = {"cond", "exp", "storage", "target", "name", "text", "time"};
    char buffer[FOLDED_NAME_SIZE];
    const char *folded = sfi_fold_case(attribute->name, buffer);
    for (size_t i = 0; i < (is_known_tag ? COUNT_OF(names) : 1); i++)
        if (sfi_is_same_name(folded, names[i])) attribute->name = names[i];
}

/* Editors write cond="" for a tag that always runs. */
static void drop_empty_condition(Piece *piece) {
    Attribute *condition = attribute_of(piece, "cond");
    if (!condition || condition->text[strspn(condition->text, " ")]) return;
    memmove(condition, condition + 1,
            (size_t)(piece->attributes + --piece->attribute_count - condition) * sizeof *condition);
}

static void add_tag(FileCompiler *c, Piece *piece) {
    const KnownTag *tag = piece->tag = sfi_find_tag(piece->text);
    CommandKind kind = tag ? tag->kind : COMMAND_TAG;
    AddTag add_structure = structure_of(tag);
    for (uint32_t i = 0; i < piece->attribute_count; i++) fold_attribute(&piece->attributes[i], tag != NULL);
    drop_empty_condition(piece);
    if (sfi_runs_exp(kind) && !attribute_of(piece, "exp") && !piece->passes_all)
        sfi_report_here(c, "[%s] needs an expression: exp=\"...\"", piece->text);
    if (add_structure && attribute_of(piece, "cond")) sfi_report_here(c, "[%s] cannot have 'cond'", piece->text);
    if (piece->passes_all && c->macro == NOWHERE)
        sfi_report_here(c, "'*' passes on a macro's attributes, but this is no macro");
    if (add_structure)
        add_structure(c, piece);
    else
        emit(c, kind, piece);
}

static void add_piece(FileCompiler *c, Piece *piece) {
    switch (piece->kind) {
    case PIECE_TEXT: emit(c, COMMAND_TEXT, piece); break;
    case PIECE_SPEAKER: emit(c, COMMAND_SPEAKER, piece); break;
    case PIECE_LABEL: add_label(c, piece); break;
    case PIECE_TAG: add_tag(c, piece); break;
    case PIECE_MISTAKE:
        sfi_report_here(c, "%s", piece->text);
        emit(c, COMMAND_MISTAKE, piece);
        break;
    }
}

void sfi_compile_file(Scenario *s, uint32_t file, const char *text, size_t length) {
    FileCompiler c = {.scenario = s, .file = file, .macro = NOWHERE, .named_label = NOWHERE, .add_piece = add_piece};
    s->edition = sfi_mix_hashes(s->edition, sfi_hash(text, length));
    open_label(&c, "", NULL);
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
