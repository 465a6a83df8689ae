/* Takes from a mask the tokens that would repeat a distinct text, or lead only to repeats. Such a
 * token either goes on with a text that may repeat, or starts one after its first byte. All that
 * do either are tried as `accept` would try them. */
#include "grammar/parser/cache.h"

#include "base/mask.h"
#include "grammar/parser/distinct.h"

#include <string.h>

typedef struct checker {
    lsv_cache *cache;
    lsv_automaton *sequence;
    lsv_ref state;
    uint32_t used; /* of the sequence's store, before any trial */
} checker;

static lsv_status try_exactly(const checker *c, lsv_token token) {
    const lsv_program *program = c->sequence->program;
    lsv_ref next;
    if (token == c->cache->slices->no_token || !lsv_mask_has(c->cache->mask, token))
        return LSV_OK;
    const lsv_status status = lsv_automaton_read_token(
        c->sequence, c->state, token, lsv_program_bars(program, token) ? LSV_NO_TEXT : 0, &next);
    lsv_store_truncate(&c->sequence->store, c->used);
    if (status == LSV_OK && next == LSV_DEAD)
        lsv_mask_remove(c->cache->mask, token);
    return status;
}

/* Goes down the trie for as long as a text may repeat. If no parse has been refused by then, the
 * cache was right about the tokens below. */
static lsv_status check_continuations(const checker *c, const lsv_slice *slice, uint32_t node,
                                      uint32_t end) {
    while (node < end) {
        const lsv_trie_node *at = &slice->nodes[node];
        lsv_ref next = LSV_DEAD;
        c->sequence->list->n_refusals = 0;
        const lsv_status status = lsv_automaton_read_text(
            c->sequence, c->state, lsv_cache_text_through(c->cache, at), at->depth + 1U, &next);
        const bool goes_on = status == LSV_OK && next != LSV_DEAD &&
                             lsv_distinct_may_repeat(c->sequence, next, false);
        lsv_store_truncate(&c->sequence->store, c->used);
        LSV_TRY(status);
        const bool is_suspect = !goes_on && c->sequence->list->n_refusals > 0;
        for (; is_suspect && node < at->after; node++)
            LSV_TRY(try_exactly(c, slice->nodes[node].token));
        node = goes_on ? node + 1 : at->after;
    }
    return LSV_OK;
}

/* Whether the byte after `previous` may be the first of a distinct text, or end an empty one. */
static bool may_start_text(const lsv_cache *cache, lsv_ref ref, char previous) {
    const lsv_record *state = lsv_record_at(&cache->automaton.store, ref);
    const lsv_parse_item *items = lsv_record_items(state);
    for (uint32_t i = state->n_items; i-- > 0 && lsv_item_is_in_terminal(items[i]);) {
        const lsv_terminal *terminal = lsv_item_terminal(cache->automaton.program, items[i]);
        if (terminal->is_distinct && (terminal->encoding != LSV_ENCODING_JSON || previous == '"'))
            return true;
    }
    return false;
}

/* The cache's transitions rule out most openers at little cost. If it is full, they cannot. */
static bool opens_text(lsv_cache *cache, const char *text) {
    for (lsv_ref at = cache->path[0]; text[1]; text++) {
        if (lsv_cache_next(cache, at, (uint8_t)*text, &at) != LSV_OK)
            return true;
        if (at == LSV_DEAD)
            return false;
        if (may_start_text(cache, at, *text))
            return true;
    }
    return false;
}

static lsv_status check_all(const checker *c) {
    lsv_cache *cache = c->cache;
    const lsv_program *program = c->sequence->program;
    for (uint32_t i = 0; i < program->n_openers; i++) {
        const lsv_token token = program->openers[i];
        if (lsv_mask_has(cache->mask, token) &&
            opens_text(cache, lsv_vocab_piece(program->vocab, token, NULL)))
            LSV_TRY(try_exactly(c, token));
    }
    if (!lsv_distinct_may_repeat(c->sequence, c->state, true))
        return LSV_OK;
    const uint32_t *bytes = lsv_cache_next_bytes(cache, cache->path[0]);
    /* No token with a shape holds a quote. */
    const int n_slices =
        lsv_distinct_needs_quote(c->sequence, c->state) ? LSV_SHAPE_NONE + 1 : LSV_N_SLICES;
    for (int shape = 0; shape < n_slices; shape++) {
        const lsv_slice *slice = &cache->slices->by_shape[shape];
        for (uint32_t byte = 0; (byte = lsv_byte_set_seek(bytes, byte + 1, true)) < 256;)
            LSV_TRY(check_continuations(c, slice, slice->nodes_before[byte],
                                        slice->nodes_before[byte + 1]));
    }
    return LSV_OK;
}

lsv_status lsv_cache_bar_repeats(lsv_cache *cache, lsv_automaton *sequence, lsv_ref state,
                                 const uint32_t **mask) {
    if (*mask != cache->mask)
        *mask = memcpy(cache->mask, *mask, cache->slices->n_words * sizeof **mask);
    cache->masked = LSV_NO_REF;
    return check_all(&(checker){cache, sequence, state, sequence->store.used});
}
