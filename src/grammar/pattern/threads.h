/* Runs a pattern's threads at one position of a text, for the scanner. */
#ifndef LSV_GRAMMAR_PATTERN_THREADS_H
#define LSV_GRAMMAR_PATTERN_THREADS_H

#include "base/mask.h"
#include "grammar/pattern/pattern.h"

#define LSV_NO_MATCH SIZE_MAX

/* One way of matching. */
typedef struct lsv_thread {
    int32_t step;
    uint32_t match_start;
    uint32_t group_start;
    uint16_t group;     /* the first that took a byte, or 0 */
    bool repeats_empty; /* it has entered an optional repetition, and taken no byte since */
} lsv_thread;

typedef struct lsv_thread_list {
    lsv_thread *items; /* at most one for each step */
    size_t n;
} lsv_thread_list;

typedef struct lsv_thread_runner {
    const lsv_patterns *patterns;
    unsigned char *text;
    size_t length;
    const char *tried; /* text that follows for the moment */
    size_t end;        /* the length with that */

    bool saw_end;       /* set when a lookahead wants a byte past it */
    int32_t last_match; /* its step */
    uint64_t work;      /* steps run */

    lsv_thread *forks; /* room for two for each step */
    uint64_t *visited; /* the round in which each step last ran, with and without repeats_empty */
    uint64_t round;
} lsv_thread_runner;

/* For a step that wants a byte. None takes -1. */
static inline bool lsv_pattern_takes_byte(const lsv_patterns *patterns,
                                          const lsv_pattern_step *step, int byte) {
    if (step->op == LSV_PATTERN_BYTE)
        return byte == step->value;
    return byte >= 0 && lsv_mask_has(patterns->sets[step->value].words, byte);
}

/* Lists in `next` the threads that go on. Returns where a match would be replayed from, or
 * LSV_NO_MATCH. A match ends every thread of lower priority, so any later match is a better one. */
size_t lsv_threads_run(lsv_thread_runner *runner, const lsv_thread_list *threads, size_t position,
                       lsv_thread_list *next);

#endif
