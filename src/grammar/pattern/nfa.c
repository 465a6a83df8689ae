/* Builds from the end backwards, so that each part is given the node that follows it. */
#include "grammar/pattern/nfa.h"

#include "grammar/pattern/char_set.h"

/* The first lookahead, if the pattern needs it: Python's $, which is (?=\n?$). */
enum {
    WIDE_END
};

typedef struct builder {
    lsv_arena *arena;
    const lsv_tree *tree;
    lsv_nfa *nfa;
    uint32_t *bounds;
    uint32_t *number_of_term; /* of a lookahead; of a set plus one, once it is known */
    uint32_t *terms;          /* a stack of the terms that wait to be built */
    uint32_t n_terms;
} builder;

static lsv_status add_node(builder *b, lsv_tree_kind kind, uint32_t other, uint32_t *next) {
    lsv_nfa *nfa = b->nfa;
    LSV_TRY(LSV_ROOM(b->arena, nfa->nodes, nfa->n_nodes + 1));
    nfa->nodes[nfa->n_nodes] = (lsv_nfa_node){.kind = kind, .next = *next, .other = other};
    *next = nfa->n_nodes++;
    return LSV_OK;
}

/* ---- Sets ---- */

/* Each state next to a \b has an edge for every range of these. So beyond ASCII, only the common
 * blocks of punctuation and symbols are told apart from what some engine takes for a word. */
static lsv_status add_first_sets(builder *b) {
    static const uint32_t any[] = {0, LSV_END_OF_CHARACTERS};
    static const uint32_t words[] = {
        '0',     '9' + 1, 'A',    'Z' + 1, '_',     '_' + 1, 'a',
        'z' + 1, 0xAA,    0xAB,   0xAC,    0xBB,    0xBC,    0xBF,
        0xC0,    0x2000,  0x2070, 0x20A0,  0x20C0,  0x2190,  0x2400,
        0x2500,  0x2776,  0x3000, 0x3005,  0x1F300, 0x1FB00, LSV_END_OF_CHARACTERS};
    const size_t n_in_ascii = 8;
    lsv_interner *sets = &b->nfa->sets;
    uint32_t id;
    LSV_TRY(lsv_intern(b->arena, sets, any, 2, &id));
    if (!b->nfa->has_boundary)
        return LSV_OK;
    LSV_TRY(lsv_intern(b->arena, sets, words, sizeof words / sizeof *words, &id));
    return lsv_intern(b->arena, sets, words, n_in_ascii, &id);
}

static lsv_status build_set(builder *b, uint32_t term, uint32_t *next) {
    const lsv_tree_node *node = &b->tree->nodes[term];
    uint32_t *set = &b->number_of_term[term];
    if (*set == 0) {
        LSV_TRY(LSV_ROOM(b->arena, b->bounds, 2 * node->n));
        for (size_t i = 0; i < node->n; i++) {
            const uint64_t range = b->tree->ranges.items[node->first + i];
            b->bounds[2 * i] = lsv_past_surrogates(lsv_range_first(range));
            b->bounds[2 * i + 1] = lsv_past_surrogates(lsv_range_end(range));
        }
        LSV_TRY(lsv_intern(b->arena, &b->nfa->sets, b->bounds, 2 * (size_t)node->n, set));
        ++*set;
    }
    return add_node(b, LSV_TREE_SET, *set - 1, next);
}

/* ---- Terms ---- */

/* NOLINTBEGIN(misc-no-recursion): LSV_MAX_PATTERN_DEPTH bounds it. */

static lsv_status build_term(builder *b, uint32_t term, uint32_t *next);

static lsv_status build_alternatives(builder *b, uint32_t group, uint32_t *next) {
    const lsv_tree_node *nodes = b->tree->nodes;
    const uint32_t after = *next;
    for (uint32_t child = group + 1; child < nodes[group].end; child = nodes[child].end) {
        const uint32_t bottom = b->n_terms;
        LSV_TRY(lsv_arena_spend(b->arena, 1));
        for (uint32_t term = child + 1; term < nodes[child].end; term = nodes[term].end)
            b->terms[b->n_terms++] = term;
        uint32_t entry = after;
        while (b->n_terms > bottom)
            LSV_TRY(build_term(b, b->terms[--b->n_terms], &entry));
        if (child > group + 1)
            LSV_TRY(add_node(b, LSV_TREE_GROUP, *next, &entry));
        *next = entry;
    }
    return LSV_OK;
}

