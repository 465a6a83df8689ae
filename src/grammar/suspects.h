/* Suspects are the tokens that may complete a pattern. They include all that do, and few others.
 *
 * They are found by running the patterns loosely: with no priorities, and with every test but ^
 * passed. That can only add matches.
 *
 * A thread in a loop such as [\s\S]*, with which every search begins, survives any token, so the
 * whole vocabulary must be read on its behalf. That is done once. The steps that follow such loops
 * are the *roots*, and the *usual* suspects have text, anywhere in them, that leads from a root to
 * a match. A way to a match that passes a root within a token makes the token one of those. All
 * other ways can be followed from the token's start and dropped at a root, and most die at once. */
#ifndef LSV_GRAMMAR_SUSPECTS_H
#define LSV_GRAMMAR_SUSPECTS_H

#include "grammar/pattern/scanner.h"
#include "vocab/pieces.h"

typedef struct lsv_suspects lsv_suspects;

/* Working memory. The arguments must outlive it. Null if out of memory. */
lsv_suspects *lsv_suspects_new(const lsv_patterns *patterns, const lsv_pieces *pieces,
                               const lsv_allocator *allocator);

/* Accepts null. */
void lsv_suspects_free(lsv_suspects *suspects);

void lsv_suspects_add_usual(lsv_suspects *suspects, uint32_t *mask);

/* Adds the others, for a scanner that has this outlook. */
void lsv_suspects_add_present(lsv_suspects *suspects, const lsv_outlook *outlook, uint32_t *mask);

#endif
