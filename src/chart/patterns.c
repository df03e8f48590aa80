/* Patterns of events' names: "hit.*" matches "hit", and every name that starts with "hit.". */
#include "builder.h"

/* Tries each start of the name that ends at a dot or at `length`, longest first. */
sfsm_id sfi_longest_pattern(const sfsm_chart *chart, const char *name, size_t length) {
    char pattern[MAX_JOINED_NAME];
    size_t end = length < sizeof pattern - 2 ? length : sizeof pattern - 2;
    memcpy(pattern, name, end);
    for (; end; end--) {
        if (end < length && name[end] != '.') continue;
        pattern[end] = '.';
        pattern[end + 1] = '*';
        sfsm_id id = sfi_names_find(&chart->event_names, pattern, end + 2);
        if (id) return id;
    }
    return SFSM_NONE;
}

sfsm_id sfi_pattern_for(const sfsm_chart *chart, const char *name) {
    return chart->wider_event ? sfi_longest_pattern(chart, name, strlen(name)) : SFSM_NONE;
}

bool sfi_is_pattern(const char *name) {
    size_t length = strlen(name);
    return length > 2 && strcmp(name + length - 2, ".*") == 0;
}

bool sfi_has_patterns(const sfsm_chart *chart) {
    for (uint32_t i = 0; i < chart->event_names.list.count; i++)
        if (sfi_is_pattern(chart->event_names.list.items[i])) return true;
    return false;
}

/* How much of an event's name a wider pattern may match: all of it, but of "a.b.*" only "a". */
static size_t matched_length(const char *name) {
    size_t length = strlen(name);
    if (!sfi_is_pattern(name)) return length;
    length -= 3;
    while (length && name[length] != '.') length--;
    return length;
}

bool sfi_link_patterns(sfsm_builder *builder) {
    sfsm_chart *chart = builder->chart;
    const char *const *names = chart->event_names.list.items;
    uint32_t count = chart->event_names.list.count;
    if (!sfi_has_patterns(chart)) return true;
    sfsm_id *wider = sfi_chart_alloc(builder, (size_t)count + 1, sizeof *wider);
    if (!wider) return false;
    for (uint32_t i = 0; i < count; i++) wider[i + 1] = sfi_longest_pattern(chart, names[i], matched_length(names[i]));
    chart->wider_event = wider;
    return true;
}
