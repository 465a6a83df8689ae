#include "grammar/pattern/tree.h"

#include "grammar/pattern/pattern.h"
#include "grammar/pattern/pattern_syntax.h"

#include <string.h>

typedef struct parser {
    lsv_pattern_text text;
    lsv_tree *tree;
    int depth;
    bool plain; /* inside a trigger's lookahead, where the scanner takes only atoms */
} parser;

static bool is_trigger(const parser *p) {
    return p->text.reading == LSV_READ_BYTES;
}

static lsv_tree_node node_of(const parser *p, lsv_tree_kind kind) {
    return (lsv_tree_node){.kind = kind, .end = p->tree->n_nodes + 1, .min = 1, .max = 1};
}

static lsv_status add_node(parser *p, lsv_tree_node node) {
    lsv_tree *tree = p->tree;
    LSV_TRY(LSV_ROOM(p->text.arena, tree->nodes, tree->n_nodes + 1));
    tree->nodes[tree->n_nodes++] = node;
    return LSV_OK;
}

static bool at_end_of_alternative(const parser *p) {
    const int byte = lsv_pattern_peek(&p->text, 0);
    return byte < 0 || byte == '|' || byte == ')';
}

/* ---- Anchors ---- */

static const struct anchor {
    char text[3];
    bool borrowed; /* from Python and others, who agree on it. Triggers do not have these. */
    lsv_tree_kind kind;
} anchors[] = {
    {"^", false, LSV_TREE_AT_START},   {"$", false, LSV_TREE_AT_END},
    {"\\b", false, LSV_TREE_BOUNDARY}, {"\\B", false, LSV_TREE_NO_BOUNDARY},
    {"\\A", true, LSV_TREE_AT_START},  {"\\Z", true, LSV_TREE_AT_END},
    {"\\z", true, LSV_TREE_AT_END},
};

static const struct anchor *anchor_here(const parser *p) {
    for (size_t i = 0; i < sizeof anchors / sizeof *anchors; i++)
        if (lsv_pattern_sees(&p->text, anchors[i].text) && !(anchors[i].borrowed && is_trigger(p)))
            return &anchors[i];
    return NULL;
}

static lsv_status parse_anchor(parser *p, const struct anchor *anchor) {
    lsv_tree_node node = node_of(p, anchor->kind);
    node.wide = p->text.reading == LSV_READ_WIDE && !anchor->borrowed;
    p->text.at += strlen(anchor->text);
    return add_node(p, node);
}

/* ---- The openings of groups ---- */

/* Reads "(?", any of the flags i, s and u, and `closing`, or else nothing. */
static bool takes_flags(lsv_pattern_text *text, const char *closing) {
    lsv_pattern_text after = *text;
    if (!lsv_pattern_takes(&after, "(?"))
        return false;
    while (text->reading != LSV_READ_BYTES) {
        if (lsv_pattern_takes(&after, "i"))
            after.ignore_case = true;
        else if (lsv_pattern_takes(&after, "s"))
            after.dot_all = true;
        else if (!lsv_pattern_takes(&after, "u"))
            break;
    }
    if (!lsv_pattern_takes(&after, closing))
        return false;
    *text = after;
    return true;
}

static lsv_status skip_name(lsv_pattern_text *text) {
    const lsv_pattern_text opening = *text;
    if (text->reading == LSV_READ_BYTES)
        return lsv_pattern_unsupported(text, "a named group");
    if (!lsv_pattern_takes(text, "(?<") && !lsv_pattern_takes(text, "(?P<"))
        return lsv_pattern_unsupported(text, "a backreference");
    const size_t name = text->at;
    while (lsv_pattern_is_word_byte(lsv_pattern_peek(text, 0)) || lsv_pattern_sees(text, "$") ||
           lsv_pattern_peek(text, 0) > 0x7f)
        text->at++;
    if (text->at == name || !lsv_pattern_takes(text, ">"))
        return lsv_pattern_malformed(&opening, "expected a name and a >");
    return LSV_OK;
}

static lsv_status read_opening(lsv_pattern_text *text, lsv_tree_kind *kind) {
    *kind = LSV_TREE_CAPTURE;
    if (!lsv_pattern_sees(text, "(?"))
        text->at++;
    else if (takes_flags(text, ":"))
        *kind = LSV_TREE_GROUP;
    else if (lsv_pattern_takes(text, "(?="))
        *kind = LSV_TREE_AHEAD;
    else if (lsv_pattern_takes(text, "(?!"))
        *kind = LSV_TREE_NOT_AHEAD;
    else if (lsv_pattern_sees(text, "(?<=") || lsv_pattern_sees(text, "(?<!"))
        return lsv_pattern_unsupported(text, "lookbehind");
    else if (lsv_pattern_sees(text, "(?<") || lsv_pattern_sees(text, "(?P"))
        return skip_name(text);
    else if (lsv_pattern_sees(text, "(?>"))
        return lsv_pattern_unsupported(text, "an atomic group");
    else
        return lsv_pattern_unsupported(text, "an inline flag, comment or condition");
    return LSV_OK;
}

