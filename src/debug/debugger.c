/* A debugger's lifetime, its connection, and its part in the game's frame. */
#include "debugger.h"

#include "../base/message.h"

/* Time is told by `dt`, which costs less than a clock. In seconds. Sending is most of what a debugger costs a game. */
static const double BETWEEN_EXCHANGES = 0.25, BETWEEN_ATTEMPTS = 0.5, LONGEST_GREETING = 30, SHORTEST_FRAME = 1e-3;

static void disconnect(sfsm_debugger *debugger) {
    if (debugger->connection == DISCONNECTED) return;
    debugger->connection = DISCONNECTED;
    sfi_watch_subject(debugger, NULL, NULL);
    FREE_ARRAY(NULL, debugger->output.bytes);
    FREE_ARRAY(NULL, debugger->input);
    sfsm_release(debugger->stops);
    debugger->stops = sfsm_nil();
    debugger->output.has_failed = debugger->stops_at_failure = debugger->is_paused = false;
    debugger->link.disconnect(debugger->link.user);
}

static void try_to_connect(sfsm_debugger *debugger) {
    if (!debugger->link.connect(debugger->link.user, debugger->key)) return;
    char half[HALF_KEY + 1] = {0};
    memcpy(half, debugger->key, HALF_KEY);
    debugger->connection = GREETING;
    debugger->greeted_at = debugger->clock;
    sfi_report_fields(debugger, (sfsm_field[]){{"hello", sfsm_text(half)}, {"name", debugger->name}, {0}});
}

/* These two give false if the connection should end. */
static bool send_reports(sfsm_debugger *debugger) {
    Output *out = &debugger->output;
    if (out->has_failed || !out->bytes.count) return !out->has_failed;
    debugger->is_writing = true;
    long sent = debugger->link.send(debugger->link.user, out->bytes.items, out->bytes.count);
    debugger->is_writing = false;
    if (sent <= 0) return sent == 0;
    out->bytes.count -= (uint32_t)sent;
    memmove(out->bytes.items, out->bytes.items + sent, out->bytes.count);
    return true;
}

static bool receive_orders(sfsm_debugger *debugger) {
    size_t had = debugger->input.count;
    if (had == MAX_ORDER || !RESERVE(NULL, debugger->input, MAX_ORDER - had)) return false;
    char *start = debugger->input.items;
    long received = debugger->link.receive(debugger->link.user, start + had, MAX_ORDER - had);
    if (received < 0) return false;
    size_t left = had + (size_t)received;
    /* Orders that follow a step wait for its frame. */
    for (char *end; !debugger->steps && !debugger->is_doomed && (end = memchr(start, '\n', left)); start = end + 1) {
        left -= (size_t)(end + 1 - start);
        if (!sfi_obey(debugger, start, (size_t)(end - start))) return false;
    }
    memmove(debugger->input.items, start, left);
    debugger->input.count = (uint32_t)left;
    return debugger->connection == CONNECTED || debugger->clock - debugger->greeted_at < LONGEST_GREETING;
}

static void exchange(sfsm_debugger *debugger) {
    if (debugger->connection == DISCONNECTED) try_to_connect(debugger);
    if (debugger->connection == GREETING && !send_reports(debugger)) disconnect(debugger);
    if (debugger->connection != DISCONNECTED && !receive_orders(debugger)) disconnect(debugger);
    sfi_report_frame(debugger, true);
    if (!send_reports(debugger)) disconnect(debugger);
    debugger->next_exchange =
        debugger->clock + (debugger->connection == DISCONNECTED ? BETWEEN_ATTEMPTS : BETWEEN_EXCHANGES);
}

bool sfsm_debugger_update(sfsm_debugger *debugger, double dt) {
    if (!debugger || debugger->is_updating || debugger->is_writing) return true;
    if (!(dt >= 0 && dt < 1e9)) dt = 0;
    debugger->clock += dt > SHORTEST_FRAME ? dt : SHORTEST_FRAME;
    debugger->is_updating = true;
    if (debugger->is_paused || debugger->clock >= debugger->next_exchange)
        exchange(debugger);
    else
        sfi_report_frame(debugger, false);
    debugger->is_updating = false;
    bool runs = !debugger->is_paused || debugger->steps;
    debugger->steps = false;
    debugger->is_in_frame = runs;
    debugger->dt = dt;
    if (debugger->is_doomed) sfsm_debugger_free(debugger);
    return runs;
}

void sfi_set_paused(sfsm_debugger *debugger, bool is_paused, const char *reason) {
    debugger->is_paused = is_paused;
    sfi_report_fields(debugger,
                      (sfsm_field[]){{"paused", sfsm_boolean(is_paused)}, {"reason", sfsm_text(reason)}, {0}});
}

void sfi_stop_at_failure(sfsm_debugger *debugger, const Subject *subject, const char *message) {
    if (debugger->connection != CONNECTED || debugger->is_writing) return;
    if (debugger->stops_at_failure && !debugger->is_paused) {
        sfsm_error reason;
        sfi_error(&reason, SFSM_FAILED, "%s failed: %.*s", subject->name.as.text, (int)strcspn(message, "\n"), message);
        sfi_set_paused(debugger, true, reason.message);
    }
    if (subject == debugger->watched.subject) sfi_report_frame(debugger, false);
    /* If the connection is lost, the next exchange finds that too. */
    send_reports(debugger);
}

void sfsm_debugger_note(sfsm_debugger *debugger, const sfsm_machine *machine, const char *kind, const char *name,
                        sfsm_value value) {
    if (debugger && machine && kind && machine == debugger->watched.machine)
        sfi_report_notice(debugger, NULL, &(sfsm_notice){.kind = kind, .name = name, .value = value});
}

sfsm_debugger *sfsm_debugger_new(const char *name, const sfsm_debug_link *link) {
    if (!link || !link->connect || !link->send || !link->receive || !link->disconnect) return NULL;
    sfsm_value kept = sfsm_text(name ? name : "game");
    sfsm_debugger *debugger = sfsm_keep(NULL, &kept) == SFSM_OK ? sfi_alloc(NULL, sizeof *debugger) : NULL;
    if (debugger)
        *debugger = (sfsm_debugger){.link = *link, .name = kept};
    else
        sfsm_release(kept);
    return debugger;
}

void sfsm_debugger_free(sfsm_debugger *debugger) {
    if (!debugger) return;
    debugger->is_doomed = true;
    if (debugger->is_updating || debugger->is_writing) return;
    debugger->is_updating = true;
    /* The last frames are often the ones that were wanted. */
    sfi_report_frame(debugger, false);
    send_reports(debugger);
    disconnect(debugger);
    sfi_forget_subjects(debugger);
    if (debugger->link.freed) debugger->link.freed(debugger->link.user);
    sfsm_release(debugger->name);
    sfi_free(NULL, debugger, sizeof *debugger);
}
