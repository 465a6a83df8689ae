/* Turns DRY's breaker strings into the token sequences that spell them. */
#include "base/memory.h"
#include "vocab/pieces.h"
#include "vocab/vocab.h"

#include <stdlib.h>
#include <string.h>

/* llama.cpp's limits, so that the same string gives the same breakers. */
enum {
    LONGEST_BREAKER = 40, /* bytes */
    LONGEST_TAIL = 20     /* tokens */
};

/* A head token, then the tokens of what the head leaves of the breaker. */
typedef struct sequence {
    lsv_token tokens[1 + LONGEST_TAIL];
    size_t n; /* 0 if the tail cannot be spelled */
    bool tokenized;
} sequence;

typedef struct search {
    const lsv_vocab *vocab;
    const char *text;
    size_t length;
    lsv_sequence_visitor visit;
    void *user;
    lsv_error *error;
    sequence by_overlap[LONGEST_BREAKER];
} search;

static bool contains(const char *piece, size_t piece_length, const search *s) {
    for (size_t i = 0; i + s->length <= piece_length; i++)
        if (piece[i] == s->text[0] && memcmp(piece + i, s->text, s->length) == 0)
            return true;
    return false;
}

static lsv_status tokenize_tail(search *s, size_t overlap) {
    sequence *tail = &s->by_overlap[overlap];
    if (tail->tokenized)
        return LSV_OK;
    tail->tokenized = true;
    /* Room for the whole text, since a tokenizer may write nothing when short of it. */
    lsv_token tokens[4 * LONGEST_BREAKER];
    size_t n;
    lsv_error cause;
    const lsv_status status =
        lsv_vocab_tokenize(s->vocab, s->text + overlap, s->length - overlap, false, tokens,
                           sizeof tokens / sizeof *tokens, &n, &cause);
    if (status == LSV_ERROR_VOCAB) /* such a tail never occurs, so it has nothing to break */
        return LSV_OK;
    if (status != LSV_OK)
        return LSV_FAIL(s->error, status, "DRY breaker %s: %s",
                        lsv_show_text(s->text, s->length).text, cause.text);
    if (n > sizeof tokens / sizeof *tokens)
        return LSV_FAIL(s->error, LSV_ERROR_CALLBACK,
                        "DRY breaker %s: the tokenizer makes %zu tokens of it",
                        lsv_show_text(s->text, s->length).text, n);
    n = n < LONGEST_TAIL ? n : LONGEST_TAIL;
    memcpy(tail->tokens + 1, tokens, n * sizeof *tokens);
    tail->n = 1 + n;
    return LSV_OK;
}

static bool is_among(const sequence *wanted, const sequence *const *seen, size_t n_seen) {
    for (size_t i = 0; i < n_seen; i++)
        if (seen[i]->n == wanted->n &&
            memcmp(seen[i]->tokens, wanted->tokens, wanted->n * sizeof(lsv_token)) == 0)
            return true;
    return false;
}

static lsv_status visit_token(search *s, lsv_token token) {
    size_t length;
    const char *piece = lsv_vocab_piece(s->vocab, token, &length);
    if (contains(piece, length, s))
        return s->visit(s->user, &token, 1);

    const sequence *seen[LONGEST_BREAKER];
    size_t n_seen = 0;
    for (size_t overlap = 1; overlap < s->length && overlap <= length; overlap++) {
        const char *end = piece + length - overlap;
        if (*end != s->text[0] || memcmp(end, s->text, overlap) != 0)
            continue;
        LSV_TRY(tokenize_tail(s, overlap));
        sequence *found = &s->by_overlap[overlap];
        found->tokens[0] = token;
        if (found->n == 0 || is_among(found, seen, n_seen))
            continue;
        seen[n_seen++] = found;
        LSV_TRY(s->visit(s->user, found->tokens, found->n));
    }
    return LSV_OK;
}

/* The next place that has the breaker's first byte, and then its second or the NUL that ends a
 * piece. Every head has one, and memchr finds them at memory speed. */
static const char *next_start(const search *s, const char *from, const char *end) {
    const char *hit = memchr(from, s->text[0], (size_t)(end - from));
    while (hit && s->length > 1 && hit[1] != s->text[1] && hit[1] != '\0')
        hit = memchr(hit + 1, s->text[0], (size_t)(end - hit - 1));
    return hit;
}

