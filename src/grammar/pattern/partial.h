/* Part of a character, in UTF-8 or in one of JSON's escapes: the block that it narrows it to. */
#ifndef LSV_GRAMMAR_PATTERN_PARTIAL_H
#define LSV_GRAMMAR_PATTERN_PARTIAL_H

#include "base/utf8.h"
#include "grammar/pattern/dfa.h"

typedef enum lsv_char_phase {
    LSV_BETWEEN, /* between characters */
    LSV_TAIL_1,
    LSV_TAIL_2,
    LSV_TAIL_3,
    LSV_LEAD_E0, /* after the lead bytes that do not take every continuation */
    LSV_LEAD_ED,
    LSV_LEAD_F0,
    LSV_LEAD_F4,
    LSV_BACKSLASH,
    LSV_ESCAPE_U,
    LSV_ESCAPE_UD, /* U+D000 to U+D7FF, or a surrogate pair */
    LSV_HEX_1,
    LSV_HEX_2,
    LSV_HEX_3,
    LSV_HIGH_1, /* digits are left of a pair's first half */
    LSV_HIGH_2,
    LSV_LOW_BACKSLASH,
    LSV_LOW_U,
    LSV_LOW_D,
    LSV_LOW_C_TO_F
} lsv_char_phase;

/* A phase's block has so many bits, or else is always the one from `first` to `last`. In the former
 * case `first` is where some such block starts. */
static const struct lsv_block {
    uint32_t first;
    uint32_t last;
    uint8_t bits;
} lsv_blocks[] = {
    [LSV_TAIL_1] = {0x80, 0, 6},
    [LSV_TAIL_2] = {0x1000, 0, 12},
    [LSV_TAIL_3] = {0x40000, 0, 18},
    [LSV_LEAD_E0] = {0x800, 0xFFF, 0},
    [LSV_LEAD_ED] = {0xD000, 0xD7FF, 0},
    [LSV_LEAD_F0] = {0x10000, 0x3FFFF, 0},
    [LSV_LEAD_F4] = {0x100000, LSV_LAST_CODE_POINT, 0},
    [LSV_BACKSLASH] = {0, LSV_LAST_CODE_POINT, 0},
    [LSV_ESCAPE_U] = {0, LSV_LAST_CODE_POINT, 0},
    [LSV_ESCAPE_UD] = {0xD000, LSV_LAST_CODE_POINT, 0},
    [LSV_HEX_1] = {0, 0, 4},
    [LSV_HEX_2] = {0, 0, 8},
    [LSV_HEX_3] = {0, 0, 12},
    [LSV_HIGH_1] = {0x10000, 0, 14},
    [LSV_HIGH_2] = {0x10000, 0, 18},
    [LSV_LOW_BACKSLASH] = {0x10000, 0, 10},
    [LSV_LOW_U] = {0x10000, 0, 10},
    [LSV_LOW_D] = {0x10000, 0, 10},
    [LSV_LOW_C_TO_F] = {0x10000, 0, 10},
};

/* The start of a character: its phase, and the first character of its block. */
typedef struct lsv_partial {
    lsv_char_phase phase;
    uint32_t first;
} lsv_partial;

static inline lsv_partial lsv_partial_at(lsv_char_phase next) {
    return (lsv_partial){next, lsv_blocks[next].first};
}

/* Its `first` is LSV_NEVER if no character goes on so. A whole character is a block of one. */
lsv_partial lsv_partial_step(lsv_partial p, lsv_encoding encoding, uint8_t byte);

#endif
