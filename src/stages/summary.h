/* What a stage may ask about the tokens that reach it, and how it says which it can keep. */
#ifndef LSV_STAGES_SUMMARY_H
#define LSV_STAGES_SUMMARY_H

#include "kernels/elementary.h"
#include "kernels/row.h"

enum {
    LSV_KNOW_MAX = 1, /* always supplied */
    LSV_KNOW_MASS = 2,
    LSV_KNOW_MOMENT = 4,
    LSV_KNOW_ENTROPY = LSV_KNOW_MASS | LSV_KNOW_MOMENT,
    LSV_KNOW_SIGMA = 8
};

typedef struct lsv_summary {
    unsigned known;
    int32_t at_most; /* no more tokens than this are present */
    float max;
    lsv_weight_sums sums;
    double sigma;
} lsv_summary;

/* A stage keeps no token that is both below `floor` and outside the `count` greatest. */
typedef struct lsv_reach {
    float floor; /* +infinity if only the count matters */
    int32_t count;
    bool with_ties; /* those that tie with the last of the count are within reach too */
} lsv_reach;

#define LSV_REACH_ALL ((lsv_reach){LSV_LOWEST, 1, false})
#define LSV_REACH_FIRST ((lsv_reach){INFINITY, 1, false})

/* The maximum, and whichever other LSV_KNOW_* values are asked for. */
lsv_summary lsv_row_summary(const lsv_row *row, unsigned needs);

/* The sum of exp(z - max), its logarithm, and the entropy in nats. */
double lsv_total_weight(const lsv_summary *summary);
double lsv_log_total(const lsv_summary *summary);
double lsv_entropy(const lsv_summary *summary);
float lsv_probability_per_weight(const lsv_summary *summary);

/* The mean of z - max under the softmax. */
double lsv_mean_offset(const lsv_summary *summary);

/* The population standard deviation of `count` tokens. */
double lsv_sigma_of(const lsv_lanes *lanes, int32_t count);

/* The least logit with z - max >= offset, and the least with probability >= p.
 * Either is +infinity if no token could qualify. */
float lsv_floor_at(const lsv_summary *summary, double offset);
float lsv_floor_of_probability(const lsv_summary *summary, double p);

/* An offset from the maximum such that the tokens at or above it surely hold that mass. */
double lsv_offset_holding(const lsv_summary *summary, uint64_t mass);

#endif
