/* The mask of a state: slices by proof where one is found, and by a walk of the trie where not. */
#include "grammar/parser/cache.h"

#include "base/mask.h"
#include "vocab/vocab.h"

#include <string.h>

/* A mask of so few tokens is kept as a list. */
enum {
    MOST_LISTED = 512
};

typedef struct masker {
    lsv_cache *cache;
    lsv_ref state;  /* the sequence's */
    size_t n_found; /* MOST_LISTED or more when `found` is not the whole list */
    lsv_token *found;
} masker;

/* Any token below a node spells the way to it. */
static const char *text_through(const lsv_cache *cache, const lsv_trie_node *node) {
    while (node->token == cache->slices->no_token)
        node++;
    return lsv_vocab_piece(cache->automaton.program->vocab, node->token, NULL);
}

static lsv_status step_into(masker *m, const lsv_trie_node *node) {
    lsv_cache *cache = m->cache;
    lsv_ref *from = &cache->path[node->depth];
    const lsv_status status = lsv_cache_next(cache, *from, node->byte, from + 1);
    if (status != LSV_ERROR_BUFFER)
        return status;
    return lsv_cache_restart(cache, m->state, text_through(cache, node), node->depth + 1U);
}

/* Walks from `node` until the trie ends or a transition is not yet known. */
static const lsv_trie_node *walk_known(masker *m, const lsv_slice *slice,
                                       const lsv_trie_node *node) {
    const lsv_store store = m->cache->automaton.store;
    const uint8_t *class_of = m->cache->automaton.program->class_of;
    const lsv_token no_token = m->cache->slices->no_token;
    const lsv_trie_node *nodes = slice->nodes;
    const lsv_trie_node *end = nodes + slice->n_nodes;
    lsv_ref *path = m->cache->path;
    uint32_t *mask = m->cache->mask;
    lsv_token *found = m->found;
    size_t n_found = m->n_found;
    while (node < end) {
        const lsv_trie_node at = *node;
        const lsv_ref to = lsv_record_at(&store, path[at.depth])->words[class_of[at.byte]];
        if (to == LSV_DEAD) {
            node = nodes + at.after;
            continue;
        }
        if (to == LSV_NO_REF)
            break;
        path[at.depth + 1] = to;
        lsv_mask_add(mask, at.token);
        found[n_found % MOST_LISTED] = at.token;
        n_found += at.token != no_token;
        node++;
    }
    m->n_found = n_found;
    return node;
}

static lsv_status walk(masker *m, const lsv_slice *slice) {
    const lsv_trie_node *node = slice->nodes;
    while ((node = walk_known(m, slice, node)) < slice->nodes + slice->n_nodes)
        LSV_TRY(step_into(m, node));
    return LSV_OK;
}

/* Adds the tokens that are in both `a` and `b`. */
static void add_common(uint32_t *restrict mask, const uint32_t *a, const uint32_t *b, size_t n) {
    for (size_t i = 0; i < n; i++)
        mask[i] |= a[i] & b[i];
}

static lsv_status add_slice(masker *m, lsv_shape shape) {
    const lsv_slices *slices = m->cache->slices;
    const lsv_slice *slice = &slices->by_shape[shape];
    if (slice->n_nodes == 0)
        return LSV_OK;
    const int n_characters =
        shape == LSV_SHAPE_NONE ? LSV_UNPROVEN : lsv_cache_prove(m->cache, shape, slice->longest);
    if (n_characters == LSV_UNPROVEN)
        return walk(m, slice);
    if (n_characters > 0) {
        const uint32_t *fitting =
            n_characters < (int)slice->longest ? slices->up_to[n_characters] : slice->mask;
        add_common(m->cache->mask, slice->mask, fitting, slices->n_words);
        m->n_found += MOST_LISTED;
    }
    return LSV_OK;
}

static void remove_barred(lsv_cache *cache) {
    const lsv_program *program = cache->automaton.program;
    for (uint32_t i = 0; i < program->n_barred_words; i++)
        cache->mask[program->first_barred_word + i] &= ~program->barred[i];
}

