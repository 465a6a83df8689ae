/* Random grammars as trees, and a recogniser for them that shares nothing with the library. */
#ifndef TESTS_GRAMMAR_MODEL_H
#define TESTS_GRAMMAR_MODEL_H

#include "fixture.h"

enum {
    N_RULES = 4,
    MOST_NODES = 256,
    LONGEST_TEXT = 60,
    NO_MAXIMUM = -1
};

typedef enum node_kind {
    EMPTY,
    CLASS,
    TOKEN_RANGE,
    RULE,
    SEQUENCE,
    CHOICE,
    REPEAT
} node_kind;

typedef struct node {
    node_kind kind;
    bool negated;
    int low; /* a range of characters, of tokens or of counts; or a rule */
    int high;
    const struct node *first;
    const struct node *second;
} node;

typedef struct model {
    node nodes[MOST_NODES];
    size_t n_nodes;
    const node *rules[N_RULES]; /* the first is the root */
    char source[8192];
} model;

/* The characters that random grammars and vocabularies are made of. */
uint32_t random_character(rng *r);

void model_generate(model *grammar, rng *r, int32_t n_vocab);

bool model_is_left_recursive(const model *grammar);

typedef struct verdict {
    bool is_sentence;
    bool is_viable; /* a sentence, or some parse wants more */
} verdict;

/* The tokens have at most LONGEST_TEXT bytes in all, and none is empty. */
verdict model_judge(const model *grammar, const lsv_vocab *vocab, const lsv_token *tokens,
                    size_t n);

#endif
