/* When a timer or a wait is due, and how late it is. Lone machines and crowds both go by these. */
#ifndef SFSM_PLAN_TIMERS_H
#define SFSM_PLAN_TIMERS_H

#include "../chart/chart.h"

static inline bool sfi_has_reached(double time, double due) { return due - TIME_TOLERANCE <= time; }
/* With a NaN, a timer is neither reached nor early. */
static inline bool sfi_is_early(double time, double due) { return time < due - TIME_TOLERANCE; }

/* Whether the frame that has just taken a state to `time` is the one that reached `due`. */
static inline bool sfi_came_due(double time, double due, double dt) {
    return sfi_has_reached(time, due) && !sfi_has_reached(time - dt, due);
}

/* The time at which the states that a timer enters start. Rounding alone is no lateness, so that a timer of a whole
 * number of frames leaves none. */
static inline double sfi_lateness(double time, double due, double dt) {
    /* Timers and other triggers fire in no order that a processor could predict, so this has no branch. */
    union {
        double seconds;
        uint64_t bits;
    } late = {time - due};
    late.bits &= 0 - (uint64_t)((late.seconds > TIME_TOLERANCE) & !sfi_has_reached(time - dt, due));
    return late.seconds;
}

/* `cells` are a whole machine's. A program that is not drawn must have just run. */
static inline double sfi_timer_seconds(const Timer *timer, const Cell *cells) {
    return timer->seconds_cell ? cells[timer->seconds_cell].number : timer->seconds;
}

/* The state's time at which the timer is due. */
static inline double sfi_due_time(const Timer *timer, const Cell *cells) {
    return sfi_timer_seconds(timer, cells) + (timer->start_cell ? cells[timer->start_cell].number : 0);
}

#endif
