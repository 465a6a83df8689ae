/* Memory that is released all at once, and the limits on what languages may cost. */
#ifndef LSV_GRAMMAR_PATTERN_ARENA_H
#define LSV_GRAMMAR_PATTERN_ARENA_H

#include "base/error.h"
#include "base/limits.h"

/* For all the languages of one grammar, whatever its limit on memory. */
enum {
    LSV_MAX_LANGUAGE_BYTES = 48 << 20
};

/* What some arenas have taken between them. */
typedef struct lsv_arena_cost {
    lsv_allocator allocator;
    lsv_error *error;
    lsv_limits limits;
    size_t bytes;
    uint64_t work;
} lsv_arena_cost;

typedef struct lsv_arena_header {
    struct lsv_arena_header *next;
    struct lsv_arena_header **link; /* what points here */
    uint64_t bytes;                 /* that follow */
} lsv_arena_header;

/* It must not move while it holds memory. */
typedef struct lsv_arena {
    lsv_arena_cost *cost;
    lsv_arena_header *blocks;
} lsv_arena;

void lsv_arena_clear(lsv_arena *arena);

/* `array` is the address of a pointer that is null or came from here. New bytes are zero. */
lsv_status lsv_arena_grow(lsv_arena *arena, void *array, uint64_t bytes);

/* Gives the array `items` room for `n` items in all. */
#define LSV_ROOM(arena, items, n)                                                                  \
    ((items) && ((const lsv_arena_header *)(const void *)(items))[-1].bytes >=                     \
                    (uint64_t)(n) * sizeof *(items)                                                \
         ? LSV_OK                                                                                  \
         : lsv_arena_grow(arena, &(items), (uint64_t)(n) * sizeof *(items)))

/* Counts work that is about to be done. */
static inline lsv_status lsv_arena_spend(lsv_arena *arena, uint64_t steps) {
    arena->cost->work += steps;
    const size_t most = lsv_compile_work_limit(arena->cost->limits);
    if (arena->cost->work <= most)
        return LSV_OK;
    return LSV_FAIL(arena->cost->error, LSV_ERROR_LIMIT,
                    "the patterns take more than %zu steps to compile (work_limit)", most);
}

/* Numbers lists of words from 0, in the order in which they are first seen. It starts zeroed. */
typedef struct lsv_interner {
    uint32_t n;
    uint32_t n_slots;
    uint32_t *words;
    uint32_t *starts; /* of each list, and of the next to come */
    uint64_t *slots;  /* a hash, above a list's id plus one */
} lsv_interner;

/* `words` must not lie in the interner. */
lsv_status lsv_intern(lsv_arena *arena, lsv_interner *interner, const uint32_t *words, size_t n,
                      uint32_t *id);

/* Valid until the next list is added. */
static inline const uint32_t *lsv_interned(const lsv_interner *interner, uint32_t id) {
    return interner->words + interner->starts[id];
}

static inline uint32_t lsv_interned_length(const lsv_interner *interner, uint32_t id) {
    return interner->starts[id + 1] - interner->starts[id];
}

/* Sorts upwards and drops repeats. Gives how many are left. */
size_t lsv_sort_distinct(uint64_t *values, size_t n);

#endif