static lsv_status build_once(builder *b, uint32_t term, uint32_t *next) {
    const lsv_tree_node *node = &b->tree->nodes[term];
    LSV_TRY(lsv_arena_spend(b->arena, 4));
    if (node->kind == LSV_TREE_SET)
        return build_set(b, term, next);
    if (node->kind == LSV_TREE_GROUP || node->kind == LSV_TREE_CAPTURE)
        return build_alternatives(b, term, next);
    if (lsv_is_lookahead(node->kind))
        return add_node(b, node->kind, b->number_of_term[term], next);
    /* Where nothing follows, a lookahead can simply be matched. */
    if (node->kind == LSV_TREE_AT_END && node->wide && *next == LSV_NFA_MATCHED) {
        *next = b->nfa->lookaheads[WIDE_END];
        return add_node(b, LSV_TREE_GROUP, *next, next);
    }
    if (node->kind == LSV_TREE_AT_END && node->wide)
        return add_node(b, LSV_TREE_AHEAD, WIDE_END, next);
    LSV_TRY(add_node(b, node->kind, 0, next));
    b->nfa->nodes[*next].wide = node->wide;
    return LSV_OK;
}

/* The term once or more, or with a `min` of 0 any number of times. */
static lsv_status build_loop(builder *b, uint32_t term, uint32_t *next) {
    LSV_TRY(add_node(b, LSV_TREE_GROUP, *next, next));
    const uint32_t fork = *next;
    uint32_t body = fork;
    LSV_TRY(build_once(b, term, &body));
    b->nfa->nodes[fork].next = body;
    *next = b->tree->nodes[term].min > 0 ? body : fork;
    return LSV_OK;
}

/* The optional copies, and the last of the others if there is one. */
static lsv_status build_family(builder *b, uint32_t term, uint32_t *next) {
    const lsv_tree_node *node = &b->tree->nodes[term];
    const uint32_t after = *next;
    const uint32_t eldest = b->nfa->n_nodes;
    const uint32_t n_optional = node->max - node->min;
    const uint32_t n_copies = n_optional + (node->min > 0);
    for (uint32_t i = 0; i < n_copies; i++) {
        const uint32_t first = b->nfa->n_nodes;
        LSV_TRY(build_once(b, term, next));
        if (i < n_optional)
            LSV_TRY(add_node(b, LSV_TREE_GROUP, after, next));
        for (uint32_t j = first; n_copies > 1 && j < b->nfa->n_nodes; j++)
            if (b->nfa->nodes[j].family == 0)
                b->nfa->nodes[j].family = eldest + (j - first);
    }
    return LSV_OK;
}

static lsv_status build_term(builder *b, uint32_t term, uint32_t *next) {
    const lsv_tree_node *node = &b->tree->nodes[term];
    LSV_TRY(lsv_arena_spend(b->arena, 1));
    LSV_TRY(node->max == LSV_ENDLESS ? build_loop(b, term, next) : build_family(b, term, next));
    for (uint32_t i = 1; i < node->min; i++)
        LSV_TRY(build_once(b, term, next));
    return LSV_OK;
}

/* ---- Simplifying ---- */

/* The characters that a node takes each time. LSV_ENDLESS if that varies, or if it has anchors. */
static uint32_t width_of(const lsv_tree_node *nodes, uint32_t node) {
    const lsv_tree_kind kind = nodes[node].kind;
    if (kind != LSV_TREE_SEQUENCE && kind != LSV_TREE_GROUP && kind != LSV_TREE_CAPTURE)
        return kind == LSV_TREE_SET ? 1 : LSV_ENDLESS;
    uint64_t width = 0;
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end) {
        const uint64_t own = width_of(nodes, child);
        if (own == LSV_ENDLESS || nodes[child].min != nodes[child].max ||
            (kind != LSV_TREE_SEQUENCE && child > node + 1 && own != width))
            return LSV_ENDLESS;
        width = kind == LSV_TREE_SEQUENCE ? width + own * nodes[child].min : own;
        if (width >= LSV_ENDLESS)
            return LSV_ENDLESS;
    }
    return (uint32_t)width;
}

static bool starts_anchored(const lsv_tree_node *nodes, uint32_t node) {
    if (nodes[node].kind != LSV_TREE_GROUP && nodes[node].kind != LSV_TREE_CAPTURE)
        return nodes[node].kind == LSV_TREE_AT_START;
    for (uint32_t child = node + 1; child < nodes[node].end; child = nodes[child].end)
        if (nodes[child].end == child + 1 || !starts_anchored(nodes, child + 1))
            return false;
    return nodes[node].min > 0;
}

/* NOLINTEND(misc-no-recursion) */

/* A search finds x{m,n}y or yx{m,n} just where it finds x{m}y or yx{m}. */
static void trim_search(lsv_tree_node *nodes) {
    for (uint32_t child = 1; child < nodes[0].end; child = nodes[child].end)
        for (uint32_t term = child + 1; term < nodes[child].end; term = nodes[term].end)
            if (term == child + 1 || nodes[term].end == nodes[child].end)
                nodes[term].max = nodes[term].min;
}

