/* Sets of characters, or of bytes, as ranges. A set is built at the end of a list of them. */
#ifndef LSV_GRAMMAR_PATTERN_CHAR_SET_H
#define LSV_GRAMMAR_PATTERN_CHAR_SET_H

#include "grammar/pattern/tree.h"

enum {
    LSV_END_OF_CHARACTERS = 0x110000
};

typedef struct lsv_char_set {
    lsv_arena *arena;
    lsv_ranges *ranges;
    uint32_t first; /* its ranges are those from here on, in any order until it is finished */
    lsv_reading reading;
    uint64_t shorthands; /* those added, with a bit for each letter */
} lsv_char_set;

/* Adds the characters from `first` up to but not including `end`. */
lsv_status lsv_char_set_add(lsv_char_set *set, uint32_t first, uint32_t end);

/* Adds \d, \s or \w, for a capital letter their complement, or for '.' all but the line ends. */
lsv_status lsv_char_set_add_shorthand(lsv_char_set *set, int letter);

/* Adds \p{name} or \P{name}. An unknown name is LSV_ERROR_UNSUPPORTED, with no message. */
lsv_status lsv_char_set_add_property(lsv_char_set *set, const char *name, size_t length,
                                     bool negated);

/* Adds the other case of each ASCII letter. */
lsv_status lsv_char_set_ignore_case(lsv_char_set *set);

lsv_status lsv_char_set_finish(lsv_char_set *set, bool negated);

#endif
