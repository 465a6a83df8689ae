/* What one step takes and gives, beyond a row of floats and a token. chain.h has the calls. */
#ifndef LOGITSIEVE_STEP_H
#define LOGITSIEVE_STEP_H

#include <logitsieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One step's logits. */
typedef struct lsv_input {
    size_t size;
    const void *logits;   /* n_vocab values, or n_ids for a shortlist */
    const uint32_t *mask; /* null, or your own mask of allowed tokens */
    size_t n_mask_words;  /* with a mask, at least LSV_MASK_WORDS(n_vocab) */
    const lsv_token *ids; /* null, or a shortlist: distinct tokens in any order */
    size_t n_ids;
    float omitted_max;     /* no logit outside the shortlist exceeds this, which is at most the
                              greatest listed one; -INFINITY if all others are absent */
    int32_t type;          /* an lsv_logit_type */
    int32_t edits_applied; /* nonzero: the logits already have this step's lsv_chain_edits */
    int32_t reserved;      /* 0 */
} lsv_input;

/* omitted_max starts so high that a shortlist is refused until you set it. */
#define LSV_INPUT_INIT                                                                             \
    { sizeof(lsv_input), NULL, NULL, 0, NULL, 0, 3.402823466e38f, LSV_F32, 0, 0 }

/* What a distribution says about one step, in nats. */
typedef struct lsv_logprobs {
    size_t size;
    lsv_token *top_tokens; /* your arrays of n_top, filled likeliest first */
    float *top_logprobs;
    int32_t n_top;   /* how many alternatives you want; may be 0 */
    int32_t n_found; /* out: how many there are */
    float logprob;   /* out: of the chosen token */
    float entropy;   /* out */
} lsv_logprobs;

#define LSV_LOGPROBS_INIT                                                                          \
    { sizeof(lsv_logprobs), NULL, NULL, 0, 0, 0.0f, 0.0f }

typedef enum lsv_need {
    LSV_NEED_ARGMAX = 0,    /* the greatest logit, lowest id first, as a shortlist of one whose
                               omitted_max is -INFINITY; it gives no raw log-probabilities */
    LSV_NEED_SHORTLIST = 1, /* the greatest *length logits, with the least as omitted_max; enough
                               barring ties */
    LSV_NEED_ROW = 2
} lsv_need;

#ifdef __cplusplus
}
#endif

#endif
