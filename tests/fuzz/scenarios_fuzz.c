/* Fuzzes scenarios: the bytes are main.ks and, after a form feed, b.ks. What compiles is read through the novel. Each
 * wait must survive a save, and that save is then tried on the story with its files swapped, as if it were edited.
 * After a few waits, the lines of b.ks become the translation. */
#include <stdlib.h>

#include "heap.h"

enum { WAITS = 12 };

static sfsm_value read_file(void *files, const char *path, sfsm_error *error) {
    (void)error;
    if (strncmp(path, "../others/", strlen("../others/")) == 0) path += strlen("../others/");
    if (*path == '/' || strncmp(path, "../", 3) == 0 || strstr(path, "/../")) abort();
    int file = strcmp(path, "main.ks") == 0 ? 0 : strcmp(path, "b.ks") == 0 ? 1 : -1;
    return file < 0 ? sfsm_nil() : ((sfsm_value *)files)[file];
}

static sfsm_chart *compile(test_heap *heap, sfsm_value first, sfsm_value second) {
    sfsm_value files[] = {first, second};
    sfsm_error error;
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.budget = 300, .allocator = heap_allocator(heap)});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "story", .scenario = {"main.ks", read_file, files, .lenient = true}});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "@label", .run.code = ""});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "@*", .run.code = ""});
    sfsm_add_novel(b, NULL);
    sfsm_chart *chart = sfsm_build(b, &error);
    if (!chart && (error.status >= 0 || !error.message[0])) abort();
    if (chart) sfsm_release(sfsm_describe(chart));
    return chart;
}

static void expect_same_page(sfsm_machine *m, sfsm_machine *copy) {
    sfsm_page a, b;
    sfsm_location here = {0}, there = {0};
    if (sfsm_novel_page(m, &a) != SFSM_OK || sfsm_novel_page(copy, &b) != SFSM_OK) abort();
    if (a.length != b.length || a.shown != b.shown || a.choice_count != b.choice_count) abort();
    if (memcmp(a.text, b.text, a.length) != 0 || sfsm_state(m) != sfsm_state(copy)) abort();
    if (sfsm_where(m, &here) != sfsm_where(copy, &there) || here.line != there.line || there.moved) abort();
}

/* `same` is the machine that made the save, if the chart is its own. */
static void restore(sfsm_chart *chart, sfsm_value save, sfsm_machine *same) {
    sfsm_machine *copy = chart ? sfsm_new(chart, &(sfsm_machine_desc){.unstarted = true}, NULL) : NULL;
    if (!copy) return;
    sfsm_status status = sfsm_restore(copy, save, NULL);
    if (same && status != SFSM_OK && status != SFSM_NO_MEMORY) abort();
    if (same && status == SFSM_OK) expect_same_page(same, copy);
    if (status == SFSM_OK && sfsm_novel_click(copy) != SFSM_OK) sfsm_novel_choose(copy, 1);
    if (status == SFSM_OK) sfsm_update(copy, 1);
    sfsm_free(copy);
}

static void translate(sfsm_machine *m, const char *texts) {
    sfsm_value lines, line;
    char text[200];
    if (sfsm_novel_lines(m, &lines) != SFSM_OK) return;
    for (int number = 1; *texts && (line = sfsm_index(lines, sfsm_number(number))).type != SFSM_NIL; number++) {
        size_t length = strcspn(texts, "\n"), kept = length < sizeof text ? length : sizeof text - 1;
        memcpy(text, texts, kept);
        text[kept] = '\0';
        sfsm_record_set(line.as.record, sfsm_text("text"), sfsm_text(text));
        texts += length + (texts[length] != '\0');
    }
    sfsm_novel_language(m, sfsm_fields((sfsm_field[]){{"lines", lines}, {0}}));
    sfsm_release(lines);
}

static void play(sfsm_chart *chart, sfsm_chart *edited, const char *translation) {
    sfsm_machine *m = chart ? sfsm_new(chart, NULL, NULL) : NULL;
    for (size_t wait = 0; m && wait < WAITS && !sfsm_done(m); wait++) {
        sfsm_value value;
        sfsm_update(m, 0.1);
        if (sfsm_save(m, NULL, &value) == SFSM_OK) {
            restore(chart, value, wait <= WAITS / 3 ? m : NULL);
            restore(edited, value, NULL);
            sfsm_release(value);
        }
        if (sfsm_novel_view(m, &value) == SFSM_OK) sfsm_release(value);
        if (sfsm_novel_backlog(m, &value) == SFSM_OK) sfsm_release(value);
        if (wait == WAITS / 3 && translation) translate(m, translation);
        sfsm_novel_answer(m, wait % 2 ? "an answer" : NULL);
        if (wait == WAITS / 2 && sfsm_novel_back(m) == SFSM_OK) sfsm_novel_skip(m, true);
        if (sfsm_novel_click(m) != SFSM_OK && sfsm_novel_choose(m, wait % 3 + 1) != SFSM_OK) sfsm_novel_choose(m, 1);
    }
    sfsm_free(m);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    test_heap heap = {.cap_bytes = 200 << 20};
    char *text = calloc(size + 1, 1);
    if (!text) return 0;
    memcpy(text, bytes, size);
    char *feed = memchr(text, '\f', size);
    if (feed) *feed = '\0';
    sfsm_value first = sfsm_bytes(text, feed ? (size_t)(feed - text) : size);
    sfsm_value second = feed ? sfsm_bytes(feed + 1, size - first.length - 1) : sfsm_nil();
    sfsm_chart *chart = compile(&heap, first, second), *edited = feed ? compile(&heap, second, first) : NULL;
    play(chart, edited, feed ? feed + 1 : NULL);
    free(text);
    sfsm_chart_free(chart);
    sfsm_chart_free(edited);
    if (heap.blocks) abort();
    return 0;
}
