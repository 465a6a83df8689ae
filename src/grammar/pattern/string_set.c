/* Sets of strings: a trie, which for searches becomes Aho and Corasick's automaton. */
#include "base/utf8.h"
#include "grammar/pattern/dfa.h"

#include <stdlib.h>
#include <string.h>

enum {
    REFUSED,
    ROOT
};

/* It stands for the first `depth` bytes of the sorted strings from `first` up to `end`. */
typedef struct trie_node {
    uint32_t first;
    uint32_t end;
    uint32_t depth;
    uint32_t fallback; /* whose edges serve for other characters */
} trie_node;

typedef struct trie {
    lsv_arena *arena;
    lsv_strings_use use;
    const lsv_span *strings;
    lsv_dfa *draft;
    trie_node *nodes;
    uint32_t n_nodes;
} trie;

static int compare_strings(const void *left, const void *right) {
    const lsv_span *a = left;
    const lsv_span *b = right;
    const int order = memcmp(a->bytes, b->bytes, a->length < b->length ? a->length : b->length);
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

/* Takes from `node` the strings that go on with the same character as its first. */
static trie_node take_child(const trie *t, trie_node *node, uint32_t *code) {
    const lsv_span *first = &t->strings[node->first];
    const char *bytes = first->bytes + node->depth;
    const size_t n = lsv_utf8_decode(bytes, first->length - node->depth, code);
    trie_node child = {node->first, node->first + 1, node->depth + (uint32_t)n, REFUSED};
    while (child.end < node->end && t->strings[child.end].length >= child.depth &&
           memcmp(t->strings[child.end].bytes + node->depth, bytes, n) == 0)
        child.end++;
    node->first = child.end;
    return child;
}

/* Lays the children's edges over the fallback's. */
static void add_edges(trie *t, trie_node node, bool is_root) {
    lsv_dfa *draft = t->draft;
    const bool searches = t->use != LSV_STRINGS_EQUAL;
    const lsv_dfa_edge *edge = lsv_dfa_edges(draft, node.fallback);
    const lsv_dfa_edge *end = lsv_dfa_edges(draft, node.fallback + 1);
    uint32_t other = REFUSED;
    while (node.first < node.end) {
        uint32_t code;
        trie_node child = take_child(t, &node, &code);
        for (; edge < end && edge->first <= code; edge++) {
            other = searches && is_root ? ROOT : edge->to;
            lsv_dfa_add_edge(draft, edge->first, other);
        }
        child.fallback = other;
        lsv_dfa_add_edge(draft, code, t->n_nodes);
        if (code < LSV_LAST_CODE_POINT)
            lsv_dfa_add_edge(draft, code + 1, other);
        t->nodes[t->n_nodes++] = child;
    }
    for (; edge < end; edge++)
        lsv_dfa_add_edge(draft, edge->first, edge->to);
}

static lsv_status add_state(trie *t, uint32_t state) {
    lsv_dfa *draft = t->draft;
    trie_node node = t->nodes[state];
    bool accepts = draft->states[node.fallback].accepts;
    for (; node.first < node.end && t->strings[node.first].length == node.depth; node.first++)
        accepts = true;
    const size_t n_strings = node.end - node.first;
    const size_t n_inherited =
        (size_t)(lsv_dfa_edges(draft, node.fallback + 1) - lsv_dfa_edges(draft, node.fallback));
    LSV_TRY(lsv_dfa_add_state(t->arena, draft, accepts, 2 * n_strings + n_inherited));
    LSV_TRY(LSV_ROOM(t->arena, t->nodes, t->n_nodes + n_strings));
    if (accepts && (t->use == LSV_STRINGS_CONTAIN || t->use == LSV_STRINGS_UNTIL))
        lsv_dfa_add_edge(draft, 0, t->use == LSV_STRINGS_CONTAIN ? state : REFUSED);
    else if (state == ROOT && n_strings == 0 && t->use != LSV_STRINGS_EQUAL)
        lsv_dfa_add_edge(draft, 0, ROOT);
    else
        add_edges(t, node, state == ROOT);
    return LSV_OK;
}

/* States come in order of depth, so each one's fallback is complete before it. */
lsv_status lsv_dfa_of_strings(lsv_arena *arena, lsv_strings_use use, lsv_span *strings, size_t n,
                              lsv_dfa *draft) {
    trie t = {arena, use, strings, draft, NULL, ROOT + 1};
    LSV_TRY(lsv_arena_spend(arena, 32 * (uint64_t)n));
    qsort(strings, n, sizeof *strings, compare_strings);
    LSV_TRY(LSV_ROOM(arena, t.nodes, t.n_nodes));
    t.nodes[ROOT] = (trie_node){0, (uint32_t)n, 0, REFUSED};
    LSV_TRY(lsv_dfa_add_state(arena, draft, 0, 1));
    lsv_dfa_add_edge(draft, 0, REFUSED);
    for (uint32_t state = ROOT; state < t.n_nodes; state++)
        LSV_TRY(add_state(&t, state));
    draft->start = ROOT;
    return LSV_OK;
}
