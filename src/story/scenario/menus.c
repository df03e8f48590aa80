/* Works out, before a story runs, which words belong to its links and which [s] ends a menu. */
#include "compiler.h"

static bool has_words(const Command *command) {
    return command->kind == COMMAND_TEXT && command->text[strspn(command->text, " \t")];
}

/* Aims each [link] past its [endlink], which is where a story goes on when the link is hidden. */
static void find_link_ends(Scenario *s) {
    Command *open = NULL;
    for (uint32_t i = 0; i < s->commands.count; i++) {
        Command *command = &s->commands.items[i];
        if (open && s->lines.items[open->line].section != s->lines.items[command->line].section) open = NULL;
        if (sfi_role(command) == ROLE_LINK) open = command;
        if (sfi_role(command) != ROLE_END_LINK || !open) continue;
        open->target = i + 1;
        open = NULL;
    }
}

static void find_links_in_sentences(Scenario *s) {
    bool linking = false;
    for (const ScriptLine *line = s->lines.items; line < s->lines.items + s->lines.count; line++) {
        Command *first = &s->commands.items[line->first];
        bool has_other_words = false;
        for (const Command *c = first; c < first + line->count; c++) {
            if (sfi_role(c) == ROLE_LINK || sfi_role(c) == ROLE_END_LINK)
                linking = sfi_role(c) == ROLE_LINK && c->target != NOWHERE;
            has_other_words |= !linking && has_words(c);
        }
        for (Command *c = first; c < first + line->count; c++)
            c->in_sentence = has_other_words && sfi_role(c) == ROLE_LINK && c->target != NOWHERE;
    }
}

/* The choices that have been passed since the page was last cleared. */
typedef struct Menu {
    bool has_choices;
    bool has_sure_choice; /* one that nothing can hide */
    bool has_fixed_button;
    uint32_t guard; /* of the last that something can */
} Menu;

static const char *plain_text(const Command *command, const char *name) {
    const Attribute *attribute = sfi_attribute(command, name);
    return attribute ? attribute->text : NULL;
}

/* A script that has the engine run tags is passed over, and the [s] that waits for it is then no ending. */
bool sfi_may_offer(const Command *command) {
    const char *body = command->kind == COMMAND_SCRIPT ? plain_text(command, "body") : NULL;
    return command->kind == COMMAND_CHOICE || (body && strstr(body, "startTag"));
}

static bool are_opposites(const char *a, const char *b) {
    return a && ((*a == '!' && strcmp(a + 1, b) == 0) || (*b == '!' && strcmp(a, b + 1) == 0));
}

static void add_choice(const Scenario *s, Menu *menu, const Command *choice) {
    const char *storage = plain_text(choice, "storage"), *target = plain_text(choice, "target");
    const char *role = plain_text(choice, "role"), *once = plain_text(choice, "once");
    if (sfi_role(choice) == ROLE_BUTTON && sfi_is_system_button(role, plain_text(choice, "fix"), storage, target)) {
        menu->has_fixed_button |= !sfi_is_system_button(role, NULL, storage, target);
        return;
    }
    const char *guard = sfi_guard_text(s, choice->guard);
    bool is_sure = !guard || strcmp(guard, "else") == 0 || are_opposites(sfi_guard_text(s, menu->guard), guard);
    menu->has_choices = true;
    menu->has_sure_choice |= is_sure && (!once || strcmp(once, "false") == 0);
    menu->guard = choice->guard;
}

static void end_menu(Scenario *s, Command *stop, const Menu *menu) {
    stop->ends_menu = menu->has_choices || menu->has_fixed_button;
    /* An [s] under the same condition as its choices is reached only with them. */
    if (menu->has_choices && !menu->has_sure_choice && (!stop->guard || stop->guard != menu->guard))
        sfi_warn_at(s, "empty-menu", stop->line, "every choice of this menu can be hidden, which would be a dead end");
}

void sfi_mark_menus(Scenario *s, const MacroFacts *macros) {
    find_link_ends(s);
    find_links_in_sentences(s);
    Menu under_label = {0}, in_macro = {0};
    for (Command *c = s->commands.items; c < s->commands.items + s->commands.count; c++) {
        Menu *menu = sfi_section_at(s, c->line)->label ? &under_label : &in_macro;
        MacroFacts facts = c->kind == COMMAND_MACRO ? macros[c->target] : (MacroFacts){0};
        if (sfi_may_offer(c) || facts.offers) add_choice(s, menu, c);
        if (sfi_role(c) == ROLE_STOP) end_menu(s, c, menu);
        bool leaves = c->kind == COMMAND_JUMP || c->kind == COMMAND_RETURN || sfi_role(c) == ROLE_CLEAR_ALL;
        if (sfi_role(c) == ROLE_STOP || facts.stops || c->kind == COMMAND_END_MACRO || c->kind == COMMAND_END_FILE ||
            (leaves && !c->guard))
            *menu = (Menu){0};
    }
}
