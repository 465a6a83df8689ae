#include "grammar/pattern/arena.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

static void release_block(lsv_arena *arena, lsv_arena_header *block) {
    *block->link = block->next;
    if (block->next)
        block->next->link = block->link;
    arena->cost->bytes -= (size_t)block->bytes + sizeof *block;
    lsv_release(&arena->cost->allocator, block);
}

void lsv_arena_clear(lsv_arena *arena) {
    for (lsv_arena_header *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        release_block(arena, block);
    }
}

lsv_status lsv_arena_grow(lsv_arena *arena, void *array, uint64_t bytes) {
    lsv_arena_cost *cost = arena->cost;
    lsv_arena_header *old;
    memcpy((void *)&old, array, sizeof(void *));
    const size_t used = old ? (size_t)old[-1].bytes : 0;
    const size_t least = used > 64 ? 2 * used : 128;
    if (bytes < least)
        bytes = least;
    const size_t share = lsv_memory_limit(cost->limits) / 2;
    const size_t most = share < LSV_MAX_LANGUAGE_BYTES ? share : LSV_MAX_LANGUAGE_BYTES;
    if (bytes + sizeof *old > most - cost->bytes)
        return LSV_FAIL(cost->error, LSV_ERROR_LIMIT, "the patterns take more than %s MB%s",
                        lsv_show_number((double)most / (1 << 20)).text,
                        most < LSV_MAX_LANGUAGE_BYTES ? " (memory_limit)" : "");
    lsv_arena_header *block = lsv_allocate(&cost->allocator, (size_t)bytes + sizeof *block, 1);
    if (!block)
        return LSV_FAIL_MEMORY(cost->error);

    *block = (lsv_arena_header){arena->blocks, &arena->blocks, bytes};
    if (block->next)
        block->next->link = &block->next;
    arena->blocks = block;
    cost->bytes += (size_t)bytes + sizeof *block;
    cost->work += 16 + bytes / 8;

    char *items = (char *)(block + 1);
    memset(items + used, 0, (size_t)bytes - used);
    if (old) {
        memcpy(items, old, used);
        release_block(arena, old - 1);
    }
    memcpy(array, (void *)&items, sizeof items);
    return LSV_OK;
}

/* ---- Interning ---- */

static uint32_t hash_words(const uint32_t *words, size_t n) {
    uint64_t hash = n;
    for (size_t i = 0; i < n; i++)
        hash = ((hash >> 29 | hash << 35) ^ words[i]) * UINT64_C(0x9E3779B97F4A7C15);
    return (uint32_t)(hash >> 32);
}

static lsv_status add_slots(lsv_arena *arena, lsv_interner *interner) {
    const uint32_t n_slots = interner->n_slots ? 4 * interner->n_slots : 64;
    uint64_t *slots = NULL;
    LSV_TRY(LSV_ROOM(arena, slots, n_slots));
    for (uint32_t i = 0; i < interner->n_slots; i++) {
        if (interner->slots[i] == 0)
            continue;
        uint32_t at = (uint32_t)(interner->slots[i] >> 32) & (n_slots - 1);
        while (slots[at])
            at = (at + 1) & (n_slots - 1);
        slots[at] = interner->slots[i];
    }
    if (interner->slots)
        release_block(arena, (lsv_arena_header *)(void *)interner->slots - 1);
    interner->slots = slots;
    interner->n_slots = n_slots;
    return LSV_OK;
}

static bool holds(const lsv_interner *interner, uint32_t id, const uint32_t *words, size_t n) {
    if (lsv_interned_length(interner, id) != n)
        return false;
    const uint32_t *held = lsv_interned(interner, id);
    for (size_t i = 0; i < n; i++)
        if (held[i] != words[i])
            return false;
    return true;
}

lsv_status lsv_intern(lsv_arena *arena, lsv_interner *interner, const uint32_t *words, size_t n,
                      uint32_t *id) {
    if (2 * interner->n >= interner->n_slots)
        LSV_TRY(add_slots(arena, interner));
    const uint32_t hash = hash_words(words, n);
    uint32_t at = hash & (interner->n_slots - 1);
    uint64_t work = 4 + n;
    for (; interner->slots[at]; at = (at + 1) & (interner->n_slots - 1), work++) {
        *id = (uint32_t)interner->slots[at] - 1;
        if (interner->slots[at] >> 32 == hash && holds(interner, *id, words, n))
            return lsv_arena_spend(arena, work);
    }
    LSV_TRY(lsv_arena_spend(arena, work));
    LSV_TRY(LSV_ROOM(arena, interner->starts, interner->n + 2));
    const uint32_t start = interner->starts[interner->n];
    LSV_TRY(LSV_ROOM(arena, interner->words, start + n));
    for (size_t i = 0; i < n; i++)
        interner->words[start + i] = words[i];
    *id = interner->n++;
    interner->starts[interner->n] = start + (uint32_t)n;
    interner->slots[at] = (uint64_t)hash << 32 | interner->n;
    return LSV_OK;
}

/* ---- Sorting ---- */

static int compare_values(const void *a, const void *b) {
    const uint64_t x = *(const uint64_t *)a;
    const uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

/* Most lists are short or nearly in order, so insertion goes first, until it proves slow. */
size_t lsv_sort_distinct(uint64_t *values, size_t n) {
    size_t moves = 0;
    for (size_t i = 1; i < n; i++) {
        const uint64_t value = values[i];
        size_t at = i;
        for (; at > 0 && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
        moves += i - at;
        if (moves > 32 * n) {
            qsort(values, n, sizeof *values, compare_values);
            break;
        }
    }
    size_t n_distinct = n > 0;
    for (size_t i = 1; i < n; i++)
        if (values[i] != values[n_distinct - 1])
            values[n_distinct++] = values[i];
    return n_distinct;
}
