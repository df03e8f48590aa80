/* A C host with no Lua that plays a scenario: reader scripts/lighthouse/en.ks. A line of input turns the page, or is
 * the number of a choice. */
#include <stdio.h>
#include <stdlib.h>

#include "stackfsm.h"

/* A tag of the game's own: [bg storage=gate.png] */
static void show_background(const sfsm_call *call) {
    sfsm_value file = sfsm_get(*call->data, "storage");
    if (file.type == SFSM_TEXT) printf("(background: %s)\n", file.as.text);
}

static sfsm_chart *compile(const char *path, sfsm_error *error) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.name = "reader"});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "story", .scenario.file = path});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "@bg", .run.fn = show_background});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "@*", .run.code = ""}); /* passes over all other tags */
    sfsm_add_novel(b, NULL);
    return sfsm_build(b, error);
}

static void draw(const sfsm_machine *m, const sfsm_page *page) {
    if (page->speaker) printf("%s: ", page->speaker);
    printf("%.*s\n", (int)page->shown, page->text);
    for (size_t number = 1, length; number <= page->choice_count; number++) {
        const char *choice = sfsm_novel_choice(m, number, &length);
        printf("  %d. %.*s\n", (int)number, (int)length, choice);
    }
}

static bool waits_for(const sfsm_page *page, const char *what) {
    return page->waiting && strcmp(page->waiting, what) == 0;
}

/* A game would draw in every frame. This one draws only when it needs input. */
static bool play(sfsm_machine *m) {
    sfsm_page page;
    char input[100];
    while (sfsm_update(m, 1.0 / 60) == SFSM_OK && sfsm_novel_page(m, &page) == SFSM_OK) {
        if (waits_for(&page, "text") || waits_for(&page, "time")) continue;
        if (page.length || page.choice_count) draw(m, &page);
        if (sfsm_done(m) || waits_for(&page, "stop") || !fgets(input, sizeof input, stdin)) return true;
        input[strcspn(input, "\r\n")] = '\0';
        sfsm_status status = waits_for(&page, "input") ? sfsm_novel_answer(m, input)
                             : page.choice_count       ? sfsm_novel_choose(m, strtoul(input, NULL, 10))
                                                       : sfsm_novel_click(m);
        if (status < SFSM_OK) break;
    }
    return false;
}

int main(int argc, char **argv) {
    sfsm_error error;
    sfsm_chart *chart = compile(argc > 1 ? argv[1] : "first.ks", &error);
    sfsm_machine *m = chart ? sfsm_new(chart, NULL, &error) : NULL;
    bool played = m && play(m);
    if (!played) fprintf(stderr, "%s\n", m ? sfsm_message(m) : error.message);
    sfsm_free(m);
    sfsm_chart_free(chart);
    return !played;
}