/* In ^ax{m,n}b$, where a, x and b have fixed widths, the count follows from the text's length. */
static void count_instead(lsv_tree_node *nodes, bool whole, lsv_nfa *nfa) {
    const uint32_t end = nodes[0].end;
    const bool starts = end > 2 && nodes[2].kind == LSV_TREE_AT_START;
    const bool ends = nodes[end - 1].kind == LSV_TREE_AT_END && !nodes[end - 1].wide;
    if (nodes[1].end != end || !(whole || (starts && ends)))
        return;
    lsv_tree_node *counted = NULL;
    uint64_t min = 0;
    uint64_t max = 0;
    for (uint32_t term = 2 + starts; term < end - ends; term = nodes[term].end) {
        const uint64_t width = width_of(nodes, term);
        const bool is_endless = nodes[term].max == LSV_ENDLESS;
        const bool is_long =
            width * (is_endless ? nodes[term].min : nodes[term].max) > LSV_MOST_WRITTEN_OUT;
        if (width == LSV_ENDLESS || ((counted || !is_long) && nodes[term].min != nodes[term].max))
            return;
        counted = !counted && is_long ? &nodes[term] : counted;
        min += width * nodes[term].min;
        max = is_endless || max == LSV_ENDLESS ? LSV_ENDLESS : max + width * nodes[term].max;
        if (min >= LSV_ENDLESS || max > LSV_ENDLESS)
            return;
    }
    if (counted) {
        counted->min = 0;
        counted->max = LSV_ENDLESS;
        nfa->min = (uint32_t)min;
        nfa->max = (uint32_t)max;
    }
}

/* ---- The whole pattern ---- */

static lsv_status build_wide_end(builder *b) {
    static const uint32_t newline[] = {'\n', '\n' + 1};
    uint32_t *body = &b->nfa->lookaheads[b->nfa->n_lookaheads++];
    uint32_t set;
    LSV_TRY(lsv_intern(b->arena, &b->nfa->sets, newline, 2, &set));
    LSV_TRY(add_node(b, LSV_TREE_AT_END, 0, body));
    const uint32_t end = *body;
    LSV_TRY(add_node(b, LSV_TREE_SET, set, body));
    return add_node(b, LSV_TREE_GROUP, end, body);
}

/* A lookahead does not depend on what follows it, so all its copies share one body. */
static lsv_status build_lookaheads(builder *b) {
    const lsv_tree_node *nodes = b->tree->nodes;
    lsv_nfa *nfa = b->nfa;
    LSV_TRY(LSV_ROOM(b->arena, nfa->lookaheads, b->tree->n_nodes));
    for (uint32_t term = 0; term < b->tree->n_nodes && nfa->n_lookaheads == 0; term++)
        if (nodes[term].kind == LSV_TREE_AT_END && nodes[term].wide)
            LSV_TRY(build_wide_end(b));
    for (uint32_t term = b->tree->n_nodes; term-- > 0;) {
        if (lsv_is_lookahead(nodes[term].kind) && nodes[term].max > 0) {
            b->number_of_term[term] = nfa->n_lookaheads;
            LSV_TRY(build_alternatives(b, term, &nfa->lookaheads[nfa->n_lookaheads++]));
        }
    }
    return LSV_OK;
}

static lsv_status add_search(builder *b, uint32_t *start) {
    const uint32_t body = *start;
    *start = b->nfa->n_nodes + 1;
    LSV_TRY(add_node(b, LSV_TREE_SET, LSV_NFA_ANY, start));
    return add_node(b, LSV_TREE_GROUP, body, start);
}

lsv_status lsv_nfa_build(lsv_arena *arena, lsv_tree *tree, bool whole, lsv_nfa *nfa) {
    builder b = {.arena = arena, .tree = tree, .nfa = nfa};
    *nfa = (lsv_nfa){.max = LSV_ENDLESS};
    for (uint32_t i = 0; i < tree->n_nodes; i++)
        if (tree->nodes[i].kind == LSV_TREE_BOUNDARY || tree->nodes[i].kind == LSV_TREE_NO_BOUNDARY)
            nfa->has_boundary = true;
    if (!whole)
        trim_search(tree->nodes);
    count_instead(tree->nodes, whole, nfa);

    LSV_TRY(LSV_ROOM(arena, b.number_of_term, tree->n_nodes));
    LSV_TRY(LSV_ROOM(arena, b.terms, tree->n_nodes));
    LSV_TRY(add_first_sets(&b));
    LSV_TRY(add_node(&b, LSV_TREE_SET, LSV_NFA_ANY, &nfa->start));
    LSV_TRY(build_lookaheads(&b));
    if (whole)
        LSV_TRY(add_node(&b, LSV_TREE_AT_END, 0, &nfa->start));
    LSV_TRY(build_alternatives(&b, 0, &nfa->start));
    return whole || starts_anchored(tree->nodes, 0) ? LSV_OK : add_search(&b, &nfa->start);
}
