/* People bound a text's length with a lookahead, as in ^(?=.{1,253}\.?$)... That would multiply
 * the rest's states by its count. As a pattern of its own it is counted, and the two intersect. */
#include "grammar/pattern/nfa.h"

/* Whether the node is a lookahead of one alternative, which has a long count and ends in $. */
static bool bounds_length(const lsv_tree_node *nodes, uint32_t node) {
    const uint32_t end = nodes[node].end;
    bool is_long = false;
    if (nodes[node].kind != LSV_TREE_AHEAD || nodes[node + 1].end != end)
        return false;
    for (uint32_t term = node + 2; term < end; term = nodes[term].end) {
        if (nodes[term].end == end)
            return is_long && nodes[term].kind == LSV_TREE_AT_END && !nodes[term].wide;
        is_long |= nodes[term].max > LSV_MOST_WRITTEN_OUT && nodes[term].max != LSV_ENDLESS;
    }
    return false;
}

/* Such a lookahead that every match passes at the text's start, or 0. */
static uint32_t find_bound(const lsv_tree_node *nodes, bool whole) {
    bool at_start = whole;
    for (uint32_t term = 2; nodes[1].end == nodes[0].end && term < nodes[0].end;) {
        at_start = at_start || nodes[term].kind == LSV_TREE_AT_START;
        if (at_start && bounds_length(nodes, term))
            return term;
        if (nodes[term].kind != LSV_TREE_AT_START && !lsv_is_lookahead(nodes[term].kind))
            break;
        term = nodes[term].end;
    }
    return 0;
}

/* The lookahead's texts in which its first x? is there so often. With none, all its texts. */
static lsv_status make_bound(lsv_arena *arena, const lsv_tree *tree, uint32_t bound,
                             uint32_t n_optional, lsv_dfa *dfa) {
    lsv_tree own = {NULL, tree->nodes[bound].end - bound, tree->ranges};
    LSV_TRY(LSV_ROOM(arena, own.nodes, own.n_nodes));
    for (uint32_t i = 0; i < own.n_nodes; i++) {
        own.nodes[i] = tree->nodes[bound + i];
        own.nodes[i].end -= bound;
    }
    own.nodes[0].kind = LSV_TREE_GROUP;
    for (uint32_t term = 2; term < own.n_nodes; term = own.nodes[term].end) {
        if (own.nodes[term].min == 0 && own.nodes[term].max == 1) {
            own.nodes[term].min = own.nodes[term].max = n_optional;
            break;
        }
    }
    LSV_TRY(lsv_dfa_of_tree(arena, &own, true, dfa));
    return lsv_dfa_finish(arena, arena, dfa);
}

lsv_status lsv_dfa_of_pattern(lsv_arena *arena, lsv_span pattern, bool whole, bool wide,
                              lsv_dfa *draft) {
    lsv_tree tree;
    LSV_TRY(lsv_tree_parse(arena, pattern.bytes, pattern.length,
                           wide ? LSV_READ_WIDE : LSV_READ_NARROW, &tree));
    const uint32_t bound = find_bound(tree.nodes, whole);
    if (bound == 0)
        return lsv_dfa_of_tree(arena, &tree, whole, draft);

    lsv_dfa without = {0};
    lsv_dfa with = {0};
    lsv_dfa lengths = {0};
    lsv_dfa rest = {0};
    LSV_TRY(make_bound(arena, &tree, bound, 0, &without));
    LSV_TRY(make_bound(arena, &tree, bound, 1, &with));
    LSV_TRY(lsv_dfa_combine(arena, &without, &with, true, &lengths));
    LSV_TRY(lsv_dfa_finish(arena, arena, &lengths));
    tree.nodes[bound].min = tree.nodes[bound].max = 0;
    LSV_TRY(lsv_dfa_of_tree(arena, &tree, whole, &rest));
    LSV_TRY(lsv_dfa_finish(arena, arena, &rest));
    return lsv_dfa_combine(arena, &lengths, &rest, false, draft);
}
