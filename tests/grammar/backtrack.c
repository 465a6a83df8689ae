#include "grammar/backtrack.h"

/* NOLINTBEGIN(misc-no-recursion): the trees are shallow and the texts short. */

enum {
    DEPTH = 5,
    MAX_NODES = 2 << DEPTH,
    MAX_GROUPS = MAX_NODES,
    PATIENCE = 100000
};

typedef enum kind {
    CHARACTER,
    ASSERTION,
    SEQUENCE,
    CHOICE,
    GROUP,
    REPEAT
} kind;

typedef struct node {
    kind kind;
    const struct node *left;
    const struct node *right;
    int which;       /* of the characters, the assertions or the quantifiers; or a group's number */
    bool lazy;       /* for a repetition */
    int first_group; /* the groups inside are first_group to end_group - 1 */
    int end_group;
} node;

struct pattern_tree {
    node nodes[MAX_NODES];
    int n_nodes;
    int n_groups;
    char source[16 * MAX_NODES];
};

static const struct {
    const char *source;
    const char *members;
} characters[] = {{"a", "a"},   {"a", "a"},     {"b", "b"},    {"b", "b"},     {"\\s", " "},
                  {".", "ab "}, {"[^a]", "b "}, {"\\w", "ab"}, {"[ -a]", " a"}};

static const char *const assertions[] = {"",      "^",        "$",          "\\b",      "\\B",
                                         "(?!a)", "(?=b|ab)", "(?!ab.| a)", "(?=[ab]b)"};

static const struct {
    const char *source;
    int min;
    int max;
} quantifiers[] = {{"*", 0, 1000}, {"*", 0, 1000},    {"+", 1, 1000},
                   {"?", 0, 1},    {"{2}", 2, 2},     {"{0,2}", 0, 2},
                   {"{0}", 0, 0},  {"{2,}", 2, 1000}, {"{1,3}", 1, 3}};

/* ---- Growing a tree, and writing its source on the way ---- */

static void put(pattern_tree *tree, const char *text) {
    const size_t used = strlen(tree->source);
    (void)snprintf(tree->source + used, sizeof tree->source - used, "%s", text);
}

static const node *grow(pattern_tree *tree, rng *r, int depth) {
    static const kind leaves[] = {CHARACTER, CHARACTER, CHARACTER, CHARACTER, ASSERTION};
    static const kind kinds[] = {CHARACTER, SEQUENCE, SEQUENCE, SEQUENCE, CHOICE, GROUP, REPEAT};
    node *n = &tree->nodes[tree->n_nodes++];
    n->kind = depth == DEPTH ? RNG_PICK(r, leaves) : RNG_PICK(r, kinds);
    n->first_group = tree->n_groups;
    if (n->kind == CHARACTER) {
        n->which = rng_below(r, COUNT(characters));
        put(tree, characters[n->which].source);
    } else if (n->kind == ASSERTION) {
        n->which = rng_below(r, COUNT(assertions));
        put(tree, assertions[n->which]);
    } else if (n->kind == SEQUENCE) {
        n->left = grow(tree, r, depth + 1);
        n->right = grow(tree, r, depth + 1);
    } else {
        put(tree, n->kind == GROUP ? "(" : "(?:");
        if (n->kind == GROUP)
            n->which = tree->n_groups++;
        n->left = grow(tree, r, depth + 1);
        if (n->kind == CHOICE) {
            put(tree, "|");
            n->right = grow(tree, r, depth + 1);
        }
        put(tree, ")");
    }
    if (n->kind == REPEAT) {
        n->which = rng_below(r, COUNT(quantifiers));
        n->lazy = rng_chance(r, 0.4);
        put(tree, quantifiers[n->which].source);
        put(tree, n->lazy ? "?" : "");
    }
    n->end_group = tree->n_groups;
    return n;
}

pattern_tree *random_pattern(rng *r) {
    pattern_tree *tree = NEW_ARRAY(pattern_tree, 1);
    grow(tree, r, 0);
    return tree;
}

const char *pattern_source(const pattern_tree *tree) {
    return tree->source;
}

/* ---- Matching ---- */

