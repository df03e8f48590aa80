/* A note of what the engine did to a machine's cells, so that a crowd can do the same to others without asking again.
 */
#ifndef SFSM_MACHINE_RECORDING_H
#define SFSM_MACHINE_RECORDING_H

#include "../expr/program.h"

enum { MAX_RECORDED_ACTS = 12 };

typedef struct Recording {
    uint32_t count, programs;
    bool spoiled; /* something happened that the acts do not say */
    struct {
        const Program *program; /* which ran; or with NULL, */
        uint32_t zeroed;        /* which of the machine's own cells became 0 */
    } acts[MAX_RECORDED_ACTS];
} Recording;

#endif
