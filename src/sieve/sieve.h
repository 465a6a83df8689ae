/* The sieve: it gets the stages' result while looking at as few logits as it can.
 *
 * It starts as a row that is known by its block maxima, where edits and one temperature cost next
 * to nothing. The first stage that needs more says what is within its reach. Just that is gathered,
 * and from there the stages run as they would on the whole row. docs/architecture.md has more. */
#ifndef LSV_SIEVE_SIEVE_H
#define LSV_SIEVE_SIEVE_H

#include "candidates/stand_ins.h"
#include "sieve/input.h"
#include "sieve/plan.h"

typedef struct lsv_sieve {
    const lsv_step *step;
    bool token_only; /* nobody will ask for the distribution that the token comes from */
    bool gathered;   /* whether `candidates` have taken over from `row` */
    lsv_row row;
    lsv_candidates candidates;
    lsv_rough_spread spread;
    bool has_stand_ins; /* of a shortlist, which is gathered from the start */
    lsv_stand_ins stand_ins;
    const struct lsv_device_report *report; /* null, or what a device says of the omitted tokens */
} lsv_sieve;

/* Reads the input through the constraints' mask, which may be null, and applies the plan's masks
 * and edits, to which it may first move more stages. */
lsv_status lsv_sieve_start(lsv_sieve *sieve, const lsv_step *step, lsv_plan *plan,
                           const lsv_input *input, const uint32_t *allowed, bool token_only);

/* Makes a token the only candidate, whatever its logit is. */
void lsv_sieve_force(lsv_sieve *sieve, lsv_token token);

/* Applies stages, and fails if one leaves nothing. */
lsv_status lsv_sieve_apply(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n);

/* Makes `candidates` hold everything that is left. */
lsv_status lsv_sieve_gather_all(lsv_sieve *sieve);

/* Applies stages and draws. Unless the token is all that is wanted, the sieve ends with the
 * distribution that it came from. *index is the token's among the candidates, if they
 * are gathered. */
lsv_status lsv_sieve_finish(lsv_sieve *sieve, const lsv_stage_run *stages, lsv_token *token,
                            int32_t *index);

/* ---- Between the sieve's own files ---- */

static inline void lsv_sieve_record(const lsv_sieve *sieve, unsigned path) {
    sieve->step->work->paths |= 1U << path;
}

/* The reach in the row of a stage that needs no sums; a count of 0 for any other. */
static inline lsv_reach lsv_sieve_reach_by_max(const lsv_sieve *sieve, const lsv_stage *stage) {
    const lsv_summary summary = {.known = LSV_KNOW_MAX, .max = sieve->row.max};
    if (!stage->kind->reach || stage->kind->needs)
        return (lsv_reach){0};
    return stage->kind->reach(stage, sieve->step, &summary);
}

typedef enum lsv_reached {
    LSV_REACHED_NOTHING,     /* the stage needs the whole row */
    LSV_REACHED,             /* `candidates` hold its reach, with the row's summary */
    LSV_REACHED_BY_ESTIMATE, /* the same, with a summary that is good for this stage alone */
    LSV_REACHED_WINNER       /* it has been applied, and has left only the draw's winner */
} lsv_reached;

/* The row stays valid. */
lsv_reached lsv_sieve_gather_reach(lsv_sieve *sieve, const lsv_stage *stage);

/* Tries to get the token that all the remaining stages would give, without finding all that they
 * keep. If it fails, it may have gathered the first one's reach. */
bool lsv_sieve_draw_first(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                          lsv_token *token);

/* Tries to apply a stage that has `count_kept` from the row's greatest logits alone. */
bool lsv_sieve_keep_greatest(lsv_sieve *sieve, const lsv_stage *stage);

/* lsv_sieve_draw_first, where the first stage has `count_kept`. */
bool lsv_sieve_draw_among_greatest(const lsv_sieve *sieve, const lsv_stage *const *stages, size_t n,
                                   lsv_token *token);

/* For remaining stages of which the first has a `curve`: gathers, if it can tell them, just the
 * tokens that could still change which is drawn. */
void lsv_sieve_gather_under_curve(lsv_sieve *sieve, const lsv_stage *const *stages, size_t n);

/* Tries to draw among the row's tokens that pass the floor, without gathering them. On success the
 * winner is the only candidate, and the summary, which must have the mass, is of them all. */
bool lsv_sieve_select_above(lsv_sieve *sieve, float floor, lsv_summary summary);

#endif