typedef struct span {
    int start;
    int end;
} span;

typedef struct search {
    const char *text;
    int length;
    bool whole_text;
    span groups[MAX_GROUPS];
    int patience;
} search;

/* What is left to do once a child of `parent`, which began at `start`, has matched. */
typedef struct rest {
    const node *parent;
    int start;
    int count;
    const struct rest *then;
} rest;

static bool match(search *s, const node *n, int at, const rest *then);

static bool is_one_of(const search *s, int at, const char *members) {
    return at >= 0 && at < s->length && strchr(members, s->text[at]);
}

static bool holds(const search *s, int which, int at) {
    const bool boundary = is_one_of(s, at - 1, "ab") != is_one_of(s, at, "ab");
    const bool a = is_one_of(s, at, "a");
    const bool b = is_one_of(s, at, "b");
    const bool then_b = is_one_of(s, at + 1, "b");
    const bool space_a = is_one_of(s, at, " ") && is_one_of(s, at + 1, "a");
    const bool results[] = {true,
                            at == 0,
                            at == s->length,
                            boundary,
                            !boundary,
                            !a,
                            b || (a && then_b),
                            !(a && then_b && at + 2 < s->length) && !space_a,
                            (a || b) && then_b};
    return results[which];
}

static bool repeat(search *s, const node *n, int count, int at, const rest *then);

static bool resume(search *s, const rest *r, int at) {
    if (!r)
        return !s->whole_text || at == s->length;
    const node *n = r->parent;
    if (n->kind == SEQUENCE)
        return match(s, n->right, at, r->then);
    if (n->kind == REPEAT) {
        const bool optional_and_empty = r->count >= quantifiers[n->which].min && at == r->start;
        return !optional_and_empty && repeat(s, n, r->count + 1, at, r->then);
    }
    const span before = s->groups[n->which];
    s->groups[n->which] = (span){r->start, at};
    if (resume(s, r->then, at))
        return true;
    s->groups[n->which] = before;
    return false;
}

static bool repeat_once_more(search *s, const node *n, int count, int at, const rest *then) {
    span before[MAX_GROUPS];
    const size_t size = (size_t)(n->end_group - n->first_group) * sizeof(span);
    memcpy(before, s->groups + n->first_group, size);
    memset(s->groups + n->first_group, 0, size);
    if (match(s, n->left, at, &(rest){n, at, count, then}))
        return true;
    memcpy(s->groups + n->first_group, before, size);
    return false;
}

static bool repeat(search *s, const node *n, int count, int at, const rest *then) {
    if (count < quantifiers[n->which].min)
        return repeat_once_more(s, n, count, at, then);
    if (count == quantifiers[n->which].max)
        return resume(s, then, at);
    if (n->lazy)
        return resume(s, then, at) || repeat_once_more(s, n, count, at, then);
    return repeat_once_more(s, n, count, at, then) || resume(s, then, at);
}

static bool match(search *s, const node *n, int at, const rest *then) {
    if (--s->patience < 0)
        return false;
    switch (n->kind) {
    case CHARACTER:
        return is_one_of(s, at, characters[n->which].members) && resume(s, then, at + 1);
    case ASSERTION:
        return holds(s, n->which, at) && resume(s, then, at);
    case CHOICE:
        return match(s, n->left, at, then) || match(s, n->right, at, then);
    case REPEAT:
        return repeat(s, n, 0, at, then);
    default:
        return match(s, n->left, at, &(rest){n, at, 0, then});
    }
}

int backtrack_search(const pattern_tree *tree, bool whole_text, const char *text, int length) {
    search s = {text, length, whole_text, {{0}}, PATIENCE};
    for (int start = 0; start <= (whole_text ? 0 : length); start++) {
        const bool found = match(&s, tree->nodes, start, NULL);
        if (s.patience < 0)
            return BACKTRACK_GAVE_UP;
        for (int group = 0; found && group < tree->n_groups; group++)
            if (s.groups[group].end > s.groups[group].start)
                return s.groups[group].start;
        if (found)
            return start;
    }
    return BACKTRACK_NO_MATCH;
}

/* NOLINTEND(misc-no-recursion) */
