/* Random patterns as trees, and a backtracking matcher that follows ECMAScript's definition.
 * It shares nothing with the library. Texts are made of the letters a, b and the space. */
#ifndef TESTS_GRAMMAR_BACKTRACK_H
#define TESTS_GRAMMAR_BACKTRACK_H

#include "support/support.h"

typedef struct pattern_tree pattern_tree;

/* Release it with free. */
pattern_tree *random_pattern(rng *r);
const char *pattern_source(const pattern_tree *tree);

#define BACKTRACK_NO_MATCH (-1)
#define BACKTRACK_GAVE_UP (-2) /* the search grew exponential */

/* The start of the first group that is not empty, or else of the match, or one of the above. */
int backtrack_search(const pattern_tree *tree, bool whole_text, const char *text, int length);

#endif
