/* Tail-free sampling: cuts where the sorted probabilities have done a share z of their bending.
 *
 * Bend i is |m[i] - 2 m[i + 1] + m[i + 2]| over the sorted masses. The cut goes by shares of the
 * bends' sum, so the total mass plays no part. */
#include "stages/greatest.h"
#include "stages/plain.h"

enum {
    Z
};
enum {
    MIN_KEEP
};

/* Three neighbouring masses, the last of which is that of z[last]. */
typedef struct mass_walk {
    const float *z;
    int32_t last;
    int64_t masses[3];
} mass_walk;

/* A weight's rounding could put it above a greater logit's, which would spoil the bound below. */
static inline void take_next_mass(mass_walk *walk) {
    int64_t *m = walk->masses;
    const int64_t next = (int64_t)lsv_mass_of(lsv_weight(walk->z[++walk->last] - walk->z[0]));
    m[0] = m[1];
    m[1] = m[2];
    m[2] = next < m[1] ? next : m[1];
}

static mass_walk start_walk(const float *z) {
    mass_walk walk = {z, 0, {0, 0, (int64_t)LSV_UNIT_MASS}};
    take_next_mass(&walk);
    return walk;
}

static inline int64_t next_bend(mass_walk *walk) {
    take_next_mass(walk);
    const int64_t bend = walk->masses[0] - 2 * walk->masses[1] + walk->masses[2];
    return bend < 0 ? -bend : bend;
}

/* The first bend from min_keep on at which their running sum exceeds the share, or 0. Where nothing
 * bends, each counts as 1. It never comes earlier as the total grows. */
static int32_t cut_for_total(const lsv_stage *stage, lsv_greatest greatest, int64_t total) {
    const int32_t n_bends = greatest.n - 2;
    const double share = stage->reals[Z] * (double)(total > 0 ? total : n_bends);
    mass_walk walk = start_walk(greatest.z);
    int64_t sum = 0;
    for (int32_t i = 0; i < n_bends; i++) {
        sum += total > 0 ? next_bend(&walk) : 1;
        if ((double)sum > share && i >= lsv_at_least_one(stage->ints[MIN_KEEP]))
            return i;
    }
    return 0;
}

/* A bend is at most the sum of its two drops, and the drops from a mass on add up to at most that
 * mass. So the bends that are not seen come to no more than the last two masses that are. */
static lsv_count_range count_before_tail(const lsv_stage *stage, lsv_greatest greatest) {
    const int32_t all_or_unknown = greatest.is_all ? greatest.n : 0;
    const lsv_count_range uncut = {all_or_unknown, all_or_unknown};
    if (greatest.n < 3)
        return uncut;
    mass_walk walk = start_walk(greatest.z);
    int64_t seen = 0;
    while (walk.last + 1 < greatest.n && walk.masses[1] > 0)
        seen += next_bend(&walk);
    const int32_t cut = seen > 0 || greatest.is_all ? cut_for_total(stage, greatest, seen) : 0;
    if (cut == 0)
        return uncut;
    const int64_t largest_total = seen + walk.masses[1] + walk.masses[2];
    return (lsv_count_range){cut,
                             greatest.is_all ? cut : cut_for_total(stage, greatest, largest_total)};
}

const lsv_stage_kind lsv_tail_free_kind = {
    .name = "tail_free",
    .reals = {[Z] = {"z", 0.0f, 1.0f}},
    .ints = {[MIN_KEEP] = {"min_keep", 0}},
    .is_off = lsv_first_real_is_one,
    .apply = lsv_keep_counted,
    .n_greatest = 24,
    .count_kept = count_before_tail,
};

lsv_stage lsv_tail_free_stage(float z, int32_t min_keep) {
    return (lsv_stage){.kind = &lsv_tail_free_kind, .reals = {z}, .ints = {min_keep}};
}

lsv_status lsv_tail_free(lsv_workspace *work, float *logits, int32_t n, float z, int32_t min_keep) {
    return lsv_plain_run(work, logits, n, lsv_tail_free_stage(z, min_keep));
}
