/* logitsieve in llama.cpp: a chain as a llama_sampler, and a vocabulary from a llama_vocab.
 *
 * All of it is in this header, so the library itself needs no llama.cpp. It takes its memory from
 * malloc. If the decode loop is yours, lsv_chain_next on llama_get_logits_ith is faster than any
 * llama_sampler can be. docs/llama-cpp.md shows both ways. */
#ifndef LOGITSIEVE_LLAMA_ADAPTER_H
#define LOGITSIEVE_LLAMA_ADAPTER_H

#include <llama.h>
#include <logitsieve/grammar.h>
#include <stdlib.h>
#include <string.h>

/* ---- The vocabulary ---- */

/* Copies the pieces and end tokens, and uses the model's tokenizer, so the model must outlive the
 * result. Special tokens keep their pieces, as they do in llama.cpp's grammars. Those that
 * llama.cpp leaves out of a reply's text are marked as control tokens. Chains never select the
 * model's suppress tokens. */
static inline lsv_status lsv_llama_vocab_new(const struct llama_vocab *source, lsv_vocab **out);

/* ---- The sampler ---- */

/* On success the sampler owns the chain, and llama_sampler_free frees both.
 *
 * It selects a token, so it goes last in a llama.cpp chain. Earlier samplers may sort, edit and
 * shorten the candidates. It leaves one candidate: the token that it selected.
 * llama_sampler_clone gives null if memory runs out. llama_sampler_copy copies into the chain that
 * its target already has. */
static inline lsv_status lsv_llama_sampler_new(lsv_chain *chain, struct llama_sampler **out);

/* The chain inside, to give it a prompt, rewind it or configure it. Null for any other sampler,
 * a llama.cpp chain included: take ours out of that with llama_sampler_chain_get. */
static inline lsv_chain *lsv_llama_sampler_chain(const struct llama_sampler *sampler);

/* A llama_sampler cannot return a failure, so this one keeps its first. From then on it selects
 * LLAMA_TOKEN_NULL and accepts nothing, until you clear the failure or reset the sampler.
 * The call that failed left the chain as it was. The message is "" if there is no failure. */
static inline lsv_status lsv_llama_sampler_status(const struct llama_sampler *sampler);
static inline const char *lsv_llama_sampler_error(const struct llama_sampler *sampler);
static inline void lsv_llama_sampler_clear_error(struct llama_sampler *sampler);

/* ---- The rest is implementation. Names that end in an underscore may change. ---- */

static inline int32_t lsv_llama_tokenize_(void *source, const char *text, size_t length,
                                          bool special, lsv_token *tokens, int32_t capacity) {
    if (length > INT32_MAX)
        return -1;
    const int32_t n = llama_tokenize((const struct llama_vocab *)source, text, (int32_t)length,
                                     tokens, capacity, false, special);
    /* Short of room, it negates the count. INT32_MIN means that the count overflowed. */
    return n == INT32_MIN ? -1 : abs(n);
}

/* `pieces` and `lengths` are scratch for n tokens. */
static inline lsv_status lsv_llama_copy_pieces_(const struct llama_vocab *source, int32_t n,
                                                const char **pieces, size_t *lengths,
                                                lsv_vocab **out) {
    size_t total = 0;
    for (lsv_token token = 0; token < n; token++) {
        char no_room;
        lengths[token] = (size_t)abs(llama_token_to_piece(source, token, &no_room, 0, 0, true));
        total += lengths[token];
    }
    char *const text = (char *)malloc(total + 1);
    if (!text)
        return LSV_ERROR_MEMORY;
    char *next = text;
    for (lsv_token token = 0; token < n; token++) {
        llama_token_to_piece(source, token, next, (int32_t)lengths[token], 0, true);
        pieces[token] = next;
        next += lengths[token];
    }
    const lsv_status status = lsv_vocab_new(pieces, lengths, n, out);
    free(text);
    return status;
}

/* llama_token_to_piece gives these no text unless it is asked for special tokens. */
static inline bool lsv_llama_is_control_(const struct llama_vocab *source, llama_token token) {
    const int silent = LLAMA_TOKEN_ATTR_CONTROL | LLAMA_TOKEN_ATTR_UNKNOWN;
    return (llama_vocab_get_attr(source, token) & silent) != 0;
}

