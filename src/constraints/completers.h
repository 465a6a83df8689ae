/* A mask of the tokens that complete no banned phrase. */
#ifndef LSV_CONSTRAINTS_COMPLETERS_H
#define LSV_CONSTRAINTS_COMPLETERS_H

#include "constraints/turn.h"
#include "vocab/completions.h"

typedef struct lsv_completers {
    lsv_token_list holders; /* the tokens with a whole phrase inside them */
    uint32_t *harmless;     /* all the others, and those that add no text */
    uint32_t *mask;

    /* A cache: for each state, the pieces that finish one of its phrases. */
    uint32_t *first_ranges;  /* by state: an index into `ranges`, or 0 until they are looked up */
    lsv_piece_range *ranges; /* an empty one ends each state's */
    uint32_t n_ranges;
} lsv_completers;

/* `completers` starts zeroed, and is released even after a failure. `like` is null, or was made for
 * equal phrases, which saves searching the vocabulary again. */
lsv_status lsv_completers_init(lsv_completers *completers, const lsv_phrases *phrases,
                               const lsv_completers *like, const lsv_context *context);
void lsv_completers_release(lsv_completers *completers, const lsv_allocator *allocator);

/* Call it before the first mask, and whenever the turn may have changed which tokens are text. */
void lsv_completers_adapt(lsv_completers *completers, const lsv_context *context);

/* Removes the tokens that complete a phrase of which the text has at least `least_begun` bytes.
 * With 0 those are all of them. Null if that leaves every token. */
const uint32_t *lsv_completers_mask(lsv_completers *completers, const lsv_phrases *phrases,
                                    uint32_t state, size_t least_begun, const lsv_context *context);

#endif
