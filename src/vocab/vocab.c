#include "vocab/vocab.h"

#include "base/bytes.h"
#include "base/mask.h"
#include "base/memory.h"
#include "kernels/hot.h"
#include "vocab/shared.h"
#include "vocab/slices.h"

#include <string.h>

struct lsv_vocab {
    lsv_allocator allocator;
    lsv_pieces pieces;
    lsv_slices slices;
    lsv_shared shared;
    uint64_t pieces_hash;
    uint32_t *eog_mask;
    lsv_token *eog;
    size_t n_eog;
    uint32_t *control_mask; /* null if no token is marked */
    uint32_t *usable_mask;  /* null if no token is suppressed */
    lsv_tokenizer tokenizer;
    void *tokenizer_user;
    lsv_error error;
};

static uint64_t hash_u32(uint64_t hash, uint32_t value) {
    unsigned char bytes[4];
    lsv_writer writer = {bytes, sizeof bytes, 0};
    lsv_write_u32(&writer, value);
    return lsv_hash_bytes(hash, bytes, sizeof bytes);
}

static uint64_t hash_pieces(const lsv_pieces *pieces) {
    uint64_t hash = hash_u32(LSV_HASH_START, (uint32_t)pieces->n);
    for (lsv_token token = 0; token < pieces->n; token++) {
        const size_t length = lsv_piece_length(pieces, token);
        hash = hash_u32(hash, (uint32_t)length);
        hash = lsv_hash_bytes(hash, lsv_piece_text(pieces, token), length);
    }
    return hash;
}

static lsv_status fill(lsv_vocab *vocab, const char *const *pieces, const size_t *lengths,
                       int32_t n) {
    LSV_TRY(lsv_pieces_init(&vocab->pieces, pieces, lengths, n, &vocab->allocator));
    LSV_TRY(lsv_slices_init(&vocab->slices, &vocab->pieces, &vocab->allocator));
    vocab->pieces_hash = hash_pieces(&vocab->pieces);
    vocab->eog_mask = lsv_allocate(&vocab->allocator, LSV_MASK_WORDS(n), sizeof(uint32_t));
    if (!vocab->eog_mask)
        return LSV_ERROR_MEMORY;
    memset(vocab->eog_mask, 0, LSV_MASK_WORDS(n) * sizeof(uint32_t));
    return LSV_OK;
}

/* Room for about 2,000 masks of a large vocabulary. */
static size_t default_cache_limit(int32_t n) {
    const size_t counted = n < 512 ? 512 : n < 1 << 17 ? (size_t)n : 1 << 17;
    return 256 * counted;
}

lsv_status lsv_vocab_new_with(const char *const *pieces, const size_t *lengths, int32_t n,
                              const lsv_allocator *allocator, lsv_vocab **out) {
    if (!out)
        return LSV_ERROR_NULL;
    *out = NULL;
    if (!pieces)
        return LSV_ERROR_NULL;
    if (n < 1)
        return LSV_ERROR_ARGUMENT;
    if (n > LSV_MAX_VOCAB)
        return LSV_ERROR_LIMIT;
    lsv_allocator kept;
    LSV_TRY(lsv_allocator_adopt(allocator, &kept));
    lsv_vocab *vocab = lsv_allocate(&kept, 1, sizeof *vocab);
    if (!vocab)
        return LSV_ERROR_MEMORY;
    *vocab = (lsv_vocab){.allocator = kept};
    /* A caller's allocator may not expect calls from the threads that compile grammars. */
    if (!allocator)
        lsv_shared_reset(&vocab->shared, default_cache_limit(n), &kept);
    const lsv_status status = fill(vocab, pieces, lengths, n);
    if (status == LSV_OK)
        *out = vocab;
    else
        lsv_vocab_free(vocab);
    return status;
}

lsv_status lsv_vocab_new(const char *const *pieces, const size_t *lengths, int32_t n,
                         lsv_vocab **out) {
    return lsv_vocab_new_with(pieces, lengths, n, NULL, out);
}

void lsv_vocab_free(lsv_vocab *vocab) {
    if (!vocab)
        return;
    lsv_shared_reset(&vocab->shared, 0, &vocab->allocator);
    lsv_slices_release(&vocab->slices, &vocab->allocator);
    lsv_pieces_release(&vocab->pieces, &vocab->allocator);
    lsv_release(&vocab->allocator, vocab->eog_mask);
    lsv_release(&vocab->allocator, vocab->eog);
    lsv_release(&vocab->allocator, vocab->control_mask);
    lsv_release(&vocab->allocator, vocab->usable_mask);
    lsv_release(&vocab->allocator, vocab);
}

const char *lsv_vocab_error(const lsv_vocab *vocab) {
    return vocab ? vocab->error.text : "the vocabulary is null";
}

static void fill_mask(const lsv_vocab *vocab, uint32_t *mask, const lsv_token *tokens, size_t n) {
    memset(mask, 0, LSV_MASK_WORDS(vocab->pieces.n) * sizeof *mask);
    for (size_t i = 0; i < n; i++)
        lsv_mask_add(mask, tokens[i]);
}

