/* Which tokens would continue something that the window has already said. */
#ifndef LSV_STAGES_REPEATS_H
#define LSV_STAGES_REPEATS_H

#include "stages/edits.h"

typedef struct lsv_repeats {
    const lsv_token *tokens; /* distinct */
    int32_t count;
    const int32_t *lengths; /* by token id: the longest end of the window that it has followed */
    int32_t longest;
    int32_t *spare; /* scratch, one for each token of the window */
} lsv_repeats;

/* Those whose length is `at_least` or more, in time linear in the window. A length is measured only
 * as far as `at_most`, which is no less. */
lsv_repeats lsv_find_repeats(lsv_workspace *work, lsv_window window, int32_t at_least,
                             int32_t at_most);

#endif
