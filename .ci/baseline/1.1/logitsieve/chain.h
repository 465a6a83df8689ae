/* A chain samples one sequence. It holds the stages, the history, the seed and its own scratch.
 *
 * Its result is that of the functions in stages.h, applied in order to the whole row and followed
 * by lsv_draw. It never writes to your row, reads no further than n_vocab, and needs no alignment.
 * Sampling moves no state: all state moves in lsv_chain_accept. Nor does it allocate, but for a
 * grammar's parse states. */
#ifndef LOGITSIEVE_CHAIN_H
#define LOGITSIEVE_CHAIN_H

#include <logitsieve/device.h>
#include <logitsieve/stages.h>
#include <logitsieve/step.h>
#include <logitsieve/vocab.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lsv_chain lsv_chain;

/* ---- Creating ---- */

/* A new chain has no stages, no history, seed 0 and stream 0. */
LSV_API lsv_status lsv_chain_new(int32_t n_vocab, lsv_chain **out);
LSV_API lsv_status lsv_chain_new_with(int32_t n_vocab, const lsv_allocator *allocator,
                                      lsv_chain **out);
LSV_API void lsv_chain_free(lsv_chain *chain);

/* The last failure in words, or "" if there was none. */
LSV_API const char *lsv_chain_error(const lsv_chain *chain);

/* Writes one of the notes that arose while the present stages were configured: what was accepted,
 * but does not act as it was written. False past the last. They are not cloned or saved. */
LSV_API bool lsv_chain_note(const lsv_chain *chain, size_t index, char text[LSV_NOTE_SIZE]);

/* The same for the warnings alone: the notes which say that the output may not be as asked. */
LSV_API bool lsv_chain_warning(const lsv_chain *chain, size_t index, char text[LSV_NOTE_SIZE]);

LSV_API int32_t lsv_chain_n_vocab(const lsv_chain *chain);

/* "scalar", "avx2", "avx512" or "neon". The best is the default, and all give the same tokens. */
LSV_API lsv_status lsv_chain_set_kernels(lsv_chain *chain, const char *name);
LSV_API const char *lsv_chain_kernels(const lsv_chain *chain);

/* Set it before adding stages that use it. It has n_vocab tokens, and must outlive the chain. */
LSV_API lsv_status lsv_chain_set_vocab(lsv_chain *chain, const lsv_vocab *vocab);
LSV_API const lsv_vocab *lsv_chain_vocab(const lsv_chain *chain);

/* ---- Stages ----
 *
 * Stages run in the order added, and may repeat. stages.h describes each and its parameters. */

LSV_API lsv_status lsv_chain_add_logit_bias(lsv_chain *chain, const lsv_token *tokens,
                                            const float *biases, size_t n_tokens);
LSV_API lsv_status lsv_chain_add_ban(lsv_chain *chain, const lsv_token *tokens, size_t n_tokens);
LSV_API lsv_status lsv_chain_add_allow(lsv_chain *chain, const lsv_token *tokens, size_t n_tokens);
LSV_API lsv_status lsv_chain_add_ban_first(lsv_chain *chain, const lsv_token *tokens,
                                           size_t n_tokens);
LSV_API lsv_status lsv_chain_add_sequence_bias(lsv_chain *chain, const lsv_token *tokens,
                                               const size_t *lengths, const float *biases,
                                               size_t n_sequences);
LSV_API lsv_status lsv_chain_add_ban_sequences(lsv_chain *chain, const lsv_token *tokens,
                                               const size_t *lengths, size_t n_sequences);
LSV_API lsv_status lsv_chain_add_no_repeat_ngram(lsv_chain *chain, int32_t ngram_size);

/* These hold back or favour the vocabulary's end-of-generation tokens and the listed ones; there
 * must be at least one. All but ignore_eos take every end token that the chain has or later
 * gets. min_tokens counts generated tokens, and min_length the prompt as well. */
LSV_API lsv_status lsv_chain_add_ignore_eos(lsv_chain *chain, const lsv_token *end_tokens,
                                            size_t n_end_tokens);
LSV_API lsv_status lsv_chain_add_min_tokens(lsv_chain *chain, int32_t minimum,
                                            const lsv_token *end_tokens, size_t n_end_tokens);
LSV_API lsv_status lsv_chain_add_min_length(lsv_chain *chain, int32_t minimum,
                                            const lsv_token *end_tokens, size_t n_end_tokens);
LSV_API lsv_status lsv_chain_add_end_bias(lsv_chain *chain, int32_t start, float factor,
                                          const lsv_token *end_tokens, size_t n_end_tokens);

