/* The machines and crowds that a debugger lists, and the observers by which it hears of them. */
#include "../base/message.h"
#include "../machine/runner.h"
#include "debugger.h"

/* These cost a running machine nothing, so every subject has them. A crowd is told of its members' failures. */
static const uint32_t SUBJECT_NOTICES =
    1U << SFSM_NOTICE_FAILED | 1U << SFSM_NOTICE_FREED | 1U << SFSM_NOTICE_RESTORE | 1U << SFSM_NOTICE_RELOAD;
static const uint32_t ALL_NOTICES = (2U << SFSM_NOTICE_FREED) - 1;

/* A finaliser may free a machine in the middle of a report, so this writes none. */
static void lose_watched(sfsm_debugger *debugger) {
    Watched *watched = &debugger->watched;
    watched->subject = NULL;
    watched->machine = NULL;
    watched->has_ended = true;
}

/* The page calls a state by its name, and a label "file*label". A scenario's step has its position as data. */
static void stop_if_chosen(sfsm_debugger *debugger, const sfsm_notice *notice) {
    sfsm_error label, reason;
    const char *name = notice->name;
    if (sfsm_get(debugger->stops, name).type == SFSM_NIL && notice->value.type == SFSM_RECORD) {
        sfsm_value place = sfsm_get(notice->value, "place"), file = sfsm_get(notice->value, "file");
        if (place.type != SFSM_NUMBER || place.as.number != 0 || file.type != SFSM_TEXT) return;
        if (sfsm_get(notice->value, "done").type != SFSM_NIL) return;
        sfi_error(&label, SFSM_OK, "%s*%s", file.as.text, sfi_text_or_empty(sfsm_get(notice->value, "label")));
        name = label.message;
    }
    if (sfsm_get(debugger->stops, name).type == SFSM_NIL) return;
    sfi_error(&reason, SFSM_OK, "entered %s", name);
    sfi_set_paused(debugger, true, reason.message);
}

static void hear_watched(const sfsm_call *call, const sfsm_notice *notice) {
    sfsm_debugger *debugger = call->user;
    const Subject *subject = debugger->watched.subject;
    if (notice->type == SFSM_NOTICE_FREED) {
        lose_watched(debugger);
        return;
    }
    sfi_report_notice(debugger, call->machine, notice);
    if (notice->type == SFSM_NOTICE_FAILED && debugger->watched.subject)
        sfi_stop_at_failure(debugger, subject, notice->value.as.text);
    bool arrives = notice->type == SFSM_NOTICE_ENTER || notice->type == SFSM_NOTICE_RUN;
    if (arrives && !debugger->is_writing && debugger->stops.type != SFSM_NIL) stop_if_chosen(debugger, notice);
}

void sfi_watch_subject(sfsm_debugger *debugger, Subject *subject, sfsm_machine *member) {
    Watched *watched = &debugger->watched;
    if (watched->machine) sfsm_observe(watched->machine, hear_watched, debugger, 0);
    FREE_ARRAY(NULL, watched->vars);
    *watched = (Watched){.subject = subject, .machine = subject && !member ? subject->machine : member};
    if (watched->machine && sfsm_observe(watched->machine, hear_watched, debugger, ALL_NOTICES) != SFSM_OK)
        lose_watched(debugger);
}

static void hear_subject(const sfsm_call *call, const sfsm_notice *notice);

static sfsm_status observe_subject(Subject *subject, uint32_t types) {
    return subject->crowd ? sfsm_crowd_observe(subject->crowd, hear_subject, subject, types)
                          : sfsm_observe(subject->machine, hear_subject, subject, types);
}

static void remove_subject(Subject *subject) {
    sfsm_debugger *debugger = subject->debugger;
    *(subject->previous ? &subject->previous->next : &debugger->first) = subject->next;
    *(subject->next ? &subject->next->previous : &debugger->last) = subject->previous;
    sfsm_release(subject->name);
    sfi_free(NULL, subject, sizeof *subject);
}

