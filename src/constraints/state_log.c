#include "constraints/state_log.h"

#include "base/memory.h"

#include <string.h>

static bool grow(lsv_state_log *log, const lsv_context *context, size_t needed) {
    return lsv_grow(context->allocator, &log->states, &log->capacity, log->capacity, needed,
                    log->state_size);
}

lsv_status lsv_state_log_reserve(lsv_state_log *log, const lsv_context *context) {
    return grow(log, context, context->history->capacity + 1) ? LSV_OK
                                                              : LSV_FAIL_MEMORY(context->error);
}

void *lsv_state_log_restart(lsv_state_log *log, const lsv_context *context) {
    log->base = lsv_history_end(context->history);
    return log->states;
}

/* A context shift has put the places before this one beyond any rewind. */
static uint64_t oldest_place(const lsv_state_log *log, const lsv_context *context) {
    return log->base > context->history->dropped ? log->base : context->history->dropped;
}

void lsv_state_log_copy(lsv_state_log *to, const lsv_state_log *from, const lsv_context *source) {
    const uint64_t oldest = oldest_place(from, source);
    const size_t count = (size_t)(lsv_history_end(source->history) - oldest) + 1;
    memmove(to->states, lsv_state_at(from, oldest), count * to->state_size);
    to->base = oldest;
}

void *lsv_state_log_extend(lsv_state_log *log, const lsv_context *context) {
    const uint64_t end = lsv_history_end(context->history);
    if (end - log->base + 1 == log->capacity) {
        lsv_state_log_copy(log, log, context);
        if (!grow(log, context, (size_t)(end - log->base) + 2))
            return NULL;
    }
    return memcpy(lsv_state_at(log, end + 1), lsv_state_at(log, end), log->state_size);
}

void lsv_state_log_save(const lsv_state_log *log, const lsv_context *context,
                        const lsv_constraint *self, lsv_state_writer *write, lsv_writer *writer) {
    const uint64_t oldest = oldest_place(log, context);
    lsv_write_u64(writer, oldest);
    for (uint64_t place = oldest; place <= lsv_history_end(context->history); place++)
        write(self, lsv_state_at(log, place), writer);
}

lsv_status lsv_state_log_load(lsv_state_log *log, const lsv_context *context,
                              const lsv_constraint *self, lsv_state_reader *read,
                              lsv_reader *reader) {
    const uint64_t end = lsv_history_end(context->history);
    log->base = lsv_read_u64(reader);
    bool fits = log->base >= context->history->dropped && log->base <= end;
    for (uint64_t place = log->base; fits && place <= end; place++)
        fits = read(self, reader, place, lsv_state_at(log, place)) && !reader->overrun;
    if (!fits)
        return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "the saved %s does not fit the history",
                        self->kind->name);
    return LSV_OK;
}
