/* Shapes of token text, such as "a space, then letters", as states of one automaton over bytes.
 * A text has a shape if the automaton can read it from there and stops between characters. */
#ifndef LSV_VOCAB_SHAPES_H
#define LSV_VOCAB_SHAPES_H

#include <logitsieve/base.h>

typedef enum lsv_shape {
    LSV_SHAPE_NONE,

    /* A token's slice is the first of these that fits, so narrow shapes come before wide ones. */
    LSV_SHAPE_LOWER,
    LSV_SHAPE_LETTERS,
    LSV_SHAPE_SPACE_LOWER,
    LSV_SHAPE_SPACE_LETTERS,
    LSV_SHAPE_UNDERSCORE_LETTERS,
    LSV_SHAPE_DOT_LETTERS,
    LSV_SHAPE_PAREN_LETTERS,
    LSV_SHAPE_HYPHEN_LETTERS,
    LSV_SHAPE_SLASH_LETTERS,
    LSV_SHAPE_COMMA_LETTERS,
    LSV_SHAPE_HAN,
    LSV_SHAPE_WORD, /* letters of the common scripts */
    LSV_SHAPE_SPACE_WORD,
    LSV_SHAPE_TEXT, /* all but control characters, the double quote and the backslash */

    /* Inside a character: after a lead byte that limits the next, or with so many bytes to go. */
    LSV_SHAPE_FIRST_INSIDE,
    LSV_SHAPE_HAN_E4 = LSV_SHAPE_FIRST_INSIDE,
    LSV_SHAPE_HAN_2,
    LSV_SHAPE_HAN_1,
    LSV_SHAPE_WORD_C3,
    LSV_SHAPE_WORD_E0,
    LSV_SHAPE_WORD_E3,
    LSV_SHAPE_WORD_ED,
    LSV_SHAPE_WORD_2,
    LSV_SHAPE_WORD_1,
    LSV_SHAPE_TEXT_E0,
    LSV_SHAPE_TEXT_ED,
    LSV_SHAPE_TEXT_F0,
    LSV_SHAPE_TEXT_F4,
    LSV_SHAPE_TEXT_3,
    LSV_SHAPE_TEXT_2,
    LSV_SHAPE_TEXT_1,
    LSV_N_SHAPES
} lsv_shape;

_Static_assert(LSV_N_SHAPES <= 32, "a set of shapes is one word");

typedef struct lsv_shape_edge {
    uint8_t low;
    uint8_t high;
    uint8_t to;
} lsv_shape_edge;

/* The edges that leave a shape. One to LSV_SHAPE_NONE ends the list. */
const lsv_shape_edge *lsv_shape_edges(lsv_shape shape);

#endif
