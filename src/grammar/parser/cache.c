#include "grammar/parser/cache.h"

#include "base/memory.h"

enum {
    FIRST_BYTES = 384 << 10,
    MOST_BYTES = 1 << 30,
    DEEPEST_PATH = 1024 /* bytes of a token that are given room ahead of need */
};

lsv_status lsv_cache_init(lsv_cache *cache, lsv_automaton *sequence, size_t budget) {
    const lsv_program *program = sequence->program;
    const lsv_allocator *allocator = sequence->store.allocator;
    const lsv_slices *slices = lsv_vocab_slices(program->vocab);
    *cache = (lsv_cache){
        .automaton = {.program = program,
                      .list = sequence->list,
                      .store = {.allocator = allocator, .state_words = program->n_classes},
                      .horizon = slices->longest},
        .slices = slices,
        .sequence = &sequence->store,
        .budget = budget,
        .epoch = 1,
    };
    cache->mask =
        lsv_allocate(allocator, slices->n_words + 1 + slices->longest + 1, sizeof(uint32_t));
    if (!cache->mask)
        return LSV_ERROR_MEMORY;
    cache->path = cache->mask + slices->n_words + 1;
    return LSV_OK;
}

void lsv_cache_release(lsv_cache *cache) {
    lsv_release(cache->automaton.store.allocator, cache->mask);
    lsv_store_release(&cache->automaton.store);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Room for the state with its stack, for a small state after each byte of a token, and for one that
 * holds the whole grammar. */
static size_t least_bytes(const lsv_cache *cache, size_t height) {
    const lsv_program *program = cache->automaton.program;
    const size_t per_byte = 512 + program->n_classes * sizeof(lsv_ref);
    return 4096 + 2 * height + smaller(cache->slices->longest, DEEPEST_PATH) * per_byte +
           smaller(program->n_ops, LSV_MAX_ITEMS) * sizeof(lsv_parse_item);
}

static size_t bytes_for(const lsv_cache *cache, size_t height, size_t wanted) {
    const size_t allowed = smaller(wanted, smaller(cache->budget, MOST_BYTES));
    const size_t least = least_bytes(cache, height);
    /* With a margin, so that a stack that deepens with each token does not move it each time. */
    if (least > allowed && least > cache->automaton.store.bytes)
        return least + least / 4;
    return allowed;
}

lsv_status lsv_cache_reserve(lsv_cache *cache, size_t height, size_t wanted) {
    lsv_store *store = &cache->automaton.store;
    const size_t bytes = bytes_for(cache, height, wanted);
    return bytes > store->bytes ? lsv_store_resize(store, bytes) : LSV_OK;
}

lsv_status lsv_cache_keep_up(lsv_cache *cache, size_t height) {
    const lsv_store *store = &cache->automaton.store;
    const bool filling = store->used > store->bytes / 2 || cache->overflowed;
    cache->overflowed = false;
    if (filling)
        return lsv_cache_reserve(cache, height, 8 * smaller(store->bytes, MOST_BYTES / 8));
    /* A state tends to lead to others of its size: one, and its kernel, for each byte of a token.
     */
    const size_t path = 2 * smaller(cache->slices->longest, DEEPEST_PATH) *
                        smaller(height, MOST_BYTES / DEEPEST_PATH);
    const bool is_short = path > store->bytes && path > FIRST_BYTES;
    return lsv_cache_reserve(cache, height, is_short ? path + path / 2 : FIRST_BYTES);
}

lsv_status lsv_cache_set_budget(lsv_cache *cache, size_t height, size_t budget) {
    lsv_store *store = &cache->automaton.store;
    lsv_cache changed = *cache;
    changed.budget = budget;
    if (store->bytes > budget) {
        changed.automaton.store =
            (lsv_store){.allocator = store->allocator, .state_words = store->state_words};
        changed.epoch++;
        LSV_TRY(lsv_cache_reserve(&changed, height, budget));
        lsv_store_release(store);
    }
    *cache = changed;
    return LSV_OK;
}

static bool is_imported(const lsv_cache *cache, lsv_ref ref) {
    return ref == LSV_NO_REF || lsv_record_at(cache->sequence, ref)->import.epoch == cache->epoch;
}

static lsv_ref begin_import(lsv_cache *cache, lsv_ref ref, lsv_ref parent) {
    lsv_record *record = lsv_record_at(cache->sequence, ref);
    record->import.parent = parent;
    record->import.n_done = 0;
    return ref;
}

/* Frames come before whatever names them. They form no cycle, so each can hold its own step of the
 * search, and a stack of any depth needs no memory here. */
lsv_status lsv_cache_import(lsv_cache *cache, lsv_ref state, lsv_ref *out) {
    for (lsv_ref ref = begin_import(cache, state, LSV_NO_REF); !is_imported(cache, ref);) {
        lsv_record *record = lsv_record_at(cache->sequence, ref);
        if (record->import.n_done < record->n_items) {
            const lsv_ref frame = lsv_record_items(record)[record->import.n_done++].frame;
            if (!is_imported(cache, frame))
                ref = begin_import(cache, frame, ref);
            continue;
        }
        LSV_TRY(lsv_automaton_import(&cache->automaton, cache->sequence, ref, &record->import.ref));
        record->import.epoch = cache->epoch;
        ref = record->import.parent;
    }
    *out = lsv_record_at(cache->sequence, state)->import.ref;
    return LSV_OK;
}

lsv_status lsv_cache_restart(lsv_cache *cache, lsv_ref state, const char *bytes, size_t n) {
    lsv_store *store = &cache->automaton.store;
    lsv_store_clear(store);
    cache->epoch++;
    cache->overflowed = true;

    /* If even one path does not fit, growing is the only way to a result that does not depend on
     * the size of the cache. */
    store->max_bytes = MOST_BYTES;
    lsv_status status = lsv_cache_import(cache, state, &cache->path[0]);
    for (size_t i = 0; i < n && status == LSV_OK; i++)
        status = lsv_cache_next(cache, cache->path[i], (uint8_t)bytes[i], &cache->path[i + 1]);
    store->max_bytes = 0;
    return status;
}