/* Forces one of the tokens when the history has that length, or with `skip_prompt`, the output. */
LSV_API lsv_status lsv_chain_add_force_at(lsv_chain *chain, int32_t length, bool skip_prompt,
                                          const lsv_token *tokens, size_t n_tokens);

LSV_API lsv_status lsv_chain_add_penalties(lsv_chain *chain, const lsv_penalties_params *params);
LSV_API lsv_status lsv_chain_add_dry(lsv_chain *chain, const lsv_dry_params *params);
/* DRY with more breakers, given as strings. It needs a vocabulary: see lsv_vocab_breakers. */
LSV_API lsv_status lsv_chain_add_dry_with_strings(lsv_chain *chain, const lsv_dry_params *params,
                                                  const char *const *breakers, size_t n_breakers);

LSV_API lsv_status lsv_chain_add_top_k(lsv_chain *chain, int32_t k);
LSV_API lsv_status lsv_chain_add_top_k_with_ties(lsv_chain *chain, int32_t k);
LSV_API lsv_status lsv_chain_add_top_p(lsv_chain *chain, float p, int32_t min_keep);
LSV_API lsv_status lsv_chain_add_min_p(lsv_chain *chain, float p, int32_t min_keep);
LSV_API lsv_status lsv_chain_add_top_a(lsv_chain *chain, float a, int32_t min_keep);
LSV_API lsv_status lsv_chain_add_tail_free(lsv_chain *chain, float z, int32_t min_keep);
LSV_API lsv_status lsv_chain_add_top_h(lsv_chain *chain, float h);
LSV_API lsv_status lsv_chain_add_typical_p(lsv_chain *chain, float p, int32_t min_keep);
LSV_API lsv_status lsv_chain_add_typical_p_with_ties(lsv_chain *chain, float p, int32_t min_keep);
LSV_API lsv_status lsv_chain_add_top_n_sigma(lsv_chain *chain, float sigmas);
LSV_API lsv_status lsv_chain_add_epsilon_cutoff(lsv_chain *chain, float epsilon);
LSV_API lsv_status lsv_chain_add_eta_cutoff(lsv_chain *chain, float eta);
LSV_API lsv_status lsv_chain_add_xtc(lsv_chain *chain, const lsv_xtc_params *params);
/* It uses the chain's vocabulary and end tokens, and the listed ones. */
LSV_API lsv_status lsv_chain_add_infill(lsv_chain *chain, const lsv_token *end_tokens,
                                        size_t n_end_tokens);

LSV_API lsv_status lsv_chain_add_temperature(lsv_chain *chain, float temperature);
LSV_API lsv_status lsv_chain_add_dynamic_temperature(lsv_chain *chain, float temperature,
                                                     float range, float exponent);
LSV_API lsv_status lsv_chain_add_smoothing(lsv_chain *chain, float factor, float curve);

LSV_API lsv_status lsv_chain_add_callback(lsv_chain *chain, lsv_stage_callback callback,
                                          void *user);

/* Selecting stages: nothing can follow one. A chain without one ends in the draw. */
LSV_API lsv_status lsv_chain_add_draw(lsv_chain *chain);
LSV_API lsv_status lsv_chain_add_greedy(lsv_chain *chain);
LSV_API lsv_status lsv_chain_add_mirostat_v1(lsv_chain *chain, float tau, float eta);
LSV_API lsv_status lsv_chain_add_mirostat_v2(lsv_chain *chain, float tau, float eta);
LSV_API lsv_status lsv_chain_add_adaptive_p(lsv_chain *chain, float target, float decay);

/* Replacing the stages mid-run: begin, add the new ones, then commit or cancel. The history stays.
 * A stage whose parameters are unchanged keeps its state, and others start here. In between, the
 * chain refuses to sample, to change its history, and to be copied or saved. */
LSV_API lsv_status lsv_chain_begin_stages(lsv_chain *chain);
LSV_API lsv_status lsv_chain_commit_stages(lsv_chain *chain);
LSV_API void lsv_chain_cancel_stages(lsv_chain *chain);

/* The stages as added, those that are off included. A name is null past the last stage.
 * docs/saved-state.md lists the names. */
LSV_API size_t lsv_chain_n_stages(const lsv_chain *chain);
LSV_API const char *lsv_chain_stage_name(const lsv_chain *chain, size_t index);

/* ---- Randomness: a pure function of seed, stream, position and token ---- */