static void add_token_range(masker *m, const lsv_byte_edge *range) {
    const uint32_t *whole = m->cache->slices->whole;
    for (uint32_t word = range->low / 32; word <= range->high / 32; word++) {
        uint32_t bits = whole[word];
        if (word == range->low / 32)
            bits &= UINT32_MAX << range->low % 32;
        if (word == range->high / 32)
            bits &= UINT32_MAX >> (31 - range->high % 32);
        m->cache->mask[word] |= bits;
    }
    m->n_found += MOST_LISTED;
    m->cache->automaton.list->work += 1 + (range->high - range->low) / 256;
}

static lsv_status add_token_terminals(masker *m, const lsv_record *state) {
    const lsv_program *program = m->cache->automaton.program;
    const lsv_parse_item *items = lsv_record_items(state);
    for (uint32_t i = 0; i < state->n_items && !lsv_item_is_in_terminal(items[i]); i++) {
        const lsv_op *op = &program->ops[items[i].op];
        for (uint32_t j = 0; op->kind == LSV_OP_TOKEN && j < op->n_edges; j++)
            add_token_range(m, &program->edges[op->first_edge + j]);
        if (m->cache->automaton.list->work > LSV_MAX_WORK)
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
static lsv_status remember(const masker *m) {
    lsv_cache *cache = m->cache;
    lsv_store *store = &cache->automaton.store;
    const bool listed = m->n_found < MOST_LISTED;
    const size_t n_words = listed ? m->n_found : cache->slices->n_words;
    lsv_ref ref;
    if (lsv_store_add(store, (lsv_record_key){.kind = LSV_RECORD_DATA}, n_words, &ref) != LSV_OK) {
        cache->overflowed = true;
        const bool worthwhile = n_words * sizeof(uint32_t) < store->bytes / 4;
        return worthwhile ? lsv_cache_restart(cache, m->state, NULL, 0) : LSV_OK;
    }
    lsv_record *record = lsv_record_at(store, ref);
    record->n_listed = listed ? (uint32_t)m->n_found : LSV_UNBOUNDED;
    memcpy(record->words, listed ? (const void *)m->found : cache->mask,
           n_words * sizeof(uint32_t));
    lsv_record_at(store, cache->path[0])->cached.mask = ref;
    return LSV_OK;
}

static void clear_mask(lsv_cache *cache) {
    memset(cache->mask, 0, (cache->slices->n_words + 1) * sizeof *cache->mask);
}

static lsv_status compute(lsv_cache *cache, lsv_ref state) {
    lsv_token found[MOST_LISTED];
    masker m = {cache, state, 0, found};
    const lsv_record *record = lsv_record_at(cache->sequence, state);
    clear_mask(cache);
    for (int shape = 0; shape < LSV_N_SLICES; shape++)
        LSV_TRY(add_slice(&m, (lsv_shape)shape));
    remove_barred(cache);
    LSV_TRY(add_token_terminals(&m, record));
    settle_eog(cache, record);
    return remember(&m);
}

static const uint32_t *recall(lsv_cache *cache, const lsv_record *state, const lsv_record *kept) {
    if (kept->n_listed == LSV_UNBOUNDED)
        return kept->words;
    clear_mask(cache);
    for (uint32_t i = 0; i < kept->n_listed; i++)
        lsv_mask_add(cache->mask, (lsv_token)kept->words[i]);
    remove_barred(cache);
    settle_eog(cache, state);
    return cache->mask;
}

lsv_status lsv_cache_mask(lsv_cache *cache, lsv_ref state, const uint32_t **mask) {
    const lsv_store *store = &cache->automaton.store;
    lsv_status status = lsv_cache_import(cache, state, &cache->path[0]);
    if (status == LSV_ERROR_BUFFER)
        status = lsv_cache_restart(cache, state, NULL, 0);
    LSV_TRY(status);

    const lsv_record *imported = lsv_record_at(store, cache->path[0]);
    if (imported->cached.mask != LSV_NO_REF) {
        *mask = recall(cache, imported, lsv_record_at(store, imported->cached.mask));
        return LSV_OK;
    }
    LSV_TRY(compute(cache, state));
    *mask = cache->mask;
    return LSV_OK;
}
