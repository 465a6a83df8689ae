/* Every stage as a plain function over a float buffer.
 *
 * `logits[t]` is token t's logit, for t below n. A stage works in place, and removes a token by
 * writing -INFINITY; such a token is absent from then on. Ties go to the lower id. NaN, +INFINITY
 * and a row with no token left are errors, found before anything is written.
 *
 * These functions, applied in order, define what a chain does. The chain is much faster. */
#ifndef LOGITSIEVE_STAGES_H
#define LOGITSIEVE_STAGES_H

#include <logitsieve/base.h>
#include <logitsieve/vocab.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Workspace ---- */

/* Scratch memory for rows of up to n_vocab logits, and the last error. No result depends on what
 * it was used for before. Only lsv_dry can make it grow, for a longer window than it has seen. */
typedef struct lsv_workspace lsv_workspace;

LSV_API lsv_status lsv_workspace_new(int32_t n_vocab, lsv_workspace **out);
LSV_API lsv_status lsv_workspace_new_with(int32_t n_vocab, const lsv_allocator *allocator,
                                          lsv_workspace **out);
/* "scalar", "avx2", "avx512" or "neon". The best is the default, and all give the same results. */
LSV_API lsv_status lsv_workspace_set_kernels(lsv_workspace *work, const char *name);
LSV_API const char *lsv_workspace_kernels(const lsv_workspace *work);
LSV_API const char *lsv_workspace_error(const lsv_workspace *work);
LSV_API void lsv_workspace_free(lsv_workspace *work);

/* ---- Bias and bans ----
 *
 * A list of sequences is flat: `tokens` holds them end to end, and `lengths` has the length of
 * each, at least 1. Null `lengths` means one token each. A history is oldest first, and its first
 * `n_prompt` tokens are the prompt. */

/* What these stages and the penalties do to one logit. Arithmetic is in float. -INFINITY stays,
 * and any other result is clamped to +-FLT_MAX. */
typedef enum lsv_edit_op {
    LSV_EDIT_ADD = 0,   /* z + value */
    LSV_EDIT_SCALE = 1, /* z / value if z > 0, else z * value */
    LSV_EDIT_BAN = 2    /* -INFINITY */
} lsv_edit_op;

/* Adds biases[i] to tokens[i]. Repeats add up, and -INFINITY bans. */
LSV_API lsv_status lsv_logit_bias(lsv_workspace *work, float *logits, int32_t n,
                                  const lsv_token *tokens, const float *biases, size_t n_tokens);

LSV_API lsv_status lsv_ban(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                           size_t n_tokens);

/* Removes every token that is not listed. The list must not be empty. */
LSV_API lsv_status lsv_allow(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                             size_t n_tokens);

/* Bans the tokens only when nothing has been generated yet. */
LSV_API lsv_status lsv_ban_first(lsv_workspace *work, float *logits, int32_t n,
                                 const lsv_token *tokens, size_t n_tokens, size_t n_generated);

/* Bans the end-of-generation tokens, unless only they are left. */
LSV_API lsv_status lsv_ignore_eos(lsv_workspace *work, float *logits, int32_t n,
                                  const lsv_token *end_tokens, size_t n_end_tokens);

/* The same, while n_generated is below `minimum`. */
LSV_API lsv_status lsv_min_tokens(lsv_workspace *work, float *logits, int32_t n, int32_t minimum,
                                  const lsv_token *end_tokens, size_t n_end_tokens,
                                  size_t n_generated);

/* The same, while the history, prompt included, is shorter than `minimum`. */
LSV_API lsv_status lsv_min_length(lsv_workspace *work, float *logits, int32_t n, int32_t minimum,
                                  const lsv_token *end_tokens, size_t n_end_tokens,
                                  size_t n_history);

/* Once more than `start` tokens are generated, each end token gains
 * |z| * (factor^(n_generated - start) - 1). The factor is at least 0, and 1 is off. */
