#include "vocab/shapes.h"

#define TO(low, high, shape)                                                                       \
    { low, high, LSV_SHAPE_##shape }

/* The choice of shapes affects only speed: they follow the runs that tokenizers keep together, and
 * the classes that grammars tend to allow or refuse whole. */
static const lsv_shape_edge edges[LSV_N_SHAPES][12] = {
    [LSV_SHAPE_LOWER] = {TO('a', 'z', LOWER)},
    [LSV_SHAPE_LETTERS] = {TO('A', 'Z', LETTERS), TO('a', 'z', LETTERS)},
    [LSV_SHAPE_SPACE_LOWER] = {TO(' ', ' ', LOWER)},
    [LSV_SHAPE_SPACE_LETTERS] = {TO(' ', ' ', LETTERS)},
    [LSV_SHAPE_UNDERSCORE_LETTERS] = {TO('_', '_', LETTERS)},
    [LSV_SHAPE_DOT_LETTERS] = {TO('.', '.', LETTERS)},
    [LSV_SHAPE_PAREN_LETTERS] = {TO('(', '(', LETTERS)},
    [LSV_SHAPE_HYPHEN_LETTERS] = {TO('-', '-', LETTERS)},
    [LSV_SHAPE_SLASH_LETTERS] = {TO('/', '/', LETTERS)},
    [LSV_SHAPE_COMMA_LETTERS] = {TO(',', ',', LETTERS)},

    /* U+4E00 to U+9FFF. */
    [LSV_SHAPE_HAN] = {TO(0xE4, 0xE4, HAN_E4), TO(0xE5, 0xE9, HAN_2)},
    [LSV_SHAPE_HAN_E4] = {TO(0xB8, 0xBF, HAN_1)},
    [LSV_SHAPE_HAN_2] = {TO(0x80, 0xBF, HAN_1)},
    [LSV_SHAPE_HAN_1] = {TO(0x80, 0xBF, HAN)},

    /* ASCII letters, U+00C0 to U+02FF less two signs, U+0380 to U+1FFF, and U+3040 to U+D7FF. */
    [LSV_SHAPE_WORD] = {TO('A', 'Z', WORD), TO('a', 'z', WORD), TO(0xC3, 0xC3, WORD_C3),
                        TO(0xC4, 0xCB, WORD_1), TO(0xCE, 0xDF, WORD_1), TO(0xE0, 0xE0, WORD_E0),
                        TO(0xE1, 0xE1, WORD_2), TO(0xE3, 0xE3, WORD_E3), TO(0xE4, 0xEC, WORD_2),
                        TO(0xED, 0xED, WORD_ED)},
    [LSV_SHAPE_SPACE_WORD] = {TO(' ', ' ', WORD)},
    [LSV_SHAPE_WORD_C3] = {TO(0x80, 0x96, WORD), TO(0x98, 0xB6, WORD), TO(0xB8, 0xBF, WORD)},
    [LSV_SHAPE_WORD_E0] = {TO(0xA0, 0xBF, WORD_1)},
    [LSV_SHAPE_WORD_E3] = {TO(0x81, 0xBF, WORD_1)},
    [LSV_SHAPE_WORD_ED] = {TO(0x80, 0x9F, WORD_1)},
    [LSV_SHAPE_WORD_2] = {TO(0x80, 0xBF, WORD_1)},
    [LSV_SHAPE_WORD_1] = {TO(0x80, 0xBF, WORD)},

    [LSV_SHAPE_TEXT] = {TO(' ', '!', TEXT), TO('#', '[', TEXT), TO(']', '~', TEXT),
                        TO(0xC2, 0xDF, TEXT_1), TO(0xE0, 0xE0, TEXT_E0), TO(0xE1, 0xEC, TEXT_2),
                        TO(0xED, 0xED, TEXT_ED), TO(0xEE, 0xEF, TEXT_2), TO(0xF0, 0xF0, TEXT_F0),
                        TO(0xF1, 0xF3, TEXT_3), TO(0xF4, 0xF4, TEXT_F4)},
    [LSV_SHAPE_TEXT_E0] = {TO(0xA0, 0xBF, TEXT_1)},
    [LSV_SHAPE_TEXT_ED] = {TO(0x80, 0x9F, TEXT_1)},
    [LSV_SHAPE_TEXT_F0] = {TO(0x90, 0xBF, TEXT_2)},
    [LSV_SHAPE_TEXT_F4] = {TO(0x80, 0x8F, TEXT_2)},
    [LSV_SHAPE_TEXT_3] = {TO(0x80, 0xBF, TEXT_2)},
    [LSV_SHAPE_TEXT_2] = {TO(0x80, 0xBF, TEXT_1)},
    [LSV_SHAPE_TEXT_1] = {TO(0x80, 0xBF, TEXT)},
};

const lsv_shape_edge *lsv_shape_edges(lsv_shape shape) {
    return edges[shape];
}
