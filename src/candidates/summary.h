/* What a stage may ask about the tokens that come to it, and how it says which it can keep. */
#ifndef LSV_CANDIDATES_SUMMARY_H
#define LSV_CANDIDATES_SUMMARY_H

#include "candidates/row.h"
#include "kernels/elementary.h"

enum {
    LSV_KNOW_MAX = 1, /* always supplied */
    LSV_KNOW_MASS = 2,
    LSV_KNOW_MOMENT = 4,
    LSV_KNOW_ENTROPY = LSV_KNOW_MASS | LSV_KNOW_MOMENT,
    LSV_KNOW_SIGMA = 8
};

typedef struct lsv_summary {
    unsigned known;
    float max;
    lsv_weight_sums sums;
    double sigma;
} lsv_summary;

/* A gap between logits that no rounding of z - max can close, where weights still count. */
#define LSV_HAIR 0.01

/* A stage keeps no token that is outside all three of these. */
typedef struct lsv_reach {
    float floor;    /* those at or above it; +infinity for none */
    int32_t count;  /* that many of the greatest */
    bool with_ties; /* and those that tie with the last of them */
    uint64_t mass;  /* as many of the greatest as hold that mass, and those a hair below them */
} lsv_reach;

static inline lsv_reach lsv_reach_of_floor(float floor) {
    return (lsv_reach){.floor = floor, .count = 1};
}

static inline lsv_reach lsv_reach_of_count(int32_t count) {
    return (lsv_reach){.floor = INFINITY, .count = count};
}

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

#endif
