/* Writes a debugger's reports: see debugger.h. */
#include "../base/message.h"
#include "../machine/why.h"
#include "debugger.h"

enum {
    MAX_BACKLOG = 1 << 20, /* bytes that may wait to be sent. Past that, frames are counted and dropped */
    MAX_LISTED = 100,
    MAX_ENTRIES = 100, /* of a stack, from its top */
    MAX_STATES = 256,  /* of one entry */
    MAX_KEPT = 24
};

static const double BETWEEN_WHYS = 1; /* seconds, unless the machine changes */

static void begin(sfsm_debugger *debugger) {
    debugger->is_writing = true;
    sfi_json(&debugger->output, "{");
}

static void end(sfsm_debugger *debugger) {
    sfi_json(&debugger->output, "}\n");
    debugger->is_writing = false;
}

static bool has_room(const sfsm_debugger *debugger) { return debugger->output.bytes.count < MAX_BACKLOG; }

void sfi_report_fields(sfsm_debugger *debugger, const sfsm_field *fields) {
    /* A command that reads nothing may still give orders, each with an answer. */
    if (debugger->output.bytes.count > 64 * MAX_BACKLOG) debugger->output.has_failed = true;
    begin(debugger);
    for (; fields->name; fields++) sfi_json_field(&debugger->output, fields->name, fields->value);
    end(debugger);
}

static sfsm_value state_name(const sfsm_chart *chart, sfsm_id state) {
    return sfsm_text(sfsm_name(chart, SFSM_STATE, state));
}

void sfi_report_list(sfsm_debugger *debugger, const char *filter) {
    Output *out = &debugger->output;
    if (!has_room(debugger)) return;
    if (debugger->link.before_list) debugger->link.before_list(debugger->link.user);
    uint32_t total = 0;
    begin(debugger);
    sfi_json(out, "\"list\":[");
    for (const Subject *subject = debugger->first; subject; subject = subject->next) {
        if (*filter && !strstr(subject->name.as.text, filter)) continue;
        if (++total > MAX_LISTED && !subject->crowd && subject != debugger->watched.subject) continue;
        sfsm_id state = subject->machine ? sfsm_state(subject->machine) : SFSM_NONE;
        sfi_json_open(out, "{");
        sfi_json_field(out, "id", sfsm_number(subject->id));
        sfi_json_field(out, "name", subject->name);
        if (state) sfi_json_field(out, "state", state_name(sfsm_chart_of(subject->machine), state));
        if (subject->crowd) sfi_json_field(out, "members", sfsm_number((double)sfsm_crowd_count(subject->crowd, 0)));
        sfi_json(out, "}");
    }
    sfi_json(out, "]");
    sfi_json_field(out, "total", sfsm_number(total));
    end(debugger);
}

/* ---- The chart ---- */

/* Adds to `files` the text of each file that a description names. A `data` or `meta` is the user's own. */
static void read_files(const sfsm_debug_link *link, sfsm_value described, sfsm_record *files) {
    sfsm_value key, value;
    for (size_t cursor = 0; sfsm_record_next(described.as.record, &cursor, &key, &value);) {
        const char *name = key.type == SFSM_TEXT ? key.as.text : "";
        if (value.type == SFSM_RECORD && !strstr(name, "data") && strcmp(name, "meta") != 0)
            read_files(link, value, files);
        if (value.type != SFSM_TEXT || strcmp(name, "file") != 0) continue;
        if (sfsm_index(sfsm_record_value(files), value).type != SFSM_NIL) continue;
        sfsm_value text = link->read(link->user, value.as.text);
        sfsm_record_set(files, value, text.type == SFSM_TEXT ? text : sfsm_boolean(false));
        sfsm_release(text);
    }
}

static const sfsm_chart *watched_chart(const Watched *watched) {
    return watched->machine ? sfsm_chart_of(watched->machine) : sfsm_crowd_chart(watched->subject->crowd);
}

/* Describes the watched chart if the command has another. False if there is nothing to report on. */
static bool report_chart(sfsm_debugger *debugger) {
    Watched *watched = &debugger->watched;
    const sfsm_debug_link *link = &debugger->link;
    if (!watched->subject) return false;
    if (watched->chart == watched_chart(watched)) return true;
    watched->chart = watched_chart(watched);
    watched->vars.count = 0;
    debugger->is_writing = true;
    sfsm_value chart =
        link->describe ? link->describe(link->user, watched->subject->id) : sfsm_describe(watched->chart);
    sfsm_value files = sfsm_record_value(sfsm_record_new(NULL));
    if (chart.type == SFSM_RECORD && files.type == SFSM_RECORD) {
        if (link->read) read_files(link, chart, files.as.record);
        sfi_report_fields(debugger, (sfsm_field[]){{"chart", chart}, {"files", files}, {0}});
    } else {
        sfi_watch_subject(debugger, NULL, NULL);
        watched->has_ended = true;
    }
    debugger->is_writing = false;
    sfsm_release(chart);
    sfsm_release(files);
    return watched->subject != NULL;
}

