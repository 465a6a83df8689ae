#include "stages/sequence_trie.h"

#include <string.h>

enum {
    NO_NODE,
    ROOT_NODE,
    FIRST_NODE,
    N_RECENT_TAILS = 64
};

/* A tail that was seen lately is not counted again, which leaves an upper bound. */
size_t lsv_sequence_trie_size(const lsv_token *tokens, const size_t *lengths, size_t count) {
    struct {
        const lsv_token *tokens;
        size_t n;
    } recent[N_RECENT_TAILS] = {{NULL, 0}};
    size_t n_edges = 0;
    for (size_t i = 0; i < count; tokens += lengths[i++]) {
        const size_t n = lengths[i] - 1;
        if (n == 0)
            continue;
        const size_t at = ((size_t)tokens[1] + n) % N_RECENT_TAILS;
        const bool is_known =
            recent[at].n == n && memcmp(recent[at].tokens, tokens + 1, n * sizeof *tokens) == 0;
        n_edges += is_known ? 1 : 1 + n;
        recent[at].tokens = tokens + 1;
        recent[at].n = n;
    }
    return n_edges + n_edges / 2 + 1;
}

/* The slot of that edge, or the empty one where it belongs. */
static size_t find_edge(lsv_sequence_trie trie, lsv_trie_edge edge) {
    const uint64_t key = (((uint64_t)edge.parent << 32 | (uint32_t)edge.label) ^ trie.salt) *
                         UINT64_C(0x9e3779b97f4a7c15);
    size_t at =
        (size_t)(((key ^ key >> 32) * UINT64_C(0xbf58476d1ce4e5b9) >> 32) * trie.size >> 32);
    while (trie.edges[at].parent != NO_NODE &&
           (trie.edges[at].parent != edge.parent || trie.edges[at].label != edge.label))
        at = at + 1 < trie.size ? at + 1 : 0;
    return at;
}

static uint32_t add_edge(lsv_sequence_trie trie, lsv_trie_edge edge) {
    const size_t at = find_edge(trie, edge);
    trie.edges[at] = edge;
    return (uint32_t)at + FIRST_NODE;
}

static uint32_t follow_edge(lsv_sequence_trie trie, lsv_trie_edge edge) {
    const size_t at = find_edge(trie, edge);
    return trie.edges[at].parent == NO_NODE ? NO_NODE : (uint32_t)at + FIRST_NODE;
}

void lsv_sequence_trie_fill(lsv_sequence_trie trie, const lsv_token *tokens, const size_t *lengths,
                            size_t count) {
    memset(trie.edges, 0, trie.size * sizeof *trie.edges);
    for (size_t i = 0; i < count; tokens += lengths[i++]) {
        uint32_t node = ROOT_NODE;
        for (size_t j = 1; j < lengths[i]; j++)
            node = add_edge(trie, (lsv_trie_edge){node, tokens[j]});
        if (lengths[i] > 1)
            add_edge(trie, (lsv_trie_edge){node, -1 - tokens[0]});
    }
}

size_t lsv_sequence_trie_match(lsv_sequence_trie trie, const lsv_token *tokens, size_t n) {
    size_t longest = 0;
    uint32_t node = ROOT_NODE;
    for (size_t i = 1; i < n && (node = follow_edge(trie, (lsv_trie_edge){node, tokens[i]})); i++)
        if (follow_edge(trie, (lsv_trie_edge){node, -1 - tokens[0]}))
            longest = i + 1;
    return longest;
}
