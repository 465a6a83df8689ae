#include "grammar/parser/cache.h"

#include "base/memory.h"

#include <string.h>

enum {
    FIRST_BYTES = 384 << 10,
    AMPLE_BYTES = 4 * FIRST_BYTES,
    MOST_BYTES = 1 << 30,
    MOST_OWN_BYTES = 2 << 20,
    MASKS_TO_FILL = 8,  /* a cache that fewer new masks fill is too small */
    DEEPEST_PATH = 1024 /* bytes of a token that are given room ahead of need */
};

/* Terminals need their tables, so where the vocabulary keeps none, each parser does. */
static size_t own_bytes(size_t budget) {
    return budget / 8 < MOST_OWN_BYTES ? budget / 8 : MOST_OWN_BYTES;
}

lsv_status lsv_cache_init(lsv_cache *cache, lsv_automaton *sequence, size_t budget) {
    const lsv_program *program = sequence->program;
    const lsv_allocator *allocator = sequence->store.allocator;
    const lsv_slices *slices = lsv_vocab_slices(program->vocab);
    *cache = (lsv_cache){
        .automaton = {.program = program,
                      .list = sequence->list,
                      .store = {.allocator = allocator,
                                .state_words = program->n_classes + LSV_BYTE_SET_WORDS},
                      .horizon = slices->longest},
        .slices = slices,
        .sequence = &sequence->store,
        .shared = program->shared,
        .budget = budget,
        .epoch = 1,
    };
    const size_t n_words = slices->n_words + 1 + LSV_MOST_LISTED + slices->longest + 1;
    const size_t known_bytes =
        program->n_terminals > 0 ? LSV_N_KNOWN_BYTES * sizeof(lsv_known_bytes) : 0;
    cache->mask = lsv_allocate(allocator, n_words * sizeof(uint32_t) + known_bytes, 1);
    if (!cache->mask)
        return LSV_ERROR_MEMORY;
    cache->found = (lsv_token *)(cache->mask + slices->n_words + 1);
    cache->path = cache->mask + slices->n_words + 1 + LSV_MOST_LISTED;
    if (known_bytes > 0)
        cache->automaton.known = memset(cache->mask + n_words, 0, known_bytes);
    if (program->shared->limit > 0 || program->n_terminals == 0)
        return LSV_OK;
    cache->shared = &cache->own;
    lsv_shared_reset(&cache->own, own_bytes(budget), allocator);
    cache->budget -= cache->own.limit;
    return lsv_shared_open(&cache->own, allocator) ? LSV_OK : LSV_ERROR_MEMORY;
}

