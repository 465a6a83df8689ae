/* The patterns of a lazy grammar, compiled into one program for the scanner. */
#ifndef LSV_GRAMMAR_PATTERN_PATTERN_H
#define LSV_GRAMMAR_PATTERN_PATTERN_H

#include "base/error.h"

#include <logitsieve/matcher.h>

enum {
    LSV_MAX_PATTERN_STEPS = 1 << 15, /* for all of a grammar's triggers, with counts written out */
    LSV_MAX_PATTERN_DEPTH = 64,      /* groups inside groups */
    LSV_MAX_LOOKAHEAD = 64           /* bytes */
};

/* Execution goes on with the next step unless this says otherwise. Jumps are relative. */
typedef enum lsv_pattern_op {
    LSV_PATTERN_BYTE,        /* takes the byte `value` */
    LSV_PATTERN_SET,         /* takes a byte of sets[value] */
    LSV_PATTERN_JUMP,        /* goes `value` steps on */
    LSV_PATTERN_PREFER_NEXT, /* forks: first the next step, then the one `value` steps on */
    LSV_PATTERN_PREFER_JUMP, /* the same in the other order */
    LSV_PATTERN_START,       /* the match starts here */
    LSV_PATTERN_FORGET,      /* a repetition begins anew: drops captures from group `value` on */
    LSV_PATTERN_ENTER,       /* an optional repetition begins... */
    LSV_PATTERN_LEAVE,       /* ...and ends, unless it is empty */
    LSV_PATTERN_AT_START,
    LSV_PATTERN_AT_END,
    LSV_PATTERN_BOUNDARY,  /* tests for \b, and goes on if the result equals `value` */
    LSV_PATTERN_AHEAD,     /* tests the alternatives that follow, then goes `value` steps on */
    LSV_PATTERN_NOT_AHEAD, /* likewise */
    LSV_PATTERN_MATCH      /* ends a pattern, or an alternative of a lookahead */
} lsv_pattern_op;

typedef struct lsv_pattern_step {
    uint16_t op;
    uint16_t group; /* the outermost capturing group around this step, from 1, or 0 */
    int32_t value;
} lsv_pattern_step;

typedef struct lsv_byte_set {
    uint32_t words[8];
} lsv_byte_set;

typedef struct lsv_patterns {
    lsv_pattern_step *steps;
    size_t n_steps;
    size_t steps_capacity;
    lsv_byte_set *sets;
    size_t n_sets;
    size_t sets_capacity;
    uint16_t entries[LSV_MAX_TRIGGERS]; /* each pattern's first step, in order of priority */
    size_t n_entries;
    size_t lookahead; /* the most bytes that any step looks ahead */
} lsv_patterns;

/* Appends to `patterns`, which starts as all zeros. After a failure it can only be released. */
lsv_status lsv_patterns_add(lsv_patterns *patterns, const lsv_trigger *trigger,
                            const lsv_allocator *allocator, lsv_error *error);
void lsv_patterns_release(lsv_patterns *patterns, const lsv_allocator *allocator);

static inline bool lsv_pattern_is_word_byte(int byte) {
    const int lower = byte | 0x20;
    return (lower >= 'a' && lower <= 'z') || (byte >= '0' && byte <= '9') || byte == '_';
}

#endif
