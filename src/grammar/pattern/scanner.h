/* Watches a growing text for a lazy grammar's words and patterns.
 *
 * It runs every way of matching side by side, in order of priority (Pike's virtual machine), so it
 * finds what a backtracking search would, in time linear in the text. */
#ifndef LSV_GRAMMAR_PATTERN_SCANNER_H
#define LSV_GRAMMAR_PATTERN_SCANNER_H

#include "grammar/pattern/pattern.h"

#define LSV_MAX_SCANNED_TEXT ((size_t)1 << 30)
#define LSV_NO_MATCH SIZE_MAX

typedef struct lsv_scanner lsv_scanner;

/* `patterns` and `allocator` must outlive the scanner. Null if out of memory. */
lsv_scanner *lsv_scanner_new(const lsv_patterns *patterns, const lsv_allocator *allocator);

/* Accepts null. */
void lsv_scanner_free(lsv_scanner *scanner);

/* Appends bytes, and searches the text as if it ended there. *replay_from is where the match's
 * first non-empty group or else the match starts, or LSV_NO_MATCH. After a match, the text must be
 * truncated before it grows again. */
lsv_status lsv_scanner_append(lsv_scanner *scanner, const char *bytes, size_t n,
                              size_t *replay_from, lsv_error *error);

/* Goes back to a length that the text had after an earlier append, or to 0. */
void lsv_scanner_truncate(lsv_scanner *scanner, size_t length);

/* Copying takes two calls, of which only the first can fail. Both scanners have equal patterns. */
bool lsv_scanner_prepare_copy(lsv_scanner *to, const lsv_scanner *from);
void lsv_scanner_finish_copy(lsv_scanner *to, const lsv_scanner *from);

#endif
