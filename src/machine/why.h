/* Why triggers fire or do not: why.c finds out, and why_words.c puts it into words. */
#ifndef SFSM_MACHINE_WHY_H
#define SFSM_MACHINE_WHY_H

#include "../base/record.h"
#include "../chart/chart.h"

typedef enum Outcome {
    OUTCOME_FIRES,
    OUTCOME_FALSE,
    OUTCOME_WAITING,   /* for its timer */
    OUTCOME_OUTRANKED, /* it holds, but another goes first */
    OUTCOME_THERE,     /* it holds, but its change is already there */
    OUTCOME_SPENT,     /* its timer has fired in this visit */
    OUTCOME_FAILED,
    OUTCOME_NOT_TRIED, /* that would call the host, or needs an event's value */
    OUTCOME_ASLEEP     /* its state is not running */
} Outcome;

/* What was found of one trigger. */
typedef struct TriggerFinding {
    const Trigger *trigger, *winner; /* the second goes with OUTCOME_OUTRANKED */
    Outcome outcome;
    double left, period; /* of its timer, or -1 */
    double overdue;      /* how long ago it came due, if that was in this frame; or -1 */
    sfsm_record *parts;  /* of its condition, each with `text` and `value`; NULL for none */
    sfsm_value remark;   /* a kept text: a failure's message, or why it was not tried or is asleep */
} TriggerFinding;

/* Adds the finding to a list, as docs/debugging.md has it. */
void sfi_write_finding(Writer *writer, sfsm_record *list, const sfsm_chart *chart, const TriggerFinding *finding);
/* Writes `text` into the record: the heading, and then two lines for each of that list. */
void sfi_write_explanation(Writer *writer, sfsm_record *to, const char *heading, const sfsm_record *list);

/* For the debugger: that list for the poll, and then for each event's triggers in the running states. It is nil on
 * failure. Unless `may_call`, nothing of the host's is run, so that looking cannot change a game. */
sfsm_value sfi_explain_all(sfsm_machine *machine, bool may_call);

#endif