LSV_API lsv_status lsv_end_bias(lsv_workspace *work, float *logits, int32_t n, int32_t start,
                                float factor, const lsv_token *end_tokens, size_t n_end_tokens,
                                size_t n_generated);

/* When n_history is `length`, leaves only the listed tokens, all equally likely. If none of them is
 * present, it changes nothing. */
LSV_API lsv_status lsv_force_at(lsv_workspace *work, float *logits, int32_t n, int32_t length,
                                const lsv_token *tokens, size_t n_tokens, size_t n_history);

/* Adds biases[i] to the last token of sequence i when the history ends with the rest of it. */
LSV_API lsv_status lsv_sequence_bias(lsv_workspace *work, float *logits, int32_t n,
                                     const lsv_token *tokens, const size_t *lengths,
                                     const float *biases, size_t n_sequences,
                                     const lsv_token *history, size_t n_history);

/* Bans the last token of a sequence when the history ends with the rest of it. */
LSV_API lsv_status lsv_ban_sequences(lsv_workspace *work, float *logits, int32_t n,
                                     const lsv_token *tokens, const size_t *lengths,
                                     size_t n_sequences, const lsv_token *history,
                                     size_t n_history);

/* Bans each token that would repeat an n-gram of the history, prompt included. 0 is off. */
LSV_API lsv_status lsv_no_repeat_ngram(lsv_workspace *work, float *logits, int32_t n,
                                       int32_t ngram_size, const lsv_token *history,
                                       size_t n_history);

/* ---- Penalties ---- */

/* For a token seen c > 0 times in the window: the repetition penalty, and then
 * z -= c * frequency + presence. */
typedef struct lsv_penalties_params {
    size_t size;
    float repeat;           /* above 0; 1 is off. z / repeat if z > 0, else z * repeat, once */
    float frequency;        /* 0 is off */
    float presence;         /* 0 is off */
    int32_t window;         /* the last so many tokens; 0 is off, -1 is all history */
    int32_t skip_prompt;    /* nonzero: the window never goes into the prompt */
    int32_t per_occurrence; /* nonzero: the repetition penalty is z -= c * ln(repeat) instead */
    const lsv_token *spared_tokens; /* never penalised, such as the newline */
    size_t n_spared;
} lsv_penalties_params;

#define LSV_PENALTIES_PARAMS_INIT                                                                  \
    { sizeof(lsv_penalties_params), 1.0f, 0.0f, 0.0f, 64, 0, 0, NULL, 0 }

LSV_API lsv_status lsv_penalties(lsv_workspace *work, float *logits, int32_t n,
                                 const lsv_penalties_params *params, const lsv_token *history,
                                 size_t n_history, size_t n_prompt);

/* A token that would extend a repeat of L >= allowed_length tokens loses
 * multiplier * base^(L - allowed_length). A repeat never goes back over a breaker. */
typedef struct lsv_dry_params {
    size_t size;
    const lsv_token *breakers; /* a list of sequences */
    const size_t *breaker_lengths;
    size_t n_breakers;
    float multiplier;       /* 0 is off; below 0 rewards repeats */
    float base;             /* at least 1 */
    int32_t allowed_length; /* at least 0 */
    int32_t window;         /* the last so many tokens; 0 is off, -1 is all history */
    int32_t skip_prompt;    /* nonzero: the window never goes into the prompt */
    int32_t reserved;       /* 0 */
} lsv_dry_params;

#define LSV_DRY_PARAMS_INIT                                                                        \
    { sizeof(lsv_dry_params), NULL, NULL, 0, 0.0f, 1.75f, 2, -1, 0, 0 }

LSV_API lsv_status lsv_dry(lsv_workspace *work, float *logits, int32_t n,
                           const lsv_dry_params *params, const lsv_token *history, size_t n_history,
                           size_t n_prompt);

/* ---- Truncation ----
 *
 * p is the softmax of the tokens that are present. Probabilities that you give are in [0, 1].
 * A stage with `min_keep` leaves at least that many tokens; 0 means 1. */

