/* A row's sums as intervals, which cost far less than the sums and get tighter on demand.
 *
 * Stages read only `low`, `high` and the queries below, so the intervals may come from anywhere. */
#ifndef LSV_CANDIDATES_ESTIMATE_H
#define LSV_CANDIDATES_ESTIMATE_H

#include "candidates/rough_spread.h"
#include "candidates/summary.h"

typedef struct lsv_interval {
    double low;
    double high;
} lsv_interval;

/* What the intervals rest on, from the loosest to the tightest. */
typedef enum lsv_tier {
    LSV_TIER_COUNT, /* the maximum weighs 1, and no token weighs more */
    LSV_TIER_PEAK,  /* the blocks nearest the maximum are weighed finely; maxima bound the rest */
    LSV_TIER_HEAD,  /* in these two, ever more of the rest are weighed crudely */
    LSV_TIER_BODY,
    LSV_TIER_CRUDE, /* all the rest are */
    LSV_TIER_FINE,  /* every block is weighed finely */
    LSV_TIER_SCAN,  /* sigma, from the scan's sums */
    LSV_N_TIERS
} lsv_tier;

typedef struct lsv_estimate {
    lsv_summary low; /* each exact sum that they know lies between these two */
    lsv_summary high;
    bool is_tightest;

    const struct lsv_listed_mass *shortlist; /* if this is set, nothing below it is */
    const lsv_row *row;
    const float *listed; /* null, or the block of logits in which bands are weighed */
    lsv_tier tier;
    float fine_from;    /* the blocks with maxima from this up are weighed finely */
    float weighed_from; /* and those from this up are in the next two */
    lsv_interval mass;  /* where the maximum weighs 1 */
    lsv_interval moment;
    lsv_band asked; /* the last band that was weighed, and its mass */
    lsv_interval answer;
} lsv_estimate;

/* The loosest intervals for the mass and the moment. */
lsv_estimate lsv_estimate_weights(const lsv_row *row);

/* For the mass of up to `count` of the greatest tokens. Those from some floor up, a block's worth
 * at most, are listed, and only bands above that floor may be asked for. */
lsv_estimate lsv_estimate_greatest(const lsv_row *row, int32_t count,
                                   const float listed[LSV_BLOCK]);

/* For sigma. Returns false if the spread says nothing. */
bool lsv_estimate_sigma(const lsv_row *row, const lsv_rough_spread *spread, lsv_estimate *out);

/* Goes on to a tighter tier, or returns false: only the exact sums are left. */
bool lsv_estimate_tighten(lsv_estimate *estimate);

/* The mass of the tokens in a band. It is a lower bound on the total too. */
lsv_interval lsv_estimate_band(lsv_estimate *estimate, lsv_band band);

/* The mass of the tokens from `first` on that have that logit, or no more than that. */
uint64_t lsv_estimate_ties(const lsv_estimate *estimate, float logit, lsv_token first);

/* Intervals that hold what lsv_mean_offset and lsv_entropy would give. */
lsv_interval lsv_estimate_mean_offset(const lsv_estimate *estimate);
lsv_interval lsv_estimate_entropy(const lsv_estimate *estimate);

#endif