/* ---- Terms ---- */

static lsv_status parse_atom(parser *p) {
    lsv_tree_node node = node_of(p, LSV_TREE_SET);
    LSV_TRY(lsv_pattern_read_atom(&p->text, &p->tree->ranges, &node));
    return add_node(p, node);
}

/* NOLINTBEGIN(misc-no-recursion): LSV_MAX_PATTERN_DEPTH bounds it. */

static lsv_status parse_parent(parser *p, lsv_tree_kind kind);

/* The group has a parser of its own, as what it changes ends with it. */
static lsv_status parse_group(parser *p) {
    parser inner = *p;
    lsv_tree_kind kind;
    LSV_TRY(read_opening(&inner.text, &kind));
    inner.plain = is_trigger(p) && lsv_is_lookahead(kind);
    if (!inner.plain && inner.depth++ == LSV_MAX_PATTERN_DEPTH)
        return LSV_FAIL(p->text.arena->cost->error, LSV_ERROR_LIMIT,
                        "groups nest more than %d deep", LSV_MAX_PATTERN_DEPTH);
    if (kind == LSV_TREE_NOT_AHEAD)
        inner.text.reading = lsv_reading_negated(p->text.reading);
    LSV_TRY(parse_parent(&inner, kind));
    if (!lsv_pattern_takes(&inner.text, ")"))
        return lsv_pattern_malformed(&p->text, "this ( is never closed");
    p->text.at = inner.text.at;
    return LSV_OK;
}

static lsv_status parse_term(parser *p) {
    lsv_pattern_text *text = &p->text;
    const struct anchor *anchor = anchor_here(p);
    const bool is_group = lsv_pattern_sees(text, "(");
    if (p->plain && (anchor || is_group || lsv_pattern_sees_quantifier(text)))
        return lsv_pattern_unsupported(text, "a quantifier, group or anchor in a lookahead");
    if (anchor)
        return parse_anchor(p, anchor);
    /* Flags that stand alone hold for the rest of their group. */
    if (!is_trigger(p) && takes_flags(text, ")"))
        return LSV_OK;
    if (lsv_pattern_sees_quantifier(text))
        return lsv_pattern_malformed(text, "this quantifier has nothing to repeat");

    const uint32_t term = p->tree->n_nodes;
    LSV_TRY(is_group ? parse_group(p) : parse_atom(p));
    lsv_tree_node *node = &p->tree->nodes[term];
    if (p->plain || lsv_is_lookahead(node->kind) || !lsv_pattern_sees_quantifier(text))
        return LSV_OK;
    return lsv_pattern_read_quantifier(text, node);
}

static lsv_status parse_children(parser *p, lsv_tree_kind kind) {
    if (kind == LSV_TREE_SEQUENCE) {
        while (!at_end_of_alternative(p))
            LSV_TRY(parse_term(p));
        return LSV_OK;
    }
    do
        LSV_TRY(parse_parent(p, LSV_TREE_SEQUENCE));
    while (lsv_pattern_takes(&p->text, "|"));
    return LSV_OK;
}

static lsv_status parse_parent(parser *p, lsv_tree_kind kind) {
    const uint32_t parent = p->tree->n_nodes;
    LSV_TRY(add_node(p, node_of(p, kind)));
    const lsv_status status = parse_children(p, kind);
    p->tree->nodes[parent].end = p->tree->n_nodes;
    p->tree->nodes[parent].cut_off = status != LSV_OK;
    return status;
}

/* NOLINTEND(misc-no-recursion) */

lsv_status lsv_tree_parse(lsv_arena *arena, const char *pattern, size_t length, lsv_reading reading,
                          lsv_tree *tree) {
    parser p = {.text = {pattern, length, 0, arena, reading, false, false}, .tree = tree};
    *tree = (lsv_tree){0};
    LSV_TRY(lsv_arena_spend(arena, 8 * (uint64_t)length));
    LSV_TRY(parse_parent(&p, LSV_TREE_GROUP));
    if (lsv_pattern_peek(&p.text, 0) >= 0)
        return lsv_pattern_malformed(&p.text, "this ) closes nothing");
    return LSV_OK;
}