/* Keeps the k greatest. 0 is off. */
LSV_API lsv_status lsv_top_k(lsv_workspace *work, float *logits, int32_t n, int32_t k);

/* The same, and every token that ties with the kth. */
LSV_API lsv_status lsv_top_k_with_ties(lsv_workspace *work, float *logits, int32_t n, int32_t k);

/* Keeps the fewest likeliest tokens whose mass is at least p. 1 is off. */
LSV_API lsv_status lsv_top_p(lsv_workspace *work, float *logits, int32_t n, float p,
                             int32_t min_keep);

/* Keeps tokens at least p times as likely as the likeliest. 0 is off. */
LSV_API lsv_status lsv_min_p(lsv_workspace *work, float *logits, int32_t n, float p,
                             int32_t min_keep);

/* Keeps tokens with p >= a * (the greatest p)^2. a is from 0 to 1; 0 is off. */
LSV_API lsv_status lsv_top_a(lsv_workspace *work, float *logits, int32_t n, float a,
                             int32_t min_keep);

/* Keeps the likeliest tokens, until the second differences of the sorted probabilities add up to
 * more than a share z of them all. 1 is off. */
LSV_API lsv_status lsv_tail_free(lsv_workspace *work, float *logits, int32_t n, float z,
                                 int32_t min_keep);

/* Of the 100 likeliest tokens, keeps those that make up a share h of their entropy. 0 is off. */
LSV_API lsv_status lsv_top_h(lsv_workspace *work, float *logits, int32_t n, float h);

/* Keeps the fewest tokens, those whose surprise is nearest the entropy, whose mass exceeds p.
 * 1 is off. */
LSV_API lsv_status lsv_typical_p(lsv_workspace *work, float *logits, int32_t n, float p,
                                 int32_t min_keep);

/* The same, but a mass equal to p is enough, and tokens that tie with the last one stay. */
LSV_API lsv_status lsv_typical_p_with_ties(lsv_workspace *work, float *logits, int32_t n, float p,
                                           int32_t min_keep);

/* Keeps logits within `sigmas` standard deviations of the greatest. At least 0; 0 is off. */
LSV_API lsv_status lsv_top_n_sigma(lsv_workspace *work, float *logits, int32_t n, float sigmas);

/* Keeps tokens with p >= epsilon, and all that tie for the greatest. 0 is off. */
LSV_API lsv_status lsv_epsilon_cutoff(lsv_workspace *work, float *logits, int32_t n, float epsilon);

/* The same, with the threshold min(eta, sqrt(eta) * exp(-entropy)). 0 is off. */
LSV_API lsv_status lsv_eta_cutoff(lsv_workspace *work, float *logits, int32_t n, float eta);

/* With the given probability, removes all tokens with p >= threshold but the least likely one.
 * It removes none if that would leave under min_keep tokens, or remove a protected token. */
typedef struct lsv_xtc_params {
    size_t size;
    const lsv_token *protected_tokens;
    size_t n_protected;
    float probability; /* 0 is off */
    float threshold;   /* above 0.5 is off */
    int32_t min_keep;
    int32_t reserved; /* 0 */
} lsv_xtc_params;

#define LSV_XTC_PARAMS_INIT                                                                        \
    { sizeof(lsv_xtc_params), NULL, 0, 0.0f, 0.1f, 0, 0 }

/* Acts when coin <= probability. `coin` is in [0, 1]: see lsv_coin. */
LSV_API lsv_status lsv_xtc(lsv_workspace *work, float *logits, int32_t n,
                           const lsv_xtc_params *params, double coin);

/* For filling in the middle of a text: keeps the tokens that begin a likely text, or else only the
 * end tokens, which are the vocabulary's and the listed ones. With a null vocabulary no token has
 * text. Truncate before it. */