lsv_status lsv_vocab_visit_breakers(const lsv_vocab *vocab, const char *text, size_t length,
                                    lsv_sequence_visitor visit, void *user, lsv_error *error) {
    if (!vocab || !visit || (!text && length > 0))
        return LSV_FAIL_NULL(error, "the vocabulary, the breaker or its visitor");
    if (length == 0)
        return LSV_OK;
    search s = {.vocab = vocab,
                .text = text,
                .length = length < LONGEST_BREAKER ? length : LONGEST_BREAKER,
                .visit = visit,
                .user = user,
                .error = error};

    const lsv_pieces *pieces = lsv_vocab_pieces(vocab);
    for (lsv_token token = 0; token < pieces->n; token++) {
        const char *hit =
            next_start(&s, lsv_piece_text(pieces, token), lsv_piece_text(pieces, pieces->n));
        if (!hit)
            break;
        token = lsv_piece_holding(pieces, token, (size_t)(hit - pieces->text));
        LSV_TRY(visit_token(&s, token));
    }
    return LSV_OK;
}

lsv_status lsv_vocab_breakers(const lsv_vocab *vocab, const char *text, size_t length,
                              lsv_sequence_visitor visit, void *user) {
    return lsv_vocab_visit_breakers(vocab, text, length, visit, user, NULL);
}

/* ---- Lists of breakers ---- */

enum {
    WORK_PER_BREAKER = 40000, /* each takes a pass over the vocabulary */
    BYTES_PER_TOKEN = 12,     /* in the growing list, and then in the stage */
    BYTES_PER_SEQUENCE = 44
};

typedef struct bounded_list {
    lsv_sequences *list;
    size_t most_bytes;
} bounded_list;

/* An lsv_sequence_visitor. */
static lsv_status append_within_limit(void *user, const lsv_token *tokens, size_t n) {
    const bounded_list *to = user;
    if (BYTES_PER_TOKEN * to->list->n_tokens + BYTES_PER_SEQUENCE * to->list->n > to->most_bytes)
        return LSV_FAIL(
            to->list->error, LSV_ERROR_LIMIT,
            "the ways to spell the strings take more than the %zu MB that are left (memory_limit)",
            to->most_bytes >> 20);
    return lsv_sequences_append(to->list, tokens, n, 0);
}

static int compare_breakers(const void *a, const void *b) {
    return strncmp(*(const char *const *)a, *(const char *const *)b, LONGEST_BREAKER);
}

/* It sorts them, as their order changes no result. */
static lsv_status append_distinct(const lsv_vocab *vocab, const char **breakers, size_t n,
                                  lsv_limits left, lsv_sequences *list) {
    qsort((void *)breakers, n, sizeof *breakers, compare_breakers);
    size_t n_distinct = 1;
    for (size_t i = 1; i < n; i++)
        if (strncmp(breakers[i], breakers[n_distinct - 1], LONGEST_BREAKER) != 0)
            breakers[n_distinct++] = breakers[i];
    if (n_distinct > left.work / WORK_PER_BREAKER)
        return LSV_FAIL(list->error, LSV_ERROR_LIMIT,
                        "there are %zu different strings; there is room for %zu (work_limit)",
                        n_distinct, left.work / WORK_PER_BREAKER);
    bounded_list to = {list, left.memory};
    for (size_t i = 0; i < n_distinct; i++)
        LSV_TRY(lsv_vocab_visit_breakers(vocab, breakers[i], strlen(breakers[i]),
                                         append_within_limit, &to, list->error));
    return LSV_OK;
}

lsv_status lsv_vocab_append_breakers(const lsv_vocab *vocab, const char *const *breakers, size_t n,
                                     lsv_limits left, lsv_sequences *list) {
    if (n == 0)
        return LSV_OK;
    const char **copy = (const char **)lsv_allocate(list->allocator, n, sizeof *copy);
    if (!copy)
        return LSV_FAIL_MEMORY(list->error);
    memcpy((void *)copy, (const void *)breakers, n * sizeof *copy);
    const lsv_status status = append_distinct(vocab, copy, n, left, list);
    lsv_release(list->allocator, (void *)copy);
    return status;
}
