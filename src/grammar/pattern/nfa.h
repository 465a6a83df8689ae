/* A pattern as a nondeterministic automaton, over classes of characters that it treats alike. */
#ifndef LSV_GRAMMAR_PATTERN_NFA_H
#define LSV_GRAMMAR_PATTERN_NFA_H

#include "grammar/pattern/dfa.h"
#include "grammar/pattern/tree.h"

enum {
    LSV_NFA_MATCHED = 0 /* the node that takes whatever is left */
};

/* A repetition that may take more characters than this is counted, where that can be done. */
enum {
    LSV_MOST_WRITTEN_OUT = 64
};

/* The first sets. The last two are there only if the pattern has \b or \B. */
enum {
    LSV_NFA_ANY,
    LSV_NFA_WIDE_WORD,
    LSV_NFA_NARROW_WORD
};

/* The kinds are the tree's: a group forks to `next` and `other`, a set reads set number `other`,
 * and a lookahead tests number `other`. */
typedef struct lsv_nfa_node {
    lsv_tree_kind kind;
    bool wide;
    uint32_t next;
    uint32_t other;
    /* Shared by a node's copies in x{m,n} from the mth on, or 0. The one with the highest number
     * has the most repetitions left, and so takes all that the others take. */
    uint32_t family;
} lsv_nfa_node;

typedef struct lsv_nfa {
    lsv_nfa_node *nodes;
    uint32_t n_nodes;
    uint32_t start;
    uint32_t *lookaheads; /* where each starts; one comes after those inside it */
    uint32_t n_lookaheads;
    bool has_boundary;
    uint32_t min; /* it matches only texts of so many characters */
    uint32_t max;
    lsv_interner sets; /* each as the bounds of its ranges */
} lsv_nfa;

/* It may change the tree's counts. */
lsv_status lsv_nfa_build(lsv_arena *arena, lsv_tree *tree, bool whole, lsv_nfa *nfa);

/* The sets' bounds cut the characters into runs. A class is the runs that are in the same sets. */
typedef struct lsv_alphabet {
    uint64_t *runs; /* the first character of each */
    uint32_t *class_of_run;
    uint32_t n_runs;
    uint32_t *examples; /* a character of each class */
    uint32_t n_classes;
    uint32_t *classes; /* those of each set */
    uint32_t *starts;  /* where each set's start, and one more */
} lsv_alphabet;

lsv_status lsv_alphabet_build(lsv_arena *arena, const lsv_interner *sets, lsv_alphabet *alphabet);

/* Builds both of those, and from them a draft. */
lsv_status lsv_dfa_of_tree(lsv_arena *arena, lsv_tree *tree, bool whole, lsv_dfa *draft);

#endif
