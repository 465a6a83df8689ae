/* The mask of a state: from the parser's own cache, from the vocabulary's, or else by a walk. */
#include "grammar/parser/sharing.h"

#include "base/mask.h"
#include "grammar/parser/walk.h"
#include "vocab/vocab.h"

#include <string.h>

enum {
    MOST_BIT_SETS = 24 /* that a parser keeps for itself, when the vocabulary has them too */
};

static void remove_barred(lsv_cache *cache) {
    const lsv_program *program = cache->automaton.program;
    for (uint32_t i = 0; i < program->n_barred_words; i++)
        cache->mask[program->first_barred_word + i] &= ~program->barred[i];
}

static void add_token_range(lsv_cache *cache, const lsv_byte_edge *range) {
    const uint32_t *whole = cache->slices->whole;
    for (uint32_t word = range->low / 32; word <= range->high / 32; word++) {
        uint32_t bits = whole[word];
        if (word == range->low / 32)
            bits &= UINT32_MAX << range->low % 32;
        if (word == range->high / 32)
            bits &= UINT32_MAX >> (31 - range->high % 32);
        cache->mask[word] |= bits;
    }
    cache->n_found += LSV_MOST_LISTED;
    cache->automaton.list->work += 1 + (range->high - range->low) / 256;
}

static lsv_status add_token_terminals(lsv_cache *cache, const lsv_record *state) {
    const lsv_program *program = cache->automaton.program;
    const lsv_parse_item *items = lsv_record_items(state);
    for (uint32_t i = 0; i < state->n_items && !lsv_item_is_in_terminal(items[i]); i++) {
        const lsv_op *op = &program->ops[items[i].op];
        for (uint32_t j = 0; op->kind == LSV_OP_TOKEN && j < op->n_edges; j++)
            add_token_range(cache, &program->edges[op->first_edge + j]);
        if (cache->automaton.list->work > cache->automaton.list->most_work)
            return LSV_ERROR_LIMIT;
    }
    return LSV_OK;
}

/* End-of-generation tokens depend on the parse alone, whatever their text. */
static void settle_eog(lsv_cache *cache, const lsv_record *state) {
    size_t n;
    const lsv_token *eog = lsv_vocab_eog(cache->automaton.program->vocab, &n);
    for (size_t i = 0; i < n; i++) {
        if (lsv_state_is_complete(state))
            lsv_mask_add(cache->mask, eog[i]);
        else
            lsv_mask_remove(cache->mask, eog[i]);
    }
}

/* A mask that is a large part of the whole cache is not worth emptying it for. */
static lsv_status remember(lsv_cache *cache, lsv_root root) {
    lsv_store *store = &cache->automaton.store;
    const bool listed = cache->n_found < LSV_MOST_LISTED;
    const size_t n_words = listed ? cache->n_found : cache->slices->n_words;
    lsv_ref ref;
    if (lsv_store_add(store, (lsv_record_key){.kind = LSV_RECORD_DATA}, n_words, &ref) != LSV_OK) {
        cache->overflowed = true;
        const bool worthwhile = n_words * sizeof(uint32_t) < store->bytes / 4;
        return worthwhile ? lsv_cache_restart(cache, root, 0, NULL, 0) : LSV_OK;
    }
    lsv_record *record = lsv_record_at(store, ref);
    record->n_listed = listed ? (uint32_t)cache->n_found : LSV_UNBOUNDED;
    memcpy(record->words, listed ? (const void *)cache->found : cache->mask,
           n_words * sizeof(uint32_t));
    lsv_record_at(store, cache->path[0])->cached.mask = ref;
    cache->n_bit_sets += !listed;
    return LSV_OK;
}

static lsv_status find_by_sharing(lsv_cache *cache, lsv_ref state) {
    lsv_shared *shared = cache->shared;
    const lsv_entry entry = lsv_share_state(cache, cache->path[0]);
    const lsv_entry mask = entry ? lsv_shared_link(shared, entry) : 0;
    if (mask) {
        lsv_walk_clear(cache);
        lsv_add_shared_mask(cache, mask);
        return LSV_OK;
    }
    LSV_TRY(cache->automaton.program->n_terminals > 0 ? lsv_mask_by_terminals(cache, state)
                                                      : lsv_mask_by_spaces(cache, state));
    if (entry)
        lsv_shared_set_link(shared, entry, lsv_share_mask(cache));
    return LSV_OK;
}

/* Finds the tokens that may follow as text. */
static lsv_status find_text(lsv_cache *cache, lsv_root root) {
    lsv_shared *shared = cache->shared;
    cache->is_sharing = lsv_shared_enter(shared);
    if (!cache->is_sharing) {
        lsv_walk_clear(cache);
        return lsv_walk_tokens(cache, root, LSV_WALK_ALL, NULL);
    }
    const lsv_status status = find_by_sharing(cache, root.state);
    lsv_shared_leave(shared);
    return status;
}

/* A shared mask is worth a copy only if its state comes back, which in a schema most never do. */
static bool is_worth_keeping(lsv_cache *cache) {
    lsv_record *state = lsv_record_at(&cache->automaton.store, cache->path[0]);
    const bool has_forms = cache->automaton.program->has_forms;
    const bool may_come_back = state->cached.was_masked || !has_forms;
    state->cached.was_masked = true;
    return !cache->is_sharing ||
           (may_come_back && (cache->n_found < LSV_MOST_LISTED ||
                              cache->n_bit_sets < (has_forms ? MOST_BIT_SETS / 8 : MOST_BIT_SETS)));
}

static lsv_status compute(lsv_cache *cache, lsv_root root) {
    const lsv_record *record = lsv_record_at(cache->sequence, root.state);
    cache->n_new_masks++;
    LSV_TRY(find_text(cache, root));
    remove_barred(cache);
    LSV_TRY(add_token_terminals(cache, record));
    settle_eog(cache, record);

    LSV_TRY(lsv_cache_start(cache, root));
    return is_worth_keeping(cache) ? remember(cache, root) : LSV_OK;
}

static void recall(lsv_cache *cache, const lsv_record *state, const lsv_record *kept) {
    lsv_walk_clear(cache);
    for (uint32_t i = 0; i < kept->n_listed; i++)
        lsv_mask_add(cache->mask, (lsv_token)kept->words[i]);
    remove_barred(cache);
    settle_eog(cache, state);
}

lsv_status lsv_cache_mask(lsv_cache *cache, lsv_ref state, const uint32_t **mask) {
    const lsv_store *store = &cache->automaton.store;
    const lsv_root root = {state, LSV_ROOT_REST, 0};
    if (cache->n_proofs > UINT32_MAX / 2) /* so that no proof's number comes round again */
        lsv_cache_empty(cache);
    LSV_TRY(lsv_cache_start(cache, root));
    *mask = cache->mask;
    if (cache->path[0] == cache->masked)
        return LSV_OK;

    const lsv_record *imported = lsv_record_at(store, cache->path[0]);
    const lsv_record *kept =
        imported->cached.mask != LSV_NO_REF ? lsv_record_at(store, imported->cached.mask) : NULL;
    if (kept && kept->n_listed == LSV_UNBOUNDED) {
        *mask = kept->words;
        return LSV_OK;
    }
    if (kept)
        recall(cache, imported, kept);
    else
        LSV_TRY(compute(cache, root));
    cache->masked = cache->path[0];
    return LSV_OK;
}