/* ---- Notices ---- */

static void put_where(Output *out, const sfsm_machine *machine) {
#ifdef SFSM_NO_STORY
    (void)out, (void)machine;
#else
    sfsm_location at;
    if (!sfsm_where(machine, &at)) return;
    const sfsm_field fields[] = {
        {"file", sfsm_text(at.file)}, {"label", sfsm_text(at.label)}, {"line", sfsm_number(at.line)}, {0}};
    sfi_json_field(out, "where", sfsm_fields(fields));
#endif
}

static void put_details(sfsm_debugger *debugger, const sfsm_machine *machine, const sfsm_notice *notice) {
    static const char *const verbs[] = {
        [SFSM_GO] = "go", [SFSM_PUSH] = "push", [SFSM_POP] = "pop", [SFSM_RESET] = "reset", [SFSM_SEND] = NULL};
    Output *out = &debugger->output;
    const char *verb = notice->type >= SFSM_NOTICE_GO && notice->type <= SFSM_NOTICE_RESET ? notice->kind : NULL;
    if (notice->type == SFSM_NOTICE_RUN && notice->name[0] == '@') put_where(out, machine);
    if (notice->type == SFSM_NOTICE_QUEUED && notice->value.as.number <= SFSM_SEND) {
        verb = verbs[(int)notice->value.as.number];
        sfi_json_field(out, "verb", sfsm_text(verb));
        sfi_json_field(out, "by", state_name(debugger->watched.chart, notice->state));
    }
    if (!verb || !debugger->link.caller) return;
    sfsm_value caller = debugger->link.caller(debugger->link.user, verb);
    sfi_json_field(out, "caller", caller);
    sfsm_release(caller);
}

void sfi_report_notice(sfsm_debugger *debugger, const sfsm_machine *machine, const sfsm_notice *notice) {
    Output *out = &debugger->output;
    /* A new chart may have the address of an old one. */
    if (notice->type == SFSM_NOTICE_RELOAD) debugger->watched.chart = NULL;
    debugger->watched.has_notices = true;
    if (debugger->is_writing || !has_room(debugger) || debugger->watched.lost_frames || !report_chart(debugger)) return;
    begin(debugger);
    sfi_json_field(out, "kind", sfsm_text(notice->kind));
    sfi_json_field(out, "name", sfsm_text(notice->name));
    if (machine) put_details(debugger, machine, notice);
    if (notice->value.type != SFSM_NIL) {
        sfi_json_key(out, "value");
        sfi_json_sample(out, notice->value);
    }
    end(debugger);
}

/* ---- Frames ---- */

static uint64_t hash(const char *bytes, size_t size) {
    uint64_t bits = 1;
    for (size_t i = 0; i < size; i++) bits = (bits ^ (unsigned char)bytes[i]) * 0x100000001B3U;
    return bits;
}

/* Differs for values that would be reported differently. */
static uint64_t fingerprint(sfsm_value value) {
    uint64_t bits = value.type == SFSM_BOOLEAN ? 1U + value.as.boolean : 3;
    if (value.type == SFSM_NUMBER) memcpy(&bits, &value.as.number, sizeof bits);
    if (value.type == SFSM_TEXT) bits = hash(value.as.text, value.length);
    if (value.type > SFSM_TEXT) {
        Output sample = {0};
        sfi_json_sample(&sample, value);
        bits = hash(sample.bytes.items, sample.bytes.count);
        FREE_ARRAY(NULL, sample.bytes);
    }
    return bits;
}

/* Returns whether any has changed. */
static bool put_vars(Output *out, Watched *watched) {
    sfsm_id count = sfsm_count(watched->chart, SFSM_VAR);
    bool is_first = watched->vars.count != count, has_any = false;
    if (is_first && !RESERVE(NULL, watched->vars, count)) return out->has_failed = true;
    watched->vars.count = count;
    for (sfsm_id var = 1; var <= count; var++) {
        if (!watched->machine && !sfsm_is_shared(watched->chart, var)) continue;
        sfsm_value value =
            watched->machine ? sfsm_var(watched->machine, var) : sfsm_crowd_shared(watched->subject->crowd, var);
        if (value.type == SFSM_NIL) value = sfsm_text("<nil>");
        if (value.type == SFSM_HOST) value = sfsm_text("<table>"); /* to read it could run a script */
        uint64_t print = fingerprint(value);
        if (!is_first && print == watched->vars.items[var - 1]) continue;
        watched->vars.items[var - 1] = print;
        if (!has_any) sfi_json(out, ",\"vars\":{");
        has_any = true;
        sfi_json_key(out, sfsm_name(watched->chart, SFSM_VAR, var));
        sfi_json_sample(out, value);
    }
    if (has_any) sfi_json(out, "}");
    return has_any;
}

static void put_states(Output *out, const sfsm_chart *chart, const sfsm_id *ids, size_t count) {
    sfi_json_open(out, "[");
    for (size_t i = 0; i < count && i < MAX_STATES; i++) sfi_json_value(out, state_name(chart, ids[i]));
    sfi_json(out, "]");
}