lsv_status lsv_vocab_set_eog(lsv_vocab *vocab, const lsv_token *tokens, size_t n) {
    if (!vocab)
        return LSV_ERROR_NULL;
    LSV_TRY(
        lsv_check_tokens(tokens, n, vocab->pieces.n, "the end-of-generation list", &vocab->error));
    lsv_token *eog = lsv_allocate(&vocab->allocator, n, sizeof *eog);
    if (!eog)
        return LSV_FAIL_MEMORY(&vocab->error);
    lsv_release(&vocab->allocator, vocab->eog);
    vocab->eog = eog;

    fill_mask(vocab, vocab->eog_mask, tokens, n);
    vocab->n_eog = 0;
    for (lsv_token token = 0; token < vocab->pieces.n; token++)
        if (lsv_mask_has(vocab->eog_mask, token))
            eog[vocab->n_eog++] = token;
    return LSV_OK;
}

/* An empty set is null. */
static lsv_status replace_mask(lsv_vocab *vocab, uint32_t **set, const lsv_token *tokens, size_t n,
                               const char *name) {
    LSV_TRY(lsv_check_tokens(tokens, n, vocab->pieces.n, name, &vocab->error));
    uint32_t *mask = NULL;
    if (n > 0) {
        mask = lsv_allocate(&vocab->allocator, LSV_MASK_WORDS(vocab->pieces.n), sizeof *mask);
        if (!mask)
            return LSV_FAIL_MEMORY(&vocab->error);
        fill_mask(vocab, mask, tokens, n);
    }
    lsv_release(&vocab->allocator, *set);
    *set = mask;
    return LSV_OK;
}

lsv_status lsv_vocab_set_control(lsv_vocab *vocab, const lsv_token *tokens, size_t n) {
    if (!vocab)
        return LSV_ERROR_NULL;
    return replace_mask(vocab, &vocab->control_mask, tokens, n, "the control tokens");
}

lsv_status lsv_vocab_set_suppressed(lsv_vocab *vocab, const lsv_token *tokens, size_t n) {
    if (!vocab)
        return LSV_ERROR_NULL;
    LSV_TRY(replace_mask(vocab, &vocab->usable_mask, tokens, n, "the suppressed tokens"));
    for (lsv_token token = 0; n > 0 && token < vocab->pieces.n; token++)
        vocab->usable_mask[token / 32] ^= UINT32_C(1) << token % 32;
    return LSV_OK;
}

lsv_status lsv_vocab_set_cache_limit(lsv_vocab *vocab, size_t limit) {
    if (!vocab)
        return LSV_ERROR_NULL;
    lsv_shared_reset(&vocab->shared, limit, &vocab->allocator);
    if (lsv_shared_open(&vocab->shared, &vocab->allocator))
        return LSV_OK;
    lsv_shared_reset(&vocab->shared, 0, &vocab->allocator);
    return LSV_FAIL_MEMORY(&vocab->error);
}

lsv_status lsv_vocab_set_tokenizer(lsv_vocab *vocab, lsv_tokenizer tokenizer, void *user) {
    if (!vocab)
        return LSV_ERROR_NULL;
    vocab->tokenizer = tokenizer;
    vocab->tokenizer_user = user;
    return LSV_OK;
}

int32_t lsv_vocab_size(const lsv_vocab *vocab) {
    return vocab ? vocab->pieces.n : 0;
}

static bool has_token(const lsv_vocab *vocab, lsv_token token) {
    return vocab && token >= 0 && token < vocab->pieces.n;
}

LSV_HOT const uint32_t *lsv_vocab_eog_mask(const lsv_vocab *vocab) {
    return vocab->eog_mask;
}

bool lsv_vocab_is_eog(const lsv_vocab *vocab, lsv_token token) {
    return has_token(vocab, token) && lsv_mask_has(vocab->eog_mask, token);
}

const char *lsv_vocab_piece(const lsv_vocab *vocab, lsv_token token, size_t *length) {
    const bool known = has_token(vocab, token);
    if (length)
        *length = known ? lsv_piece_length(&vocab->pieces, token) : 0;
    return known ? lsv_piece_text(&vocab->pieces, token) : NULL;
}

const lsv_pieces *lsv_vocab_pieces(const lsv_vocab *vocab) {
    return &vocab->pieces;
}

lsv_shared *lsv_vocab_open_shared(const lsv_vocab *vocab) {
    lsv_shared *shared = (lsv_shared *)&vocab->shared;
    (void)lsv_shared_open(shared, &vocab->allocator); /* without it, masks are only slower */
    return shared;
}

const lsv_slices *lsv_vocab_slices(const lsv_vocab *vocab) {
    return &vocab->slices;
}

lsv_tokenizer lsv_vocab_tokenizer(const lsv_vocab *vocab, void **user) {
    *user = vocab->tokenizer_user;
    return vocab->tokenizer;
}

const lsv_token *lsv_vocab_eog(const lsv_vocab *vocab, size_t *n) {
    *n = vocab->n_eog;
    return vocab->eog;
}

const uint32_t *lsv_vocab_usable_mask(const lsv_vocab *vocab) {
    return vocab->usable_mask;
}

const uint32_t *lsv_vocab_control_mask(const lsv_vocab *vocab) {
    return vocab->control_mask;
}

uint64_t lsv_vocab_fingerprint(const lsv_vocab *vocab) {
    uint64_t hash = vocab->pieces_hash;
    for (size_t i = 0; i < vocab->n_eog; i++)
        hash = hash_u32(hash, (uint32_t)vocab->eog[i]);
    return hash;
}
