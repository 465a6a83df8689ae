/* The parameters of a reasoning budget. grammar.h has the calls. */
#ifndef LOGITSIEVE_REASONING_H
#define LOGITSIEVE_REASONING_H

#include <logitsieve/base.h>

#define LSV_MAX_REASONING_TAG 64 /* tokens in the start or in an end, and the number of ends */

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
} lsv_reasoning_params;

#define LSV_REASONING_PARAMS_INIT                                                                  \
    { sizeof(lsv_reasoning_params), NULL, 0, NULL, NULL, 0, NULL, 0, -1, 0 }

#endif
