/* Tries the replay that a token would start, on parsers kept for that. A parser keeps the waited
 * text that it has read, so a group that began long ago is not read again at each step. */
#ifndef LSV_GRAMMAR_TRIALS_H
#define LSV_GRAMMAR_TRIALS_H

#include "grammar/waiting.h"

enum {
    LSV_MOST_REPLAYS = 3
};

/* A parser that has read the waited tokens from index `first` to before `end`. */
typedef struct lsv_replay {
    lsv_parser *parser;
    size_t from; /* the offset in the text where it starts, or LSV_NO_MATCH if it is unused */
    size_t first;
    size_t end;
    bool is_doomed; /* it refused the token at `end` */
} lsv_replay;

typedef struct lsv_trials {
    lsv_waiting *waiting;
    lsv_parser *fresh; /* for replays that start within the token */
    lsv_replay replays[LSV_MOST_REPLAYS];
    size_t n_replays;
    uint64_t work; /* that its parsers have ever done */
} lsv_trials;

/* `waiting` must outlive it. It needs releasing even after a failure. */
lsv_status lsv_trials_init(lsv_trials *trials, lsv_waiting *waiting);
void lsv_trials_release(lsv_trials *trials);

/* Call it before the waited tokens are cut to n. */
void lsv_trials_truncate(lsv_trials *trials, size_t n);

void lsv_trials_shrink(lsv_trials *trials);

/* LSV_ERROR_FORBIDDEN, with no message, if the grammar refuses the text from the offset `from`
 * to the end of `token`, which would come next. */
lsv_status lsv_trials_run(lsv_trials *trials, size_t from, lsv_token token, lsv_error *error);

#endif
