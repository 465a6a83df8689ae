/* Watches a growing text for a lazy grammar's patterns.
 *
 * It runs every way of matching side by side, in order of priority (Pike's virtual machine), so it
 * finds what a backtracking search would, in time linear in the text. */
#ifndef LSV_GRAMMAR_PATTERN_SCANNER_H
#define LSV_GRAMMAR_PATTERN_SCANNER_H

#include "grammar/pattern/threads.h"

#include <string.h>

#define LSV_MAX_SCANNED_TEXT ((size_t)1 << 30) /* for the caller to check */

typedef struct lsv_scanner lsv_scanner;

typedef struct lsv_outlook_thread {
    uint16_t step;
    uint16_t group;
} lsv_outlook_thread;

/* All that a scanner's future depends on, but for where its threads' matches and groups began. */
typedef struct lsv_outlook {
    lsv_outlook_thread *threads; /* in order of priority; there is room for one for each step */
    size_t n_threads;
    bool is_at_start;
    bool is_after_word;           /* false if no pattern asks */
    char tail[LSV_MAX_LOOKAHEAD]; /* text that a lookahead keeps the threads from passing yet */
    size_t n_tail;
} lsv_outlook;

static inline bool lsv_outlook_equal(const lsv_outlook *a, const lsv_outlook *b) {
    return a->n_threads == b->n_threads && a->n_tail == b->n_tail &&
           a->is_at_start == b->is_at_start && a->is_after_word == b->is_after_word &&
           memcmp(a->threads, b->threads, a->n_threads * sizeof *a->threads) == 0 &&
           memcmp(a->tail, b->tail, a->n_tail) == 0;
}

/* `patterns` and `allocator` must outlive the scanner. Null if out of memory. */
lsv_scanner *lsv_scanner_new(const lsv_patterns *patterns, const lsv_allocator *allocator);

/* Accepts null. */
void lsv_scanner_free(lsv_scanner *scanner);

/* Appends bytes, and searches the text as if it ended there. *replay_from is where the match's
 * first non-empty group or else the match starts, or LSV_NO_MATCH. After a match, the text must be
 * truncated before it grows again. */
lsv_status lsv_scanner_append(lsv_scanner *scanner, const char *bytes, size_t n,
                              size_t *replay_from, lsv_error *error);

/* The *replay_from that appending would give. It changes nothing, and does not allocate. */
size_t lsv_scanner_try(lsv_scanner *scanner, const char *bytes, size_t n);

/* The index of the pattern that matched, after an append or a try that found one. */
size_t lsv_scanner_winner(const lsv_scanner *scanner);

void lsv_scanner_outlook(const lsv_scanner *scanner, lsv_outlook *outlook);

/* Whether some thread's match or group began at this offset. */
bool lsv_scanner_may_start_at(const lsv_scanner *scanner, size_t offset);

/* The steps that it has ever run. */
uint64_t lsv_scanner_work(const lsv_scanner *scanner);

/* Goes back to a length that the text had after an earlier append, or to 0. */
void lsv_scanner_truncate(lsv_scanner *scanner, size_t length);

/* Copying takes two calls, of which only the first can fail. Both scanners have equal patterns. */
bool lsv_scanner_prepare_copy(lsv_scanner *to, const lsv_scanner *from);
void lsv_scanner_finish_copy(lsv_scanner *to, const lsv_scanner *from);

#endif