static inline lsv_status
lsv_llama_copy_set_(const struct llama_vocab *source,
                    bool (*is_member)(const struct llama_vocab *, llama_token),
                    lsv_status (*set)(lsv_vocab *, const lsv_token *, size_t), lsv_vocab *vocab) {
    const int32_t n = lsv_vocab_size(vocab);
    lsv_token *const members = (lsv_token *)calloc((size_t)n, sizeof *members);
    if (!members)
        return LSV_ERROR_MEMORY;
    size_t n_members = 0;
    for (lsv_token token = 0; token < n; token++)
        if (is_member(source, token))
            members[n_members++] = token;
    const lsv_status status = set(vocab, members, n_members);
    free(members);
    return status;
}

/* llama.h has no version of its own. The call came shortly before the tenth session format. */
static inline lsv_status lsv_llama_copy_suppressed_(const struct llama_vocab *source,
                                                    lsv_vocab *vocab) {
#if LLAMA_SESSION_VERSION >= 10
    int32_t n = 0;
    const llama_token *const tokens = llama_vocab_get_suppress_tokens(source, &n);
    return lsv_vocab_set_suppressed(vocab, tokens, (size_t)n);
#else
    (void)source, (void)vocab;
    return LSV_OK;
#endif
}

static inline lsv_status lsv_llama_vocab_new(const struct llama_vocab *source, lsv_vocab **out) {
    if (out)
        *out = NULL;
    if (!source || !out)
        return LSV_ERROR_NULL;
    const int32_t n = llama_vocab_n_tokens(source);
    if (llama_vocab_type(source) == LLAMA_VOCAB_TYPE_NONE || n <= 0)
        return LSV_ERROR_VOCAB;

    const char **const pieces = (const char **)calloc((size_t)n, sizeof *pieces);
    size_t *const lengths = (size_t *)calloc((size_t)n, sizeof *lengths);
    lsv_vocab *vocab = NULL;
    lsv_status status = LSV_ERROR_MEMORY;
    if (pieces && lengths)
        status = lsv_llama_copy_pieces_(source, n, pieces, lengths, &vocab);
    free((void *)pieces);
    free(lengths);

    if (status == LSV_OK)
        status = lsv_llama_copy_set_(source, llama_vocab_is_eog, lsv_vocab_set_eog, vocab);
    if (status == LSV_OK)
        status = lsv_llama_copy_set_(source, lsv_llama_is_control_, lsv_vocab_set_control, vocab);
    if (status == LSV_OK)
        status = lsv_llama_copy_suppressed_(source, vocab);
    if (status == LSV_OK)
        status = lsv_vocab_set_tokenizer(vocab, lsv_llama_tokenize_, (void *)source);
    if (status == LSV_OK)
        *out = vocab;
    else
        lsv_vocab_free(vocab);
    return status;
}

typedef struct lsv_llama_state_ {
    lsv_chain *chain;
    float *logits; /* the candidates, taken apart */
    lsv_token *ids;
    llama_token_data spare; /* holds the result when the candidate array is empty */
    lsv_status status;
    char message[LSV_MESSAGE_SIZE];
} lsv_llama_state_;

static inline const char *lsv_llama_name_(const struct llama_sampler *sampler) {
    (void)sampler;
    return "logitsieve";
}

/* Each shared library may have its own table of calls, so only the name marks a sampler ours. */
static inline lsv_llama_state_ *lsv_llama_state_of_(const struct llama_sampler *sampler) {
    if (!sampler || strcmp(llama_sampler_name(sampler), lsv_llama_name_(sampler)) != 0)
        return NULL;
    return (lsv_llama_state_ *)sampler->ctx;
}

static inline void lsv_llama_report_(lsv_llama_state_ *state, lsv_status status,
                                     const char *message) {
    size_t length = status == LSV_OK ? 0 : strlen(message);
    if (length >= sizeof state->message)
        length = sizeof state->message - 1;
    memcpy(state->message, message, length);
    state->message[length] = '\0';
    state->status = status;
}

static inline void lsv_llama_check_(lsv_llama_state_ *state, lsv_status status) {
    lsv_llama_report_(state, status, lsv_chain_error(state->chain));
}

