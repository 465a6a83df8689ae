/* Scratch for making one state: the items met so far, and a queue that sorts items into records. */
#ifndef LSV_GRAMMAR_PARSER_WORKLIST_H
#define LSV_GRAMMAR_PARSER_WORKLIST_H

#include "grammar/parser/store.h"

typedef struct lsv_queued {
    uint32_t group;
    lsv_parse_item item;
} lsv_queued;

/* After a failure, `status` says why, and adding does nothing until the next lsv_worklist_begin. */
typedef struct lsv_worklist {
    const lsv_allocator *allocator;
    lsv_status status;
    size_t most_items; /* past either, LSV_ERROR_LIMIT */
    size_t most_work;
    size_t work;       /* the caller zeroes it */
    size_t n_refusals; /* of distinct texts; the caller zeroes it too */
    size_t capacity;
    lsv_parse_item *met; /* in order of arrival */
    size_t n_met;
    uint32_t *slots; /* a hash table of those, each index plus 1 */
    size_t n_slots;
    lsv_queued *queue; /* a heap */
    size_t n_queued;
    lsv_parse_item *taken;
    uint32_t *tally; /* room for the program's largest, which the parser owns */
} lsv_worklist;

/* Makes room for so many items, or for the most that are allowed. */
lsv_status lsv_worklist_reserve(lsv_worklist *list, size_t n_items);
void lsv_worklist_release(lsv_worklist *list);

/* Drops its items, and its room beyond so many, unless there is no memory for the smaller block. */
void lsv_worklist_shrink(lsv_worklist *list, size_t n_items);

void lsv_worklist_begin(lsv_worklist *list);

/* Adds an item to `met`, unless one there allows all that it does. */
void lsv_worklist_meet(lsv_worklist *list, lsv_parse_item item);

void lsv_worklist_queue(lsv_worklist *list, uint32_t group, lsv_parse_item item);

/* Moves the lowest group to `taken`, in a canonical form, and returns how many items that has. */
size_t lsv_worklist_take(lsv_worklist *list);

#endif
