/* A constraint's state at every place that the chain can rewind to. The history says which of them
 * is current, so rewinding costs nothing, and a state is safe to write before its token joins. */
#ifndef LSV_CONSTRAINTS_STATE_LOG_H
#define LSV_CONSTRAINTS_STATE_LOG_H

#include "constraints/constraint.h"

typedef struct lsv_state_log {
    size_t state_size;
    uint64_t base; /* the place of the first state */
    char *states;
    size_t capacity;
} lsv_state_log;

/* The state before the token at that place, which is from `base` to the history's end. */
static inline void *lsv_state_at(const lsv_state_log *log, uint64_t place) {
    return log->states + (size_t)(place - log->base) * log->state_size;
}

static inline void *lsv_state_now(const lsv_state_log *log, const lsv_context *context) {
    return lsv_state_at(log, lsv_history_end(context->history));
}

/* Makes room for as long a history as the chain has room for. */
lsv_status lsv_state_log_reserve(lsv_state_log *log, const lsv_context *context);

/* Forgets every state, and returns the current one to be filled in. */
void *lsv_state_log_restart(lsv_state_log *log, const lsv_context *context);

/* Makes the state after the next token a copy of the current one, and returns it to be moved on.
 * Null if out of memory. */
void *lsv_state_log_extend(lsv_state_log *log, const lsv_context *context);

/* `source` is the context of `from`, which may be `to`. */
void lsv_state_log_copy(lsv_state_log *to, const lsv_state_log *from, const lsv_context *source);

/* How a kind saves one state. Reading returns whether it is possible at that place. */
typedef void lsv_state_writer(const lsv_constraint *self, const void *state, lsv_writer *writer);
typedef bool lsv_state_reader(const lsv_constraint *self, lsv_reader *reader, uint64_t place,
                              void *state);

void lsv_state_log_save(const lsv_state_log *log, const lsv_context *context,
                        const lsv_constraint *self, lsv_state_writer *write, lsv_writer *writer);
lsv_status lsv_state_log_load(lsv_state_log *log, const lsv_context *context,
                              const lsv_constraint *self, lsv_state_reader *read,
                              lsv_reader *reader);

#endif