LSV_API lsv_status lsv_chain_seed(lsv_chain *chain, uint64_t seed, uint64_t stream);

/* For n completions of one prompt, clone the chain and give each a stream from 0 to n - 1. */
LSV_API lsv_status lsv_chain_set_stream(lsv_chain *chain, uint64_t stream);

/* Uses one request's seed. Null means that the request has none: the chain then returns to the
 * seed from lsv_chain_seed, or, if there was none, takes a fresh one from the system. While stages
 * are being replaced, this waits for the commit. */
LSV_API lsv_status lsv_chain_request_seed(lsv_chain *chain, const uint64_t *seed);

/* The position is the history's length until you set it, and moves with accept and rewind. */
LSV_API lsv_status lsv_chain_set_position(lsv_chain *chain, uint64_t position);

LSV_API uint64_t lsv_chain_current_seed(const lsv_chain *chain);
LSV_API uint64_t lsv_chain_stream(const lsv_chain *chain);
LSV_API uint64_t lsv_chain_position(const lsv_chain *chain);

/* ---- History ---- */

/* Replaces the history and restarts every stage; the position becomes n.
 * If you pass only your last tokens at each step, call lsv_chain_set_position after this, or
 * every step gets the same noise. They all count as prompt then, which starves min_tokens, grammars
 * and penalties that skip the prompt. To resume a generation, give its prompt and accept its
 * output. */
LSV_API lsv_status lsv_chain_prompt(lsv_chain *chain, const lsv_token *tokens, size_t n);

/* For a prompt that arrives in pieces. It is lsv_chain_prompt with the history and then these
 * tokens, but the position moves on by n, and it costs only the new tokens. Any output becomes
 * prompt. */
LSV_API lsv_status lsv_chain_append_prompt(lsv_chain *chain, const lsv_token *tokens, size_t n);

/* An empty prompt. */
LSV_API lsv_status lsv_chain_reset(lsv_chain *chain);

/* Appends any token. Mirostat and adaptive-p learn only from the token that was just sampled. */
LSV_API lsv_status lsv_chain_accept(lsv_chain *chain, lsv_token token);

/* Undoes the last n tokens exactly. Rewinding into the prompt shortens it. */
LSV_API lsv_status lsv_chain_rewind(lsv_chain *chain, size_t n_tokens);

/* Makes room for a history of that length, so that accepting allocates nothing. */
LSV_API lsv_status lsv_chain_reserve(lsv_chain *chain, size_t n_tokens);

/* Forgets the oldest n tokens, for a context shift. The position and the stages' states stay. It
 * moves all the other tokens, so drop many at a time. */
LSV_API lsv_status lsv_chain_drop_oldest(lsv_chain *chain, size_t n_tokens);

/* The history, valid until the next call that can change the chain; that call may be given it.
 * `n_prompt`, the prompt's share of it, may be null. */
LSV_API const lsv_token *lsv_chain_history(const lsv_chain *chain, size_t *n_tokens,
                                           size_t *n_prompt);

/* ---- Sampling ---- */

/* Samples and accepts. */
LSV_API lsv_status lsv_chain_next(lsv_chain *chain, const float *logits, lsv_token *out);

/* Samples without accepting: asking twice gives the same token. */
LSV_API lsv_status lsv_chain_sample(lsv_chain *chain, const float *logits, lsv_token *out);

/* Writes the n_vocab probabilities that this step draws from. `probs` may be `logits`. */
LSV_API lsv_status lsv_chain_probs(lsv_chain *chain, const float *logits, float *probs);

/* Checks a draft against n_draft + 1 rows, `stride` floats apart. It calls next on each row until
 * the token differs from the draft, ends the output or completes a banned phrase. So `out` gets 1
 * to n_draft + 1 tokens, all accepted, and they are the tokens of a run without speculation. `out`
 * may be `draft`. */
LSV_API lsv_status lsv_chain_verify(lsv_chain *chain, const float *rows, size_t stride,
                                    const lsv_token *draft, size_t n_draft, lsv_token *out,
                                    size_t *n_out);

/* Writes the tokens that the constraints and the allow-lists leave at this step. `n_words` is at
 * least LSV_MASK_WORDS(n_vocab), and bits past the vocabulary become 0. */
LSV_API lsv_status lsv_chain_mask(lsv_chain *chain, uint32_t *mask, size_t n_words);

#define LSV_NOT_REMOVED (-1)      /* the token gets to the draw */
#define LSV_REMOVED_AT_INPUT (-2) /* it is -INFINITY in the row, or a constraint masks it */

