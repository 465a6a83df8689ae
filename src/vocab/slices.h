/* The vocabulary as grammars see it: tokens cut at their first NUL, and sliced by shape.
 * A grammar that allows every text of a shape takes that slice's mask, and skips its trie. */
#ifndef LSV_VOCAB_SLICES_H
#define LSV_VOCAB_SLICES_H

#include "vocab/byte_set.h"
#include "vocab/pieces.h"
#include "vocab/shapes.h"

enum {
    LSV_N_SLICES = LSV_SHAPE_FIRST_INSIDE, /* that of LSV_SHAPE_NONE has the tokens left over */
    LSV_LONGEST_SHAPED = 32                /* characters; a longer token is left over */
};

/* A trie is stored depth first, so a node's subtree is what follows it, up to `after`. Tokens with
 * the same text get sibling nodes with the same byte. */
typedef struct lsv_trie_node {
    uint32_t after;
    lsv_token token; /* the one that ends here, or `no_token` */
    uint16_t depth;  /* bytes before this one */
    uint8_t byte;
} lsv_trie_node;

typedef struct lsv_slice {
    lsv_trie_node *nodes;
    uint32_t n_nodes;
    uint32_t longest; /* in characters */
    uint32_t *mask;
    uint32_t first_bytes[LSV_BYTE_SET_WORDS];
    uint32_t later_bytes[LSV_BYTE_SET_WORDS];
    uint32_t nodes_before[257]; /* those of the tokens that start with this byte */
} lsv_slice;

typedef struct lsv_slices {
    lsv_slice by_shape[LSV_N_SLICES];
    lsv_slice shaped; /* all but the left over, with no trie: each has LSV_SHAPE_TEXT too */
    uint32_t *up_to[LSV_LONGEST_SHAPED]; /* the whole tokens of at most so many characters */
    uint32_t *whole;                     /* the tokens that are one or more whole characters */
    size_t n_words;
    uint32_t longest;   /* in bytes */
    lsv_token no_token; /* the first bit past a mask, so that a walk can set it without a test */
} lsv_slices;

/* `slices` starts zeroed, and needs lsv_slices_release even after a failure. */
lsv_status lsv_slices_init(lsv_slices *slices, const lsv_pieces *pieces,
                           const lsv_allocator *allocator);
void lsv_slices_release(lsv_slices *slices, const lsv_allocator *allocator);

const lsv_slices *lsv_vocab_slices(const lsv_vocab *vocab);

#endif