static void put_stack(Output *out, const sfsm_machine *machine) {
    const sfsm_chart *chart = sfsm_chart_of(machine);
    size_t depth = sfsm_stack(machine, NULL, 0), below = depth > MAX_ENTRIES ? depth - MAX_ENTRIES : 0;
    size_t size = (depth + MAX_STATES) * sizeof(sfsm_id);
    sfsm_id *ids = sfi_alloc(NULL, size);
    if (!ids) {
        out->has_failed = true;
        return;
    }
    sfi_json_key(out, "stack");
    put_states(out, chart, ids + below, sfsm_stack(machine, ids, depth) - below);
    if (below) sfi_json_field(out, "below", sfsm_number((double)below));
    sfi_json_key(out, "states");
    put_states(out, chart, ids, sfsm_states(machine, ids, MAX_STATES));
    sfi_json(out, ",\"covered\":[");
    for (size_t place = below; place < depth; place++)
        put_states(out, chart, ids, sfsm_covered(machine, place, ids, MAX_STATES));
    sfi_json(out, "]");
    put_where(out, machine);
    sfi_free(NULL, ids, size);
}

static void put_kept(Output *out, const sfsm_machine *machine) {
    sfsm_kept_event events[MAX_KEPT];
    size_t count = sfsm_kept(machine, events, MAX_KEPT);
    if (!count) return;
    sfi_json(out, ",\"kept\":[");
    for (size_t i = 0; i < count && i < MAX_KEPT; i++) {
        sfsm_value left = events[i].deferred ? sfsm_nil() : sfsm_number(events[i].seconds_left);
        sfi_json_value(out, sfsm_fields((sfsm_field[]){{"name", sfsm_text(events[i].name)}, {"left", left}, {0}}));
    }
    sfi_json(out, "]");
}

static void put_counts(Output *out, const sfsm_crowd *crowd) {
    const sfsm_chart *chart = sfsm_crowd_chart(crowd);
    sfi_json_field(out, "members", sfsm_number((double)sfsm_crowd_count(crowd, SFSM_NONE)));
    sfi_json(out, ",\"counts\":{");
    for (sfsm_id state = 1; state <= sfsm_count(chart, SFSM_STATE); state++) {
        size_t count = sfsm_crowd_count(crowd, state);
        if (count) sfi_json_field(out, sfsm_name(chart, SFSM_STATE, state), sfsm_number((double)count));
    }
    sfi_json(out, "}");
}

static void report_loss(sfsm_debugger *debugger) {
    sfsm_error remark;
    sfi_error(&remark, SFSM_OK, "%lu frames were lost, since the debugger fell behind the game",
              (unsigned long)debugger->watched.lost_frames);
    sfi_report_fields(debugger,
                      (sfsm_field[]){{"kind", sfsm_text("remark")}, {"name", sfsm_text(remark.message)}, {0}});
    debugger->watched.lost_frames = 0;
}

static void put_frame(sfsm_debugger *debugger, double dt, bool full, bool is_needed) {
    Watched *watched = &debugger->watched;
    Output *out = &debugger->output;
    uint32_t start = out->bytes.count;
    begin(debugger);
    sfi_json_field(out, "dt", sfsm_number(dt));
    if (!put_vars(out, watched) && !is_needed) {
        out->bytes.count = start;
        debugger->is_writing = false;
        return;
    }
    if (watched->has_notices) watched->why_due = 0;
    if (watched->machine && watched->has_notices) put_stack(out, watched->machine);
    if (watched->machine) put_kept(out, watched->machine);
    if (!watched->machine && full) put_counts(out, watched->subject->crowd);
    /* This comes last, since a function of the game's may close the machine. */
    if (watched->machine && full && (debugger->is_paused || watched->is_asked || debugger->clock >= watched->why_due)) {
        watched->why_due = debugger->clock + BETWEEN_WHYS;
        sfsm_value why = sfi_explain_all(watched->machine, watched->is_asked);
        sfi_json_field(out, "why", why);
        sfsm_release(why);
    }
    watched->has_notices = watched->is_asked = false;
    end(debugger);
}

void sfi_report_frame(sfsm_debugger *debugger, bool full) {
    Watched *watched = &debugger->watched;
    bool has_run = debugger->is_in_frame, is_first = !watched->chart;
    debugger->is_in_frame = false;
    if (watched->has_ended) sfi_report_fields(debugger, (sfsm_field[]){{"gone", sfsm_boolean(true)}, {0}});
    watched->has_ended = false;
    if (!watched->subject) return;
    watched->unreported_seconds += has_run ? debugger->dt : 0;
    if (!has_room(debugger)) {
        watched->lost_frames += has_run;
        return;
    }
    if (watched->lost_frames) report_loss(debugger);
    watched->has_notices |= is_first;
    if (!report_chart(debugger)) return;
    put_frame(debugger, watched->unreported_seconds, full, has_run || watched->has_notices || watched->is_asked);
    watched->unreported_seconds = 0;
}
