/* A guide says which tokens a sequence may take next, by its grammar and its reasoning budget.
 * It acts before every stage. The chain calls it only when it has one, so no guide here is null
 * unless a comment says so. A call that fails changes nothing. */
#ifndef LSV_CONSTRAINTS_GUIDE_H
#define LSV_CONSTRAINTS_GUIDE_H

#include "base/bytes.h"
#include "base/error.h"
#include "constraints/history.h"

#include <logitsieve/chain.h>

typedef struct lsv_guide lsv_guide;

/* What a guide borrows from its chain for one call. */
typedef struct lsv_guide_host {
    const lsv_allocator *allocator;
    const lsv_vocab *vocab; /* may be null */
    const lsv_history *history;
    int32_t n_vocab;
    lsv_error *error;
} lsv_guide_host;

/* Defined by the chain, for the public calls that add to a guide or end a reasoning block.
 * Returns where the guide is kept: that of the new stages while they are being replaced, which
 * *replacing then says. It holds null until a guide is made. */
lsv_guide **lsv_chain_guide(lsv_chain *chain, lsv_guide_host *host, bool *replacing);

/* Defined by the chain: forgets the noted sample, after a guide was changed by a public call. */
void lsv_chain_clear_note(lsv_chain *chain);

/* Accepts null. */
void lsv_guide_free(lsv_guide *guide);

/* *mask is null when every token is allowed, and is valid until the guide's next call.
 * *forced is -1, or the token that must come next whatever the mask and the stages say. */
lsv_status lsv_guide_allowed(lsv_guide *guide, const lsv_guide_host *host, const uint32_t **mask,
                             lsv_token *forced);

/* Called before `token` joins the history. */
lsv_status lsv_guide_accept(lsv_guide *guide, const lsv_guide_host *host, lsv_token token);

/* Called after the history has been shortened. */
void lsv_guide_rewind(lsv_guide *guide, const lsv_guide_host *host);

/* Called after the history has been replaced by a prompt. */
void lsv_guide_restart(lsv_guide *guide, const lsv_guide_host *host);

/* Makes room for the history to reach `length`, so that accepting need not allocate. */
lsv_status lsv_guide_reserve(lsv_guide *guide, const lsv_guide_host *host, size_t length);

/* When stages are replaced: each part of `fresh` whose parameters equal those in `old` swaps with
 * it, and so keeps its state and cache. */
void lsv_guide_inherit(lsv_guide *fresh, lsv_guide *old);

/* Makes *to, which may be null, equal to `from`, reusing its memory and cache where it can.
 * `host` is the destination's, with the vocabulary and history that it is about to have. */
lsv_status lsv_guide_copy(lsv_guide **to, const lsv_guide *from, const lsv_guide_host *host);

/* The body of the guide's record in saved state. Loading runs with the loaded history in `host`. */
void lsv_guide_save(const lsv_guide *guide, const lsv_guide_host *host, lsv_writer *writer);
lsv_status lsv_guide_load(lsv_reader *reader, const lsv_guide_host *host, lsv_guide **out);

#endif
