#include "stages/stage_list.h"

#include "base/memory.h"

/* The bytes that each part of a stage's storage takes, in the order that they lie there. */
typedef struct storage_sizes {
    size_t lengths;
    size_t tokens;
    size_t values;
    size_t sets;
    size_t trie;
} storage_sizes;

static storage_sizes sizes_of(const lsv_stage *stage, int32_t n_vocab) {
    const lsv_list *list = &stage->list;
    return (storage_sizes){stage->longest > 1 ? list->count * sizeof *list->lengths : 0,
                           stage->n_tokens * sizeof *list->tokens,
                           stage->kind->has_values ? list->count * sizeof *list->values : 0,
                           lsv_stage_set_words(stage, n_vocab) * sizeof *stage->singles,
                           stage->trie.size * sizeof *stage->trie.edges};
}

static const void *place(char **next, const void *from, size_t size) {
    if (size == 0)
        return NULL;
    *next += size;
    return memcpy(*next - size, from, size);
}

static void place_trie(char **next, lsv_stage *stage, size_t bytes) {
    const lsv_trie_edge *original = stage->trie.edges;
    stage->trie.edges = (void *)*next;
    *next += bytes;
    if (original) {
        memcpy(stage->trie.edges, original, bytes);
        return;
    }
    stage->trie.salt = (uintptr_t)stage->trie.edges;
    lsv_sequence_trie_fill(stage->trie, stage->list.tokens, stage->list.lengths, stage->list.count);
}

/* Points a checked stage at storage of its own. Lengths that are all 1 are dropped, so that equal
 * lists look equal. */
static lsv_status take_storage(lsv_stage *stage, lsv_workspace *work) {
    lsv_list *list = &stage->list;
    if (stage->kind->has_trie && stage->longest > 1 && stage->trie.size == 0)
        stage->trie.size = lsv_sequence_trie_size(list->tokens, list->lengths, list->count);
    const storage_sizes sizes = sizes_of(stage, work->n_vocab);
    if (list->count == 0) {
        *list = (lsv_list){0};
        return LSV_OK;
    }
    char *next = stage->storage = lsv_allocate(
        &work->allocator, sizes.lengths + sizes.tokens + sizes.values + sizes.sets + sizes.trie, 1);
    if (!next)
        return LSV_FAIL_MEMORY(&work->error);
    list->lengths = place(&next, list->lengths, sizes.lengths);
    list->tokens = place(&next, list->tokens, sizes.tokens);
    list->values = place(&next, list->values, sizes.values);
    if (sizes.trie > 0)
        place_trie(&next, stage, sizes.trie);
    if (stage->singles) {
        stage->singles = place(&next, stage->singles, sizes.sets);
        stage->heads = stage->heads ? stage->singles + LSV_MASK_WORDS(work->n_vocab) : NULL;
    } else {
        lsv_stage_fill_sets(stage, work->n_vocab, (void *)next);
    }
    return LSV_OK;
}

/* The lender comes earlier in the list, so it is freed later. */
static void borrow_storage(lsv_stage *stage, const lsv_stage *lender) {
    stage->storage = NULL;
    stage->list = lender->list;
    stage->singles = lender->singles;
    stage->heads = lender->heads;
    stage->trie = lender->trie;
}

static lsv_status push(lsv_stage_list *list, lsv_stage stage, lsv_workspace *work) {
    enum {
        USUAL_COUNT = 8
    };
    const size_t needed = list->count < USUAL_COUNT ? USUAL_COUNT : list->count + 1;
    if (!LSV_GROW(&work->allocator, list->items, list->capacity, list->count, needed))
        return LSV_FAIL_MEMORY(&work->error);
    stage.derived = NULL;
    stage.derived_room = 0;
    if (stage.repeats > 0)
        borrow_storage(&stage, &list->items[stage.repeats - 1]);
    else
        LSV_TRY(take_storage(&stage, work));
    list->items[list->count++] = stage;
    return LSV_OK;
}

