/* The sieve on a shortlist that omits tokens. It is gathered from the start, with stand-ins for
 * what is not known, and each stage runs as far as they allow. Once they are all removed, the rest
 * of the step is exact. If some reach the draw, a real token has to beat them. */
#ifndef LSV_SIEVE_SHORTLIST_H
#define LSV_SIEVE_SHORTLIST_H

#include "sieve/sieve.h"

static inline lsv_status lsv_fail_inexact(lsv_workspace *work) {
    return LSV_FAIL(&work->error, LSV_ERROR_INEXACT,
                    "tokens that the shortlist omits could change the answer: pass a longer one, "
                    "or the whole row");
}

/* ---- Starting ---- */

/* As lsv_sieve_start, once the masks are combined. */
lsv_status lsv_shortlist_start(lsv_sieve *sieve, lsv_plan *plan, const lsv_input *input,
                               const uint32_t *mask);

/* Makes candidates of the tokens in both masks, with their logits from the table by token in
 * work->weights. The other tokens that `allowed` has are left in work->mask, and get a proxy at the
 * bound. */
void lsv_shortlist_gather(lsv_sieve *sieve, const uint32_t *tabled, const uint32_t *allowed,
                          float bound);

/* Call this after the candidates have changed. */
void lsv_shortlist_refresh(lsv_sieve *sieve);

/* ---- Stages and the draw ---- */

/* How a stage runs while there are stand-ins. A device's plan follows from this alone. */
typedef enum lsv_way {
    LSV_WAY_NONE,    /* it cannot */
    LSV_WAY_DIVIDES, /* a plain temperature */
    LSV_WAY_CURVES,  /* it changes each logit alone, and keeps order below the maximum */
    LSV_WAY_COUNTS,  /* it tells from the greatest tokens about how many of them it keeps */
    LSV_WAY_FLOOR,   /* it keeps what passes a floor, whatever the other tokens are */
    LSV_WAY_JUDGE,   /* it says of each token whether that is kept */
    LSV_WAY_AT_TOP,  /* it leaves all but its reach, which must be real */
    LSV_WAY_CLOSES   /* it keeps part of its reach, which must be real */
} lsv_way;

/* `reach` is the stage's own, at any maximum and sums. */
lsv_way lsv_way_of(const lsv_stage *stage, const lsv_step *step, lsv_reach *reach);

lsv_status lsv_shortlist_apply(lsv_sieve *sieve, const lsv_stage *stage);

/* This takes the proxy out of the candidates, and leaves the ceiling as it was. */
lsv_status lsv_shortlist_draw(lsv_sieve *sieve, lsv_token *token, int32_t *index);

#endif