/* The untouched array is a plain row. Any other is a shortlist whose omitted tokens are absent,
 * which the chain checks for unknown and repeated tokens. */
static inline lsv_input lsv_llama_take_apart_(const lsv_llama_state_ *state,
                                              const llama_token_data *data, size_t n) {
    float *const logits = state->logits;
    lsv_token out_of_place = 0;
    for (size_t i = 0; i < n; i++) {
        logits[i] = data[i].logit;
        out_of_place |= data[i].id ^ (lsv_token)i;
    }
    lsv_input input = LSV_INPUT_INIT;
    input.logits = logits;
    if (!out_of_place && n == (size_t)lsv_chain_n_vocab(state->chain))
        return input;

    for (size_t i = 0; i < n; i++)
        state->ids[i] = data[i].id;
    /* -INFINITY by its bits, since a host built with -ffast-math may not spell it. */
    const uint32_t absent = 0xff800000u;
    memcpy(&input.omitted_max, &absent, sizeof absent);
    input.ids = state->ids;
    input.n_ids = n;
    return input;
}

static inline llama_token lsv_llama_select_(lsv_llama_state_ *state,
                                            const llama_token_data_array *candidates) {
    lsv_token token = LLAMA_TOKEN_NULL;
    if (state->status != LSV_OK)
        return token;
    if (candidates->size == 0) {
        lsv_llama_report_(state, LSV_ERROR_EMPTY, "the candidate array is empty");
    } else if (candidates->size > (size_t)lsv_chain_n_vocab(state->chain)) {
        lsv_llama_report_(state, LSV_ERROR_ARGUMENT,
                          "there are more candidates than the chain's n_vocab");
    } else {
        const lsv_input input = lsv_llama_take_apart_(state, candidates->data, candidates->size);
        lsv_llama_check_(state, lsv_chain_sample_ex(state->chain, &input, &token, NULL, NULL));
    }
    return token;
}

/* A failure selects too, because llama_sampler_sample aborts when nothing is selected. */
static inline void lsv_llama_apply_(struct llama_sampler *sampler,
                                    llama_token_data_array *candidates) {
    lsv_llama_state_ *const state = (lsv_llama_state_ *)sampler->ctx;
    const llama_token_data selected = {lsv_llama_select_(state, candidates), 0.0f, 1.0f};
    if (candidates->size == 0)
        candidates->data = &state->spare;
    candidates->data[0] = selected;
    candidates->size = 1;
    candidates->selected = 0;
    candidates->sorted = true;
}

static inline void lsv_llama_accept_(struct llama_sampler *sampler, llama_token token) {
    lsv_llama_state_ *const state = (lsv_llama_state_ *)sampler->ctx;
    if (state->status == LSV_OK)
        lsv_llama_check_(state, lsv_chain_accept(state->chain, token));
}

static inline void lsv_llama_reset_(struct llama_sampler *sampler) {
    lsv_llama_state_ *const state = (lsv_llama_state_ *)sampler->ctx;
    lsv_llama_check_(state, lsv_chain_reset(state->chain));
}

static inline struct llama_sampler *lsv_llama_clone_(const struct llama_sampler *sampler) {
    const lsv_llama_state_ *const state = (const lsv_llama_state_ *)sampler->ctx;
    lsv_chain *chain = NULL;
    struct llama_sampler *copy = NULL;
    if (lsv_chain_clone(state->chain, &chain) != LSV_OK)
        return NULL;
    if (lsv_llama_sampler_new(chain, &copy) != LSV_OK) {
        lsv_chain_free(chain);
        return NULL;
    }
    lsv_llama_report_((lsv_llama_state_ *)copy->ctx, state->status, state->message);
    return copy;
}

/* Without this, llama_sampler_copy would free the chain that the caller still points to. */
static inline void lsv_llama_copy_(const struct llama_sampler *source,
                                   struct llama_sampler *target) {
    const lsv_llama_state_ *const from = (const lsv_llama_state_ *)source->ctx;
    lsv_llama_state_ *const to = (lsv_llama_state_ *)target->ctx;
    lsv_llama_check_(to, lsv_chain_copy(to->chain, from->chain));
    if (to->status == LSV_OK)
        lsv_llama_report_(to, from->status, from->message);
}

