#include "grammar/waiting.h"

#include "base/memory.h"

#include <string.h>

bool lsv_waiting_init(lsv_waiting *waiting, const lsv_grammar *grammar,
                      const lsv_allocator *allocator) {
    *waiting = (lsv_waiting){.grammar = grammar, .allocator = allocator};
    if (grammar->triggers.patterns.n_entries == 0)
        return true;
    waiting->scanner = lsv_scanner_new(&grammar->triggers.patterns, allocator);
    return waiting->scanner != NULL;
}

void lsv_waiting_release(lsv_waiting *waiting) {
    lsv_scanner_free(waiting->scanner);
    lsv_release(waiting->allocator, waiting->tokens);
}

lsv_status lsv_waiting_reserve(lsv_waiting *waiting, size_t n, lsv_error *error) {
    if (!LSV_GROW(waiting->allocator, waiting->tokens, waiting->capacity, waiting->n, n))
        return LSV_FAIL_MEMORY(error);
    return LSV_OK;
}

size_t lsv_waiting_find(const lsv_waiting *waiting, size_t offset) {
    size_t low = 0;
    for (size_t high = waiting->n; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (waiting->tokens[middle].text_end > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

bool lsv_waiting_is_replayed(const lsv_waiting *waiting, lsv_token token) {
    size_t length = 0;
    lsv_vocab_piece(waiting->grammar->vocab, token, &length);
    return length > 0 && !lsv_vocab_is_eog(waiting->grammar->vocab, token);
}

/* End-of-generation has no text, whatever its piece, and fires nothing. */
static bool is_searched(const lsv_waiting *waiting, lsv_token token) {
    return waiting->scanner && !lsv_vocab_is_eog(waiting->grammar->vocab, token);
}

size_t lsv_waiting_try(lsv_waiting *waiting, lsv_token token) {
    if (lsv_triggers_have_token(&waiting->grammar->triggers, token))
        return lsv_waiting_offset(waiting, waiting->n);
    size_t length = 0;
    const char *text = lsv_vocab_piece(waiting->grammar->vocab, token, &length);
    return is_searched(waiting, token) ? lsv_scanner_try(waiting->scanner, text, length)
                                       : LSV_NO_MATCH;
}

lsv_status lsv_waiting_push(lsv_waiting *waiting, lsv_token token, size_t trim, size_t *from,
                            size_t *first, lsv_error *error) {
    const size_t index = waiting->n;
    LSV_TRY(lsv_waiting_reserve(waiting, index + 1, error));
    size_t length = 0;
    const char *text = lsv_vocab_piece(waiting->grammar->vocab, token, &length);
    trim = trim < length ? trim : length;

    const bool is_trigger = lsv_triggers_have_token(&waiting->grammar->triggers, token);
    size_t text_end = lsv_waiting_offset(waiting, index);
    *from = is_trigger ? text_end : LSV_NO_MATCH;
    if (!is_trigger && is_searched(waiting, token)) {
        LSV_TRY(lsv_scanner_append(waiting->scanner, text + trim, length - trim, from, error));
        text_end += length - trim;
    }
    waiting->tokens[waiting->n++] = (lsv_waited_token){token, (uint32_t)trim, (uint32_t)text_end};
    *first = is_trigger || *from == LSV_NO_MATCH ? index : lsv_waiting_find(waiting, *from);
    return LSV_OK;
}

void lsv_waiting_truncate(lsv_waiting *waiting, size_t n) {
    if (waiting->scanner)
        lsv_scanner_truncate(waiting->scanner, lsv_waiting_offset(waiting, n));
    waiting->n = n;
}

bool lsv_waiting_prepare_copy(lsv_waiting *to, const lsv_waiting *from) {
    return lsv_waiting_reserve(to, from->n, NULL) == LSV_OK &&
           (!to->scanner || lsv_scanner_prepare_copy(to->scanner, from->scanner));
}

void lsv_waiting_finish_copy(lsv_waiting *to, const lsv_waiting *from) {
    if (to->scanner)
        lsv_scanner_finish_copy(to->scanner, from->scanner);
    if (from->n > 0)
        memcpy(to->tokens, from->tokens, from->n * sizeof *to->tokens);
    to->n = from->n;
}