LSV_API lsv_status lsv_infill(lsv_workspace *work, float *logits, int32_t n, const lsv_vocab *vocab,
                              const lsv_token *end_tokens, size_t n_end_tokens);

/* ---- Temperature ---- */

/* Divides by the temperature, which is at least 0. At 0 it keeps only the greatest. */
LSV_API lsv_status lsv_temperature(lsv_workspace *work, float *logits, int32_t n,
                                   float temperature);

/* A temperature from max(0, temperature - range) to temperature + range, by
 * (entropy / greatest possible entropy)^exponent. All three are at least 0. */
LSV_API lsv_status lsv_dynamic_temperature(lsv_workspace *work, float *logits, int32_t n,
                                           float temperature, float range, float exponent);

/* Quadratic smoothing: a logit that is d below the greatest goes to factor * d^2 below it. A curve
 * above 1 mixes in d^3. The factor is at least 0, and 0 is off. The curve is at least 1. */
LSV_API lsv_status lsv_smoothing(lsv_workspace *work, float *logits, int32_t n, float factor,
                                 float curve);

/* ---- A stage of your own, for lsv_chain_add_callback ---- */

/* It edits the whole row as the earlier stages left it, and returns 0, or
 * anything else to fail the call. Writing NaN or +INFINITY is LSV_ERROR_LOGIT. It cannot revive a
 * token. It must not use the chain, and must give the same result for the same arguments, since a
 * step may be sampled more than once. */
typedef int (*lsv_stage_callback)(void *user, float *logits, int32_t n_vocab,
                                  const lsv_token *history, size_t n_history, size_t n_prompt);

/* ---- Selection ---- */

/* The only randomness of one step. A chain uses its seed, stream and position. */
LSV_API uint64_t lsv_noise(uint64_t seed, uint64_t stream, uint64_t position);

/* A uniform number in (0, 1) for a chain's nth active XTC stage, counting from 0. */
LSV_API double lsv_coin(uint64_t noise, uint32_t nth);

LSV_API lsv_status lsv_greedy(lsv_workspace *work, const float *logits, int32_t n, lsv_token *out);

/* Draws from the softmax. */
LSV_API lsv_status lsv_draw(lsv_workspace *work, const float *logits, int32_t n, uint64_t noise,
                            lsv_token *out);

/* Mirostat truncates by *mu, draws, and moves *mu toward a surprise of tau bits at the rate eta.
 * Start *mu at 2 * tau. tau and eta are at least 0. Version 1 fits the 100 likeliest tokens. */
LSV_API lsv_status lsv_mirostat_v1(lsv_workspace *work, float *logits, int32_t n, float tau,
                                   float eta, double *mu, uint64_t noise, lsv_token *out);
LSV_API lsv_status lsv_mirostat_v2(lsv_workspace *work, float *logits, int32_t n, float tau,
                                   float eta, double *mu, uint64_t noise, lsv_token *out);

/* Adaptive-p favours tokens whose probability is near the target, draws, and updates `average`:
 * a weighted sum of past probabilities, and the sum of its weights. Start it at
 * {target / (1 - decay), 1 / (1 - decay)}, computed in double. decay is in [0, 0.99]. */
LSV_API lsv_status lsv_adaptive_p(lsv_workspace *work, float *logits, int32_t n, float target,
                                  float decay, double average[2], uint64_t noise, lsv_token *out);

/* ---- Softmax and sorting ---- */

LSV_API lsv_status lsv_softmax(lsv_workspace *work, float *logits, int32_t n);
LSV_API lsv_status lsv_log_softmax(lsv_workspace *work, float *logits, int32_t n);

/* Writes the n_top greatest tokens and their logits, greatest first; n_top = n is a full sort.
 * *n_found is below n_top when fewer tokens are present. */
LSV_API lsv_status lsv_top_n(lsv_workspace *work, const float *logits, int32_t n, int32_t n_top,
                             lsv_token *top_tokens, float *top_logits, int32_t *n_found);

#ifdef __cplusplus
}
#endif

#endif
