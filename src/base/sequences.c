#include "base/sequences.h"

#include "base/memory.h"

#include <string.h>

lsv_status lsv_sequences_reserve(lsv_sequences *list, size_t n) {
    if (n > LSV_MAX_HISTORY - list->n_tokens)
        return LSV_FAIL(list->error, LSV_ERROR_LIMIT, "a list has more than %d tokens",
                        LSV_MAX_HISTORY);
    const lsv_allocator *allocator = list->allocator;
    const size_t n_tokens = list->n_tokens + n;
    if (!LSV_GROW(allocator, list->tokens, list->token_capacity, list->n_tokens, n_tokens) ||
        !LSV_GROW(allocator, list->lengths, list->length_capacity, list->n, list->n + 1) ||
        !LSV_GROW(allocator, list->values, list->value_capacity, list->n, list->n + 1))
        return LSV_FAIL_MEMORY(list->error);
    return LSV_OK;
}

void lsv_sequences_push(lsv_sequences *list, size_t n, float value) {
    list->lengths[list->n] = n;
    list->values[list->n++] = value;
    list->n_tokens += n;
}

lsv_status lsv_sequences_append(lsv_sequences *list, const lsv_token *tokens, size_t n,
                                float value) {
    if (n == 0)
        return LSV_OK;
    LSV_TRY(lsv_sequences_reserve(list, n));
    memcpy(list->tokens + list->n_tokens, tokens, n * sizeof *tokens);
    lsv_sequences_push(list, n, value);
    return LSV_OK;
}

void lsv_sequences_release(lsv_sequences *list) {
    lsv_release(list->allocator, list->tokens);
    lsv_release(list->allocator, list->lengths);
    lsv_release(list->allocator, list->values);
}