void lsv_cache_release(lsv_cache *cache) {
    lsv_release(cache->automaton.store.allocator, cache->mask);
    lsv_shared_reset(&cache->own, 0, cache->automaton.store.allocator);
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
           smaller(program->width, lsv_most_items(program->limits)) * sizeof(lsv_parse_item);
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

/* When masks are shared, little is lost by emptying the cache now and then. That holds the more for
 * a grammar with terminals, whose masks need few states of their own. */
static bool is_too_small(const lsv_cache *cache) {
    const lsv_store *store = &cache->automaton.store;
    if (store->used <= store->bytes / 2 && !cache->overflowed)
        return false;
    return !cache->is_sharing || cache->n_new_masks < MASKS_TO_FILL ||
           (!cache->automaton.program->has_forms && store->bytes <= FIRST_BYTES);
}

lsv_status lsv_cache_keep_up(lsv_cache *cache, size_t height) {
    const lsv_store *store = &cache->automaton.store;
    const bool grows = is_too_small(cache);
    if (grows || cache->overflowed)
        cache->n_new_masks = 0;
    cache->overflowed = false;
    if (grows)
        return lsv_cache_reserve(
            cache, height, (cache->is_sharing ? 4 : 8) * smaller(store->bytes, MOST_BYTES / 8));
    /* A state tends to lead to others of its size: one, and its kernel, for each byte of
     * a token. */
    const size_t path = 2 * smaller(cache->slices->longest, DEEPEST_PATH) *
                        smaller(height, MOST_BYTES / DEEPEST_PATH);
    const size_t first = cache->automaton.program->has_forms ? FIRST_BYTES / 2 : FIRST_BYTES;
    const bool is_short = path > store->bytes && path > first;
    return lsv_cache_reserve(cache, height, is_short ? path + path / 2 : first);
}

lsv_status lsv_cache_reserve_ahead(lsv_cache *cache, size_t height) {
    return lsv_cache_reserve(cache, height, AMPLE_BYTES);
}

/* Replaces the store with an empty one. A failure changes nothing. */
static lsv_status start_again(lsv_cache *cache, size_t height, size_t wanted) {
    lsv_store *store = &cache->automaton.store;
    lsv_cache fresh = *cache;
    fresh.automaton.store =
        (lsv_store){.allocator = store->allocator, .state_words = store->state_words};
    LSV_TRY(lsv_cache_reserve(&fresh, height, wanted));
    lsv_store_release(store);
    *cache = fresh;
    lsv_cache_empty(cache);
    return LSV_OK;
}

void lsv_cache_shrink(lsv_cache *cache, size_t height) {
    if (cache->automaton.store.bytes > AMPLE_BYTES)
        (void)start_again(cache, height, AMPLE_BYTES);
}

lsv_status lsv_cache_set_budget(lsv_cache *cache, size_t height, size_t budget) {
    lsv_store *store = &cache->automaton.store;
    const bool keeps_own = cache->own.limit <= own_bytes(budget);
    budget -= keeps_own ? cache->own.limit : 0;
    lsv_cache changed = *cache;
    changed.budget = budget;
    if (store->bytes > budget)
        LSV_TRY(start_again(&changed, height, budget));
    *cache = changed;
    if (!keeps_own)
        lsv_shared_reset(&cache->own, 0, store->allocator);
    return LSV_OK;
}

void lsv_cache_empty(lsv_cache *cache) {
    lsv_store_clear(&cache->automaton.store);
    cache->epoch++;
    cache->n_proofs = 0;
    cache->n_bit_sets = 0;
    cache->masked = LSV_NO_REF;
}

static bool is_copied(const lsv_store *store, lsv_ref ref, uint64_t epoch) {
    return ref == LSV_NO_REF || lsv_record_at(store, ref)->import.epoch == epoch;
}

static lsv_ref begin_copy(lsv_store *store, lsv_ref ref, lsv_ref parent) {
    lsv_record *record = lsv_record_at(store, ref);
    record->import.parent = parent;
    record->import.n_done = 0;
    return ref;
}

/* Frames form no cycle, so each can hold its own step of the search, and a stack of any depth needs
 * no memory here. */
lsv_status lsv_cache_copy_stack(lsv_cache *cache, lsv_store *store, lsv_ref top, uint64_t epoch,
                                lsv_status (*copy)(lsv_cache *, lsv_ref, uint32_t *)) {
    if (is_copied(store, top, epoch))
        return LSV_OK;
    for (lsv_ref ref = begin_copy(store, top, LSV_NO_REF); ref != LSV_NO_REF;) {
        lsv_record *record = lsv_record_at(store, ref);
        if (record->import.n_done < record->n_items) {
            const lsv_ref frame = lsv_record_items(record)[record->import.n_done++].frame;
            if (!is_copied(store, frame, epoch))
                ref = begin_copy(store, frame, ref);
            continue;
        }
        uint32_t copied;
        LSV_TRY(copy(cache, ref, &copied));
        record->import.ref = copied;
        record->import.epoch = epoch;
        ref = record->import.parent;
    }
    return LSV_OK;
}

static lsv_status import_record(lsv_cache *cache, lsv_ref ref, lsv_ref *out) {
    return lsv_automaton_import(&cache->automaton, cache->sequence, ref, 0, out);
}

static lsv_status import_root(lsv_cache *cache, lsv_root root, lsv_ref *out) {
    lsv_automaton *automaton = &cache->automaton;
    lsv_store *sequence = cache->sequence;
    LSV_TRY(lsv_cache_copy_stack(cache, sequence, root.state, cache->epoch, import_record));
    if (root.kind == LSV_ROOT_REST) {
        *out = lsv_record_at(sequence, root.state)->import.ref;
        return root.which ? lsv_automaton_import(automaton, sequence, root.state, root.which, out)
                          : LSV_OK;
    }
    lsv_parse_item item = lsv_cache_item(cache, root.state, root.which);
    item.frame = lsv_record_at(sequence, item.frame)->import.ref;
    return root.kind == LSV_ROOT_ALONE ? lsv_automaton_isolate(automaton, item, out)
                                       : lsv_automaton_leave(automaton, item, out);
}

lsv_status lsv_cache_start(lsv_cache *cache, lsv_root root) {
    const lsv_status status = import_root(cache, root, &cache->path[0]);
    return status == LSV_ERROR_BUFFER ? lsv_cache_restart(cache, root, 0, NULL, 0) : status;
}

lsv_status lsv_cache_restart(lsv_cache *cache, lsv_root root, size_t depth, const char *bytes,
                             size_t n) {
    lsv_store *store = &cache->automaton.store;
    lsv_cache_empty(cache);
    cache->overflowed = true;

    /* If even one path does not fit, growing is the only way to a result that does not depend on
     * the size of the cache. */
    store->max_bytes = MOST_BYTES;
    lsv_status status = import_root(cache, root, &cache->path[depth]);
    for (size_t i = depth; i < n && status == LSV_OK; i++)
        status = lsv_cache_next(cache, cache->path[i], (uint8_t)bytes[i], &cache->path[i + 1]);
    store->max_bytes = 0;
    return status;
}

lsv_status lsv_cache_learn(lsv_cache *cache, lsv_ref from, uint8_t byte, lsv_ref *to) {
    const lsv_program *program = cache->automaton.program;
    uint8_t last;
    LSV_TRY(lsv_automaton_read_byte(&cache->automaton, from, byte, to, &last));
    uint32_t *words = lsv_record_at(&cache->automaton.store, from)->words;
    for (uint32_t i = program->class_of[byte]; i <= program->class_of[last]; i++)
        words[i] = *to;
    return LSV_OK;
}