/* An account of this step, for people: it takes no shortcut, so it is slow. left[i] is how many
 * tokens stage i left, and *removed_by is the index of the stage that removed `token`, or one of
 * the values above. Either may be null. It works even when a stage leaves nothing. */
LSV_API lsv_status lsv_chain_explain(lsv_chain *chain, const float *logits, int32_t *left,
                                     size_t n_left, lsv_token token, int32_t *removed_by);

/* ---- Sampling with other inputs and outputs ---- */

/* `raw` describes the model's own distribution, before any mask or stage, and `final` the one that
 * the token was drawn from. Either may be null, and neither changes the token. `raw` cannot be had
 * with edits_applied. With a shortlist, LSV_ERROR_INEXACT means that omitted tokens could change
 * what you asked for. */
LSV_API lsv_status lsv_chain_next_ex(lsv_chain *chain, const lsv_input *input, lsv_token *out,
                                     lsv_logprobs *raw, lsv_logprobs *final);
LSV_API lsv_status lsv_chain_sample_ex(lsv_chain *chain, const lsv_input *input, lsv_token *out,
                                       lsv_logprobs *raw, lsv_logprobs *final);
LSV_API lsv_status lsv_chain_probs_ex(lsv_chain *chain, const lsv_input *input, float *probs);

/* `inputs`, `raw` and `final` are arrays of n_draft + 1. */
LSV_API lsv_status lsv_chain_verify_ex(lsv_chain *chain, const lsv_input *inputs,
                                       const lsv_token *draft, size_t n_draft, lsv_token *out,
                                       size_t *n_out, lsv_logprobs *raw, lsv_logprobs *final);

/* ---- Logits that stay on a device ---- */

/* Plans this step, and changes nothing in the chain. `raw` and `final` are null, or what you will
 * pass with the record. LSV_ERROR_BUFFER means that `edits` is too short, and sets n_edits. */
LSV_API lsv_status lsv_chain_plan(lsv_chain *chain, lsv_device_plan *plan, const lsv_logprobs *raw,
                                  const lsv_logprobs *final);

/* As lsv_chain_next_ex and lsv_chain_sample_ex. After LSV_ERROR_INEXACT, pass those the row as the
 * model gave it. Log-probabilities have the tolerance in device.h. A record
 * of another step is LSV_ERROR_ORDER, and one that contradicts itself LSV_ERROR_ARGUMENT. */
LSV_API lsv_status lsv_chain_next_record(lsv_chain *chain, const lsv_device_record *record,
                                         lsv_token *out, lsv_logprobs *raw, lsv_logprobs *final);
LSV_API lsv_status lsv_chain_sample_record(lsv_chain *chain, const lsv_device_record *record,
                                           lsv_token *out, lsv_logprobs *raw, lsv_logprobs *final);

/* For plain shortlists: the least that this step is sure to need, if you pass no mask of your own
 * and ask for no raw log-probabilities, which always need the row. `edits_applied` says whether the
 * device applies lsv_chain_edits before it selects. */
LSV_API lsv_status lsv_chain_needs(lsv_chain *chain, bool edits_applied, lsv_need *need,
                                   int32_t *length);

/* This step's bias, bans, penalties and DRY, from the stages at the front of the chain, as triples
 * to apply in order. *n_edits is how many there are; LSV_ERROR_BUFFER if above `capacity`. */
LSV_API lsv_status lsv_chain_edits(lsv_chain *chain, lsv_token *tokens, int32_t *ops, float *values,
                                   size_t capacity, size_t *n_edits);

/* ---- Copying and saving ---- */

/* The copy goes on exactly as the original would. */
LSV_API lsv_status lsv_chain_clone(const lsv_chain *chain, lsv_chain **out);

/* The same into a chain of the same n_vocab, which keeps its allocator and reuses its memory. */
LSV_API lsv_status lsv_chain_copy(lsv_chain *to, const lsv_chain *from);

/* Writes the whole state in a portable form. *size is its length; LSV_ERROR_BUFFER if that is
 * above `capacity`. Pass a null buffer to ask for the size. */
LSV_API lsv_status lsv_chain_save(lsv_chain *chain, void *buffer, size_t capacity, size_t *size);

/* Replaces the whole state. The chain needs the same n_vocab, and the same vocabulary if the saved
 * one had any. Code cannot be saved: the nth saved callback becomes this chain's nth callback. */
LSV_API lsv_status lsv_chain_load(lsv_chain *chain, const void *data, size_t size);

#ifdef __cplusplus
}
#endif

#endif
