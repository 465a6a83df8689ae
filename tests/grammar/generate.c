#include "model.h"

uint32_t random_character(rng *r) {
    static const uint32_t characters[] = {'a', 'a', 'a',  'b',  'b',  'Z',    ' ',    '_',    '.',
                                          '(', '"', '\n', 0xE8, 0xE9, 0x4E00, 0x2028, 0x1F600};
    return RNG_PICK(r, characters);
}

/* Wide classes are what lets the library decide whole slices, so many are. */
static node random_class(rng *r) {
    static const int wide[][2] = {
        {'a', 'z'}, {'A', 'z'}, {' ', '~'}, {0x4E00, 0x9FFF}, {0, 0x10FFFF}};
    const int character = (int)random_character(r);
    if (rng_chance(r, 0.65))
        return (node){CLASS, rng_chance(r, 0.25), character, character, NULL, NULL};
    const int *range = RNG_PICK(r, wide);
    return (node){CLASS, rng_chance(r, 0.1), range[0], range[1], NULL, NULL};
}

/* NOLINTBEGIN(misc-no-recursion): the trees are shallow */
static const node *random_node(model *grammar, rng *r, int32_t n_vocab, int depth) {
    static const node_kind kinds[] = {EMPTY,  TOKEN_RANGE, RULE,     RULE,     CLASS,    CLASS,
                                      CLASS,  CLASS,       SEQUENCE, SEQUENCE, SEQUENCE, SEQUENCE,
                                      CHOICE, CHOICE,      REPEAT,   REPEAT,   REPEAT};
    enum {
        N_LEAVES = 8
    };
    node *made = &grammar->nodes[grammar->n_nodes++];
    const int32_t first = depth > 2 ? N_LEAVES : 0;
    *made = (node){
        .kind = kinds[rng_between(r, first, depth ? (int32_t)COUNT(kinds) - 1 : N_LEAVES - 1)]};
    if (made->kind == CLASS) {
        *made = random_class(r);
    } else if (made->kind == TOKEN_RANGE) {
        made->negated = rng_chance(r, 0.2);
        made->low = rng_below(r, n_vocab);
        made->high = rng_between(r, made->low, n_vocab - 1);
    } else if (made->kind == RULE) {
        made->low = rng_below(r, N_RULES);
    } else if (made->kind == REPEAT) {
        /* Counts fall on both sides of the longest token's length. */
        made->low = rng_below(r, rng_chance(r, 0.8) ? 3 : 10);
        made->high = rng_chance(r, 0.35) ? NO_MAXIMUM
                                         : made->low + rng_below(r, rng_chance(r, 0.6) ? 3 : 10);
    }
    if (made->kind >= SEQUENCE)
        made->first = random_node(grammar, r, n_vocab, depth - 1);
    if (made->kind == SEQUENCE || made->kind == CHOICE)
        made->second = random_node(grammar, r, n_vocab, depth - 1);
    return made;
}

#define PRINT(grammar, ...)                                                                        \
    (void)snprintf(strchr((grammar)->source, '\0'),                                                \
                   sizeof(grammar)->source - strlen((grammar)->source), __VA_ARGS__)

static const char *const names[N_RULES] = {"root", "one", "two", "three"};

static void print_node(model *grammar, const node *n) {
    if (!n)
        fail_with("a node lacks an operand");
    if (n->kind == EMPTY) {
        PRINT(grammar, "\"\"");
    } else if (n->kind == CLASS && n->low == n->high && !n->negated) {
        PRINT(grammar, "\"\\U%08X\"", (unsigned)n->low);
    } else if (n->kind == CLASS) {
        PRINT(grammar, "[%s\\U%08X-\\U%08X]", n->negated ? "^" : "", (unsigned)n->low,
              (unsigned)n->high);
    } else if (n->kind == TOKEN_RANGE) {
        PRINT(grammar, "%s<[%d-%d]>", n->negated ? "!" : "", n->low, n->high);
    } else if (n->kind == RULE) {
        PRINT(grammar, "%s", names[n->low]);
    } else if (n->kind == REPEAT) {
        print_node(grammar, n->first);
        if (n->high == NO_MAXIMUM)
            PRINT(grammar, "{%d,}", n->low);
        else
            PRINT(grammar, "{%d,%d}", n->low, n->high);
    } else {
        PRINT(grammar, "(");
        print_node(grammar, n->first);
        PRINT(grammar, "%s", n->kind == CHOICE ? " | " : " ");
        print_node(grammar, n->second);
        PRINT(grammar, ")");
    }
}
/* NOLINTEND(misc-no-recursion) */

void model_generate(model *grammar, rng *r, int32_t n_vocab) {
    grammar->n_nodes = 0;
    grammar->source[0] = '\0';
    for (int i = 0; i < N_RULES; i++) {
        grammar->rules[i] = random_node(grammar, r, n_vocab, rng_between(r, i == 0 ? 3 : 1, 4));
        PRINT(grammar, "%s ::= ", names[i]);
        print_node(grammar, grammar->rules[i]);
        PRINT(grammar, "\n");
    }
}
