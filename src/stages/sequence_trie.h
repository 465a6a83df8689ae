/* Token sequences that share few tails among many heads, as DRY's breakers do. The tails form a
 * trie, and each head is a leaf on its tail's node. The edges are one hash table, in which a node
 * is known by its slot, so it holds no pointers and can be copied. */
#ifndef LSV_STAGES_SEQUENCE_TRIE_H
#define LSV_STAGES_SEQUENCE_TRIE_H

#include <logitsieve/base.h>

typedef struct lsv_trie_edge {
    uint32_t parent; /* 0 if the slot is empty, 1 for the root, or a slot's index plus 2 */
    int32_t label;   /* a token of a tail, or -1 - token for a head */
} lsv_trie_edge;

typedef struct lsv_sequence_trie {
    lsv_trie_edge *edges;
    size_t size;
    uint64_t salt; /* of the hash: an address, so that a list cannot be made to collide */
} lsv_sequence_trie;

/* The size that these sequences need. Here and below, those of one token are left out. */
size_t lsv_sequence_trie_size(const lsv_token *tokens, const size_t *lengths, size_t count);

void lsv_sequence_trie_fill(lsv_sequence_trie trie, const lsv_token *tokens, const size_t *lengths,
                            size_t count);

/* The length of the longest sequence that these tokens start with, or 0. */
size_t lsv_sequence_trie_match(lsv_sequence_trie trie, const lsv_token *tokens, size_t n);

#endif
