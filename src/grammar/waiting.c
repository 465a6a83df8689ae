#include "grammar/waiting.h"

#include "base/memory.h"
#include "vocab/pieces.h"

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

/* ---- Searching one token ---- */

/* End-of-generation has no text, whatever its piece, and fires nothing. */
static bool is_searched(const lsv_waiting *waiting, lsv_token token) {
    return lsv_waiting_reads_text(waiting) && !lsv_vocab_is_eog(waiting->grammar->vocab, token);
}

/* Moves *state over the text that comes next. Of the words that end in it and the pattern that has
 * matched it from `from`, if one has, the first in the order given wins, at its first place. */
static size_t weigh_words(const lsv_waiting *waiting, lsv_text text, uint32_t *state, size_t from) {
    const lsv_triggers *triggers = &waiting->grammar->triggers;
    const lsv_phrases *words = triggers->words;
    uint32_t best = LSV_NO_PHRASE;
    size_t best_end = 0;
    for (size_t i = 0; words && i < text.length; i++) {
        *state = lsv_phrases_next(words, *state, text.bytes[i]);
        for (const lsv_phrase_state *s = &words->states[*state]; s->match != LSV_NO_PHRASE;
             s = &words->states[s->shorter]) {
            best_end = s->match < best ? i + 1 : best_end;
            best = s->match < best ? s->match : best;
        }
    }
    if (best == LSV_NO_PHRASE || (from != LSV_NO_MATCH && lsv_scanner_winner(waiting->scanner) <
                                                              triggers->n_patterns_before[best]))
        return from;
    return lsv_waiting_offset(waiting, waiting->n) + best_end - lsv_phrase_at(words, best).length;
}

size_t lsv_waiting_try(lsv_waiting *waiting, lsv_token token) {
    if (lsv_triggers_have_token(&waiting->grammar->triggers, token))
        return lsv_waiting_offset(waiting, waiting->n);
    if (!is_searched(waiting, token))
        return LSV_NO_MATCH;
    const lsv_text text = lsv_piece(lsv_vocab_pieces(waiting->grammar->vocab), token);
    uint32_t word_state = lsv_waiting_word_state(waiting);
    const size_t from = waiting->scanner
                            ? lsv_scanner_try(waiting->scanner, text.bytes, text.length)
                            : LSV_NO_MATCH;
    return weigh_words(waiting, text, &word_state, from);
}

static lsv_status search(lsv_waiting *waiting, lsv_text text, lsv_waited_token *next, size_t *from,
                         lsv_error *error) {
    if (text.length > LSV_MAX_SCANNED_TEXT - next->text_end)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "no trigger has fired in %zu bytes, the limit",
                        LSV_MAX_SCANNED_TEXT);
    if (waiting->scanner)
        LSV_TRY(lsv_scanner_append(waiting->scanner, text.bytes, text.length, from, error));
    *from = weigh_words(waiting, text, &next->word_state, *from);
    next->text_end += (uint32_t)text.length;
    return LSV_OK;
}

/* ---- Going on, going back and copying ---- */

lsv_status lsv_waiting_push(lsv_waiting *waiting, lsv_token token, size_t trim, size_t *from,
                            size_t *first, lsv_error *error) {
    const size_t index = waiting->n;
    LSV_TRY(lsv_waiting_reserve(waiting, index + 1, error));
    const lsv_text piece = lsv_piece(lsv_vocab_pieces(waiting->grammar->vocab), token);
    lsv_waited_token next = {token, (uint32_t)(trim < piece.length ? trim : piece.length),
                             (uint32_t)lsv_waiting_offset(waiting, index),
                             lsv_waiting_word_state(waiting)};

    const bool is_trigger = lsv_triggers_have_token(&waiting->grammar->triggers, token);
    *from = is_trigger ? next.text_end : LSV_NO_MATCH;
    if (!is_trigger && is_searched(waiting, token))
        LSV_TRY(search(waiting, lsv_text_after(piece, next.trim), &next, from, error));
    waiting->tokens[waiting->n++] = next;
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
