/* A token misfires if it fires a trigger, and the grammar refuses the text that is then replayed.
 * These are the tokens that a waiting matcher masks.
 *
 * Each suspect (suspects.h, vocab/completions.h) is put through the search and the replay that
 * accepting it would run. Whether it fires, and from where in itself, depends only on the search's
 * outlook, and free text keeps coming back to a few outlooks. So those verdicts are kept. Only a
 * token whose replay starts in earlier text is tried at each step. */
#ifndef LSV_GRAMMAR_MISFIRES_H
#define LSV_GRAMMAR_MISFIRES_H

#include "grammar/waiting.h"

typedef struct lsv_misfires lsv_misfires;

/* `waiting` must outlive it. *out needs freeing even after a failure. */
lsv_status lsv_misfires_new(lsv_waiting *waiting, lsv_misfires **out);

/* Accepts null. */
void lsv_misfires_free(lsv_misfires *misfires);

/* Call it before the waited tokens are cut to n. */
void lsv_misfires_truncate(lsv_misfires *misfires, size_t n);

/* The tokens that do not misfire, until the next call, or null if that is all of them.
 * End-of-generation never does. It allocates only for parse states. */
lsv_status lsv_misfires_mask(lsv_misfires *misfires, const uint32_t **mask, lsv_error *error);

/* Once no token is waited, gives back what large parses took. */
void lsv_misfires_shrink(lsv_misfires *misfires);

#endif
