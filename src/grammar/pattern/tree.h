/* ECMAScript's patterns, parsed to a tree. */
#ifndef LSV_GRAMMAR_PATTERN_TREE_H
#define LSV_GRAMMAR_PATTERN_TREE_H

#include "grammar/pattern/arena.h"

#define LSV_ENDLESS UINT32_MAX

/* Beyond ASCII, and around line ends, ECMAScript and Python read some patterns differently, and
 * output may be checked by either. */
typedef enum lsv_reading {
    LSV_READ_BYTES,  /* a trigger: it matches bytes, and has fewer forms */
    LSV_READ_NARROW, /* matches characters, and only what both would */
    LSV_READ_WIDE    /* matches all that either would, so its complement is narrow */
} lsv_reading;

/* The reading for what lies under a negation. */
static inline lsv_reading lsv_reading_negated(lsv_reading reading) {
    if (reading == LSV_READ_BYTES)
        return reading;
    return reading == LSV_READ_WIDE ? LSV_READ_NARROW : LSV_READ_WIDE;
}

typedef enum lsv_tree_kind {
    LSV_TREE_BYTES, /* `byte`, and then `n` bytes of the source from `first` on */
    LSV_TREE_SET,   /* one character or byte, of the `n` ranges from `first` on */
    LSV_TREE_SEQUENCE,
    LSV_TREE_GROUP, /* its children, like those of the next three, are alternative sequences */
    LSV_TREE_CAPTURE,
    LSV_TREE_AHEAD,
    LSV_TREE_NOT_AHEAD,
    LSV_TREE_AT_START,
    LSV_TREE_AT_END,
    LSV_TREE_BOUNDARY,
    LSV_TREE_NO_BOUNDARY
} lsv_tree_kind;

static inline bool lsv_is_lookahead(lsv_tree_kind kind) {
    return kind == LSV_TREE_AHEAD || kind == LSV_TREE_NOT_AHEAD;
}

/* A node's children follow it, each after the last one's descendants. */
typedef struct lsv_tree_node {
    lsv_tree_kind kind;
    uint32_t end; /* the node after its descendants */
    uint32_t first;
    uint32_t n;
    uint32_t min; /* how often it is repeated */
    uint32_t max;
    uint8_t byte;
    bool quantified;
    bool lazy;
    bool wide;    /* of an anchor */
    bool cut_off; /* by a fault inside it */
} lsv_tree_node;

/* Each range is its first character, above the one after its last. Those of a finished set go
 * upwards, and do not touch. */
typedef struct lsv_ranges {
    uint64_t *items;
    uint32_t n;
} lsv_ranges;

static inline uint32_t lsv_range_first(uint64_t range) {
    return (uint32_t)(range >> 32);
}

static inline uint32_t lsv_range_end(uint64_t range) {
    return (uint32_t)range;
}

/* The root, node 0, is a group. */
typedef struct lsv_tree {
    lsv_tree_node *nodes;
    uint32_t n_nodes;
    lsv_ranges ranges;
} lsv_tree;

/* After a failure the tree holds what was read before it, which may be no node. */
lsv_status lsv_tree_parse(lsv_arena *arena, const char *pattern, size_t length, lsv_reading reading,
                          lsv_tree *tree);

#endif