static inline void lsv_llama_free_(struct llama_sampler *sampler) {
    lsv_llama_state_ *const state = (lsv_llama_state_ *)sampler->ctx;
    lsv_chain_free(state->chain);
    free(state);
}

struct llama_sampler_data;

/* llama_sampler_i grows at its end, and no macro tells how far. So the longest one known is spelt
 * out here: an older llama.cpp reads less of it, and a newer one finds the rest null. */
typedef union lsv_llama_table_ {
    struct {
        const char *(*name)(const struct llama_sampler *);
        void (*accept)(struct llama_sampler *, llama_token);
        void (*apply)(struct llama_sampler *, llama_token_data_array *);
        void (*reset)(struct llama_sampler *);
        struct llama_sampler *(*clone)(const struct llama_sampler *);
        void (*free)(struct llama_sampler *);
        bool (*backend_init)(struct llama_sampler *, ggml_backend_buffer_type_t, uint32_t);
        void (*backend_accept)(void);
        void (*backend_apply)(struct llama_sampler *, struct ggml_context *, struct ggml_cgraph *,
                              struct llama_sampler_data *);
        void (*backend_set_input)(struct llama_sampler *);
        void (*backend_reset)(struct llama_sampler *);
        void (*copy_state)(const struct llama_sampler *, struct llama_sampler *);
    } ours;
    struct llama_sampler_i theirs;
} lsv_llama_table_;

/* llama_sampler_copy aborts unless both samplers have the same table, so the linker keeps one for
 * all source files. */
#ifdef _WIN32
#define LSV_LLAMA_ONCE_ __declspec(selectany)
#else
#define LSV_LLAMA_ONCE_ __attribute__((weak))
#endif

#ifdef __cplusplus
extern "C" {
#endif
extern lsv_llama_table_ lsv_llama_calls_;
LSV_LLAMA_ONCE_ lsv_llama_table_ lsv_llama_calls_ = {
    {lsv_llama_name_, lsv_llama_accept_, lsv_llama_apply_, lsv_llama_reset_, lsv_llama_clone_,
     lsv_llama_free_, NULL, NULL, NULL, NULL, NULL, lsv_llama_copy_}};
#ifdef __cplusplus
}
#endif

static inline lsv_status lsv_llama_sampler_new(lsv_chain *chain, struct llama_sampler **out) {
    if (out)
        *out = NULL;
    if (!chain || !out)
        return LSV_ERROR_NULL;
    /* One block holds the state and then its two arrays. */
    const size_t n = (size_t)lsv_chain_n_vocab(chain);
    lsv_llama_state_ *const state =
        (lsv_llama_state_ *)calloc(1, sizeof *state + n * (sizeof(float) + sizeof(lsv_token)));
    if (!state)
        return LSV_ERROR_MEMORY;
    state->chain = chain;
    state->logits = (float *)(state + 1);
    state->ids = (lsv_token *)(state->logits + n);
    *out = llama_sampler_init(&lsv_llama_calls_.theirs, state);
    return LSV_OK;
}

static inline lsv_chain *lsv_llama_sampler_chain(const struct llama_sampler *sampler) {
    const lsv_llama_state_ *const state = lsv_llama_state_of_(sampler);
    return state ? state->chain : NULL;
}

static inline lsv_status lsv_llama_sampler_status(const struct llama_sampler *sampler) {
    const lsv_llama_state_ *const state = lsv_llama_state_of_(sampler);
    if (!state)
        return sampler ? LSV_ERROR_ARGUMENT : LSV_ERROR_NULL;
    return state->status;
}

static inline const char *lsv_llama_sampler_error(const struct llama_sampler *sampler) {
    const lsv_llama_state_ *const state = lsv_llama_state_of_(sampler);
    return state ? state->message : "the sampler is not from lsv_llama_sampler_new";
}

static inline void lsv_llama_sampler_clear_error(struct llama_sampler *sampler) {
    lsv_llama_state_ *const state = lsv_llama_state_of_(sampler);
    if (state)
        lsv_llama_report_(state, LSV_OK, "");
}

#endif