lsv_status lsv_stage_list_append(lsv_stage_list *list, lsv_stage stage, lsv_workspace *work) {
    if (list->count > 0 && list->items[list->count - 1].kind->selects)
        return LSV_FAIL(&work->error, LSV_ERROR_ORDER,
                        "%s cannot follow %s, which selects the token", stage.kind->name,
                        list->items[list->count - 1].kind->name);
    if (list->count == LSV_MAX_STAGES)
        return LSV_FAIL(&work->error, LSV_ERROR_LIMIT, "a chain has at most %d stages",
                        LSV_MAX_STAGES);
    if (stage.repeats == 0)
        LSV_TRY(lsv_stage_check(&stage, work->n_vocab, &work->error));
    stage.ordinal = 0;
    for (size_t i = 0; i < list->count; i++)
        stage.ordinal += list->items[i].kind == stage.kind && list->items[i].is_on;
    return push(list, stage, work);
}

lsv_status lsv_stage_list_copy(lsv_stage_list *to, const lsv_stage_list *from,
                               lsv_workspace *work) {
    for (size_t i = 0; i < from->count; i++)
        LSV_TRY(push(to, from->items[i], work));
    return LSV_OK;
}

static lsv_status fit_derived(lsv_stage *stage, size_t length, lsv_workspace *work) {
    const bool derives = stage->is_on && stage->kind->derived_size;
    const size_t size = derives ? stage->kind->derived_size(stage, work->n_vocab, length) : 0;
    if (size <= stage->derived_room)
        return LSV_OK;
    void *const old = stage->derived;
    void *const larger = lsv_allocate(&work->allocator, size, 1);
    if (!larger)
        return LSV_FAIL_MEMORY(&work->error);
    stage->derived = larger;
    if (old)
        memcpy(larger, old, stage->derived_room);
    else
        stage->kind->restart(stage, work->n_vocab);
    stage->derived_room = size;
    lsv_release(&work->allocator, old);
    return LSV_OK;
}

lsv_status lsv_stage_list_fit(lsv_stage_list *list, size_t length, lsv_workspace *work) {
    for (size_t i = 0; i < list->count; i++) {
        LSV_TRY(lsv_workspace_fit_repeats(work, lsv_stage_repeat_window(&list->items[i], length)));
        LSV_TRY(fit_derived(&list->items[i], length, work));
    }
    return LSV_OK;
}

LSV_HOT void lsv_stage_list_follow(const lsv_stage_list *list, lsv_past past) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].derived)
            list->items[i].kind->follow(&list->items[i], past);
}

void lsv_stage_list_rebuild(const lsv_stage_list *list, lsv_past past, int32_t n_vocab) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].derived)
            list->items[i].kind->restart(&list->items[i], n_vocab);
    lsv_stage_list_follow(list, past);
}

void lsv_stage_list_pop(lsv_stage_list *list, const lsv_allocator *allocator) {
    const lsv_stage *last = &list->items[--list->count];
    lsv_release(allocator, last->storage);
    lsv_release(allocator, last->derived);
}

void lsv_stage_list_free(lsv_stage_list *list, const lsv_allocator *allocator) {
    while (list->count > 0)
        lsv_stage_list_pop(list, allocator);
    lsv_release(allocator, list->items);
    *list = (lsv_stage_list){0};
}

static bool same_bytes(const void *a, const void *b, size_t size) {
    return a && b ? memcmp(a, b, size) == 0 : a == b;
}

bool lsv_stage_equal(const lsv_stage *a, const lsv_stage *b) {
    const size_t count = a->list.count;
    return a->kind == b->kind && same_bytes(a->reals, b->reals, sizeof a->reals) &&
           same_bytes(a->ints, b->ints, sizeof a->ints) && a->callback == b->callback &&
           a->user == b->user && count == b->list.count && a->n_tokens == b->n_tokens &&
           same_bytes(a->list.lengths, b->list.lengths, count * sizeof *a->list.lengths) &&
           same_bytes(a->list.tokens, b->list.tokens, a->n_tokens * sizeof *a->list.tokens) &&
           same_bytes(a->list.values, b->list.values, count * sizeof *a->list.values);
}

bool lsv_stage_list_equal(const lsv_stage_list *a, const lsv_stage_list *b) {
    bool equal = a->count == b->count;
    for (size_t i = 0; equal && i < a->count; i++)
        equal = a->items[i].repeats == b->items[i].repeats &&
                (a->items[i].repeats > 0 || lsv_stage_equal(&a->items[i], &b->items[i]));
    return equal;
}
