/* Every kind of stage. A stage's file defines lsv_NAME_kind, and lsv_NAME_stage, which packs its
 * arguments. A ROW then makes lsv_chain_add_NAME, and lets saved state find the kind by its name.
 * An OWN_ROW does the latter alone: chain/add.c writes its add call out. */
#ifndef LSV_STAGES_TABLE_H
#define LSV_STAGES_TABLE_H

#include "stages/stage.h"

/* clang-format off */
#define LSV_STAGE_TABLE(ROW, OWN_ROW)                                                              \
    ROW(logit_bias, (const lsv_token *tokens, const float *biases, size_t n_tokens),               \
        (tokens, biases, n_tokens))                                                                \
    ROW(ban, (const lsv_token *tokens, size_t n_tokens), (tokens, n_tokens))                       \
    ROW(allow, (const lsv_token *tokens, size_t n_tokens), (tokens, n_tokens))                     \
    ROW(ban_first, (const lsv_token *tokens, size_t n_tokens), (tokens, n_tokens))                 \
    ROW(force_at, (int32_t length, bool skip_prompt, const lsv_token *tokens, size_t n_tokens),    \
        (length, skip_prompt, tokens, n_tokens))                                                   \
    ROW(sequence_bias,                                                                             \
        (const lsv_token *tokens, const size_t *lengths, const float *biases, size_t n_sequences), \
        (tokens, lengths, biases, n_sequences))                                                    \
    ROW(ban_sequences, (const lsv_token *tokens, const size_t *lengths, size_t n_sequences),       \
        (tokens, lengths, n_sequences))                                                            \
    ROW(no_repeat_ngram, (int32_t ngram_size), (ngram_size))                                       \
    ROW(top_k, (int32_t k), (k))                                                                   \
    ROW(top_k_with_ties, (int32_t k), (k))                                                         \
    ROW(top_p, (float p, int32_t min_keep), (p, min_keep))                                         \
    ROW(min_p, (float p, int32_t min_keep), (p, min_keep))                                         \
    ROW(top_a, (float a, int32_t min_keep), (a, min_keep))                                         \
    ROW(tail_free, (float z, int32_t min_keep), (z, min_keep))                                     \
    ROW(top_h, (float h), (h))                                                                     \
    ROW(typical_p, (float p, int32_t min_keep), (p, min_keep))                                     \
    ROW(typical_p_with_ties, (float p, int32_t min_keep), (p, min_keep))                           \
    ROW(top_n_sigma, (float sigmas), (sigmas))                                                     \
    ROW(epsilon_cutoff, (float epsilon), (epsilon))                                                \
    ROW(eta_cutoff, (float eta), (eta))                                                            \
    ROW(temperature, (float temperature), (temperature))                                           \
    ROW(dynamic_temperature, (float temperature, float range, float exponent),                     \
        (temperature, range, exponent))                                                            \
    ROW(smoothing, (float factor, float curve), (factor, curve))                                   \
    ROW(callback, (lsv_stage_callback callback, void *user), (callback, user))                     \
    ROW(mirostat_v1, (float tau, float eta), (tau, eta))                                           \
    ROW(mirostat_v2, (float tau, float eta), (tau, eta))                                           \
    ROW(adaptive_p, (float target, float decay), (target, decay))                                  \
    OWN_ROW(ban_first_free)                                                                        \
    OWN_ROW(ignore_eos)                                                                            \
    OWN_ROW(min_tokens)                                                                            \
    OWN_ROW(min_length)                                                                            \
    OWN_ROW(end_bias)                                                                              \
    OWN_ROW(penalties)                                                                             \
    OWN_ROW(sparing_penalties)                                                                     \
    OWN_ROW(dry)                                                                                   \
    OWN_ROW(xtc)                                                                                   \
    OWN_ROW(infill)                                                                                \
    OWN_ROW(draw)                                                                                  \
    OWN_ROW(greedy)

#define LSV_DECLARE_KIND(name) extern const lsv_stage_kind lsv_##name##_kind;
#define LSV_DECLARE_STAGE(name, parameters, arguments)                                             \
    LSV_DECLARE_KIND(name)                                                                         \
    lsv_stage lsv_##name##_stage parameters;

LSV_STAGE_TABLE(LSV_DECLARE_STAGE, LSV_DECLARE_KIND)
/* clang-format on */

/* These can fail, because a caller's struct must be checked before it is read. */
lsv_status lsv_penalties_stage(const lsv_penalties_params *given, lsv_stage *out, lsv_error *error);
lsv_status lsv_dry_stage(const lsv_dry_params *given, lsv_stage *out, lsv_error *error);
lsv_status lsv_xtc_stage(const lsv_xtc_params *given, lsv_stage *out, lsv_error *error);

/* `kind` is that of min_tokens or min_length, or of ignore_eos or infill, which have no minimum. */
lsv_stage lsv_hold_stage(const lsv_stage_kind *kind, int32_t minimum, const lsv_token *end_tokens,
                         size_t n_end_tokens);

lsv_stage lsv_end_bias_stage(int32_t start, float factor, const lsv_token *end_tokens,
                             size_t n_end_tokens);

/* The temperature if the stage is no more than a division for logits with that maximum, or 0. */
float lsv_plain_divisor(const lsv_stage *stage, float max);

/* For dynamic temperature. */
void lsv_apply_temperature(lsv_candidates *candidates, float temperature);

#endif
