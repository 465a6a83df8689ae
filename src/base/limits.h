/* The two limits that a caller sets. Each part of the library takes its share of them, as
 * docs/limits.md lists. */
#ifndef LSV_BASE_LIMITS_H
#define LSV_BASE_LIMITS_H

#include <stddef.h>

enum {
    LSV_LEAST_MEMORY_LIMIT = 1 << 20,
    LSV_MOST_MEMORY_LIMIT = 1 << 30, /* parse states are known by 32-bit offsets */
    LSV_MOST_WORK_LIMIT = 1 << 30
};

/* Zero in either stands for the limit of a caller that sets none. */
typedef struct lsv_limits {
    size_t memory; /* bytes */
    size_t work;   /* units of a few nanoseconds */
} lsv_limits;

static inline size_t lsv_memory_limit(lsv_limits limits) {
    return limits.memory > 0 ? limits.memory : (size_t)256 << 20;
}

/* For one mask or one token. */
static inline size_t lsv_step_work_limit(lsv_limits limits) {
    return limits.work > 0 ? limits.work : (size_t)1 << 25;
}

static inline size_t lsv_compile_work_limit(lsv_limits limits) {
    return limits.work > 0 ? limits.work : 12000000;
}

#endif
