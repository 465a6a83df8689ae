/* The types of what follows a chain's text. grammar.h and text.h have the calls. */
#ifndef LOGITSIEVE_CONSTRAINTS_H
#define LOGITSIEVE_CONSTRAINTS_H

#include <logitsieve/base.h>

#define LSV_MAX_REASONING_TAG 64 /* tokens in a tag given as ids, and the number of ends */

/* Why the output has ended. Later releases may add values. */
typedef enum lsv_finish {
    LSV_FINISH_NONE = 0,
    LSV_FINISH_END_TOKEN = 1,
    LSV_FINISH_STOP_STRING = 2,
    LSV_FINISH_ENGINE = 3 /* lsv_chain_end_output */
} lsv_finish;

/* Which part of a reply an eager grammar describes. */
typedef enum lsv_grammar_scope {
    LSV_SCOPE_GUESS = 0,     /* all of it if its GBNF names the first end tag, else the answer */
    LSV_SCOPE_ANSWER = 1,    /* it waits while the model thinks */
    LSV_SCOPE_THROUGHOUT = 2 /* the reasoning too */
} lsv_grammar_scope;

/* Give the tags as tokens, which match as ids, or as text, which matches however tokens cut it. */
typedef struct lsv_reasoning_params {
    size_t size;
    const lsv_token *start; /* the tokens that open a block */
    size_t n_start;
    const lsv_token *ends; /* the sequences that close one, one after another */
    const size_t *end_lengths;
    size_t n_ends;
    const lsv_token *closing; /* what is forced, such as a message and then an end; */
    size_t n_closing;         /* if empty, the first of the ends */
    int32_t budget;           /* tokens in a block; -1 for no limit, to end only on demand */
    int32_t reserved;         /* 0 */

    const char *start_text;       /* in place of the tokens; it needs a vocabulary */
    const char *const *end_texts; /* n_ends of them */
    const char *message;          /* null, or text that is forced before the first end */
    int32_t grammar_scope;        /* an lsv_grammar_scope */
    int32_t reserved2;            /* 0 */
} lsv_reasoning_params;

#define LSV_REASONING_PARAMS_INIT                                                                  \
    { sizeof(lsv_reasoning_params), NULL, 0, NULL, NULL, 0, NULL, 0, -1, 0, NULL, NULL, NULL, 0, 0 }

#endif