static void hear_subject(const sfsm_call *call, const sfsm_notice *notice) {
    Subject *subject = call->user;
    sfsm_debugger *debugger = subject->debugger;
    bool is_watched = debugger->watched.subject == subject;
    if (notice->type == SFSM_NOTICE_FREED) {
        if (call->machine != subject->machine) return;
        if (is_watched) lose_watched(debugger);
        remove_subject(subject);
    } else if (!call->machine || call->machine != debugger->watched.machine) {
        bool is_failure = notice->type == SFSM_NOTICE_FAILED;
        /* A member is told of its crowd's restore or reload only through the crowd. */
        if (is_watched && (is_failure ? !debugger->watched.machine : !call->machine))
            sfi_report_notice(debugger, NULL, notice);
        if (is_failure) sfi_stop_at_failure(debugger, subject, notice->value.as.text);
    }
}

/* There may be too many machines to search for each. */
static Subject *subject_of_machine(const sfsm_debugger *debugger, const sfsm_machine *machine) {
    const Observers *observers = &sfi_view(machine).extras->lasting.observers;
    for (uint32_t i = 0; i < observers->list.count; i++) {
        Subject *subject = observers->list.items[i].user;
        if (observers->list.items[i].fn == hear_subject && subject->debugger == debugger) return subject;
    }
    return NULL;
}

static uint32_t add(sfsm_debugger *debugger, Subject wanted, const sfsm_chart *chart, const char *name) {
    wanted.name = sfsm_text(name ? name : sfsm_name(chart, SFSM_STATE, SFSM_NONE));
    if (sfsm_keep(NULL, &wanted.name) != SFSM_OK) return 0;
    Subject *subject = wanted.machine ? subject_of_machine(debugger, wanted.machine) : debugger->first;
    while (subject && subject->crowd != wanted.crowd) subject = subject->next;
    if (subject) {
        sfsm_release(subject->name);
        subject->name = wanted.name;
        return subject->id;
    }
    subject = sfi_alloc(NULL, sizeof *subject);
    if (!subject) {
        sfsm_release(wanted.name);
        return 0;
    }
    *subject =
        (Subject){debugger->last, NULL, debugger, wanted.machine, wanted.crowd, ++debugger->last_id, wanted.name};
    *(debugger->last ? &debugger->last->next : &debugger->first) = subject;
    debugger->last = subject;
    if (observe_subject(subject, SUBJECT_NOTICES) == SFSM_OK) return subject->id;
    remove_subject(subject);
    return 0;
}

uint32_t sfsm_debugger_add(sfsm_debugger *debugger, sfsm_machine *machine, const char *name) {
    if (!debugger || !machine || sfsm_closed(machine)) return 0;
    return add(debugger, (Subject){.machine = machine}, sfsm_chart_of(machine), name);
}

uint32_t sfsm_debugger_add_crowd(sfsm_debugger *debugger, sfsm_crowd *crowd, const char *name) {
    return debugger && crowd ? add(debugger, (Subject){.crowd = crowd}, sfsm_crowd_chart(crowd), name) : 0;
}

Subject *sfi_find_subject(const sfsm_debugger *debugger, double id) {
    Subject *subject = debugger->first;
    while (subject && subject->id != id) subject = subject->next;
    return subject;
}

void sfsm_debugger_remove(sfsm_debugger *debugger, uint32_t id) {
    Subject *subject = debugger ? sfi_find_subject(debugger, id) : NULL;
    if (!subject) return;
    if (debugger->watched.subject == subject) {
        sfi_watch_subject(debugger, NULL, NULL);
        lose_watched(debugger);
    }
    observe_subject(subject, 0);
    remove_subject(subject);
}

void sfi_forget_subjects(sfsm_debugger *debugger) {
    while (debugger->first) sfsm_debugger_remove(debugger, debugger->first->id);
}
