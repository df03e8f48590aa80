/* Compiling scenarios of 1 MB and 10 MB: the time and memory for each byte should be the same. */
#include "heap.h"
#include "timing.h"

static const char scene[] = "*scene%d|Scene %d\n"
                            "[bg storage=\"room%d.png\" time=500]\n"
                            "#Akane:smile\n"
                            "This is the line that opens scene %d, and it is about as long as most.[l][r]\n"
                            "そして、これは日本語で書かれた二行目です。[p]\n"
                            "[if exp=\"f.trust > %d\"][say who=Ren what=\"So you came back.\"][endif]\n"
                            "[eval exp=\"f.trust += 1\"]\n"
                            "[glink text=\"Go&nbsp;on\" target=*scene%d][glink text=Again target=*scene0][s]\n\n";

typedef struct Story {
    char *text;
    size_t length;
    int scenes;
} Story;

static Story write_story(size_t size) {
    Story story = {zeroed(size + 2 * sizeof scene, 1), 0, 0};
    story.length = (size_t)sprintf(story.text, "[macro name=say]\n#%%who\n[emb exp=mp.what][p][endmacro]\n");
    for (int n = 0; story.length < size; story.scenes = ++n)
        story.length += (size_t)sprintf(story.text + story.length, scene, n, n, n, n, n % 7, n + 1);
    story.length += (size_t)sprintf(story.text + story.length, "*scene%d\n", story.scenes);
    return story;
}

static sfsm_value read_story(void *story, const char *path, sfsm_error *error) {
    (void)path, (void)error;
    return sfsm_bytes(((Story *)story)->text, ((Story *)story)->length);
}

static sfsm_chart *compile(Story *story, sfsm_allocator allocator) {
    sfsm_builder *b = sfsm_begin(&(sfsm_chart_desc){.allocator = allocator});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "story", .scenario = {"story.ks", read_story, story}});
    sfsm_add_state(b, &(sfsm_state_desc){.name = "@bg", .run.code = ""});
    sfsm_add_novel(b, &(sfsm_novel_desc){.instant = true});
    return built(b);
}

static void play_through(sfsm_chart *chart, int scenes) {
    sfsm_machine *m = sfsm_new(chart, NULL, NULL);
    while (sfsm_update(m, 0) == SFSM_OK && !sfsm_done(m))
        require(sfsm_novel_click(m) == SFSM_OK || sfsm_novel_choose(m, 1) == SFSM_OK, "the story is stuck");
    require(sfsm_var(m, sfsm_var_id(chart, "f.trust")).as.number == scenes, "the story was cut short");
    sfsm_free(m);
}

int main(int argc, char **argv) {
    enum { RUNS = 5 };
    if (!is_wanted("Scenario of 10 MB: compiling, playing, memory", argc, argv)) return 0;
    double compiling[2] = {0}, playing[2] = {0};
    for (int large = 0; large < 2; large++) {
        int megabytes = large ? 10 : 1;
        Story story = write_story((size_t)megabytes * 1000000);
        for (int run = 0; run < RUNS; run++) {
            sfsm_chart *chart;
            KEEP_BEST(compiling[large], story.length, chart = compile(&story, (sfsm_allocator){0}));
            KEEP_BEST(playing[large], story.scenes, play_through(chart, story.scenes));
            sfsm_chart_free(chart);
        }
        test_heap heap = {0};
        sfsm_chart *chart = compile(&story, heap_allocator(&heap));
        printf("Scenario of %d MB: compiles in %.0f ms; %.1f MB at the peak, %.1f MB kept\n", megabytes,
               compiling[large] * (double)story.length / 1e6, (double)heap.peak_bytes / 1e6, (double)heap.bytes / 1e6);
        sfsm_chart_free(chart);
        free(story.text);
    }
    report("Scenario of 10 MB: compiling, for each byte", "One of 1 MB", compiling[0], compiling[1]);
    report("Scenario of 10 MB: playing a scene of three pages", "One of 1 MB", playing[0], playing[1]);
    return 0;
}
