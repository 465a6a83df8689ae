#include "grammar/parser/sharing.h"

#include "base/mask.h"
#include "grammar/parser/walk.h"

#include <string.h>

/* ---- Masks ---- */

lsv_entry lsv_share_mask(lsv_cache *cache) {
    lsv_shared *shared = cache->shared;
    const bool listed = cache->n_found < LSV_MOST_LISTED;
    const uint32_t head = listed ? LSV_SHARED_LIST : LSV_SHARED_BITS;
    const size_t n_words = listed ? cache->n_found : cache->slices->n_words;
    return lsv_shared_keep(shared, &head, sizeof head,
                           listed ? (const void *)cache->found : cache->mask,
                           n_words * sizeof(uint32_t));
}

static void add_bits(uint32_t *restrict mask, const uint32_t *bits, size_t n) {
    for (size_t i = 0; i < n; i++)
        mask[i] |= bits[i];
}

void lsv_add_shared_mask(lsv_cache *cache, lsv_entry entry) {
    size_t size;
    const uint32_t *words = lsv_shared_read(cache->shared, entry, &size);
    const size_t n = size / sizeof *words - 1;
    if (words[0] == LSV_SHARED_BITS) {
        add_bits(cache->mask, words + 1, n);
        cache->n_found += LSV_MOST_LISTED;
        return;
    }
    for (size_t i = 1; i <= n; i++) {
        lsv_mask_add(cache->mask, (lsv_token)words[i]);
        cache->found[cache->n_found++ % LSV_MOST_LISTED] = (lsv_token)words[i];
    }
}

/* ---- States ---- */

/* A record is named by its program and its items, with the entries of their frames. */
static lsv_status share_record(lsv_cache *cache, lsv_ref ref, uint32_t *out) {
    const lsv_program *program = cache->automaton.program;
    const lsv_store *store = &cache->automaton.store;
    const lsv_record *record = lsv_record_at(store, ref);
    lsv_parse_item *items = cache->automaton.list->taken;
    for (uint32_t i = 0; i < record->n_items; i++) {
        items[i] = lsv_record_items(record)[i];
        if (items[i].frame != LSV_NO_REF)
            items[i].frame = lsv_record_at(store, items[i].frame)->import.ref;
    }
    const bool is_tally = record->kind == LSV_RECORD_TALLY;
    const uint32_t head[] = {LSV_SHARED_RECORD, program->name.words[0], program->name.words[1],
                             record->kind, is_tally ? items->frame : 0};
    *out = is_tally ? lsv_shared_keep(cache->shared, head, sizeof head, record->words,
                                      lsv_record_n_words(record) * sizeof *record->words)
                    : lsv_shared_keep(cache->shared, head, sizeof head, items,
                                      record->n_items * sizeof *items);
    return *out ? LSV_OK : LSV_ERROR_BUFFER;
}

lsv_entry lsv_share_state(lsv_cache *cache, lsv_ref state) {
    const lsv_shared *shared = cache->shared;
    lsv_store *store = &cache->automaton.store;
    const lsv_record *record = lsv_record_at(store, state);
    /* So tall a stack would push out much else, and is unlikely to be met again. */
    if (record->height > shared->limit / 64)
        return 0;
    for (uint32_t i = 0; i < record->n_items; i++)
        if (lsv_cache_copy_stack(cache, store, lsv_record_items(record)[i].frame,
                                 shared->generation + UINT64_C(1), share_record) != LSV_OK)
            return 0;
    lsv_entry entry;
    return share_record(cache, state, &entry) == LSV_OK ? entry : 0;
}

/* ---- Spaces ----
 *
 * Half of a vocabulary starts with a space, and which of those tokens may follow depends only on
 * the state after it. In a loop over words, the end of every word leads to the same one. */

/* 0 if a space cannot follow, or if the tokens after it are soon decided. */
static lsv_entry share_spaced(lsv_cache *cache) {
    const lsv_slices *slices = cache->slices;
    lsv_ref spaced;
    if (lsv_byte_set_is_within(slices->shaped.first_bytes,
                               lsv_cache_next_bytes(cache, cache->path[0])) ||
        lsv_cache_next(cache, cache->path[0], ' ', &spaced) != LSV_OK || spaced == LSV_DEAD ||
        !lsv_byte_sets_meet(slices->by_shape[LSV_SHAPE_LOWER].first_bytes,
                            lsv_cache_next_bytes(cache, spaced)))
        return 0;
    const uint32_t head[] = {LSV_SHARED_SPACED, lsv_share_state(cache, spaced)};
    return head[1] ? lsv_shared_keep(cache->shared, head, sizeof head, head, 0) : 0;
}

lsv_status lsv_mask_by_spaces(lsv_cache *cache, lsv_ref state) {
    const lsv_root root = {state, LSV_ROOT_REST, 0};
    const lsv_entry key = share_spaced(cache);
    const lsv_entry mask = key ? lsv_shared_link(cache->shared, key) : 0;
    lsv_walk_clear(cache);
    if (mask) {
        lsv_add_shared_mask(cache, mask);
    } else if (key) {
        LSV_TRY(lsv_walk_tokens(cache, root, LSV_WALK_SPACED, NULL));
        lsv_shared_set_link(cache->shared, key, lsv_share_mask(cache));
    }
    return lsv_walk_tokens(cache, root, key ? LSV_WALK_UNSPACED : LSV_WALK_ALL, NULL);
}

/* ---- Terminals ----
 *
 * A mask is the union of its items' masks. A token that an item in a terminal allows either stays
 * inside the terminal, which no caller affects, or leaves it by a byte that a caller can read. So a
 * table of the first kind, and of the exits for the second, serves every grammar and stack. */

enum {
    MOST_TABLES = 16,
    TABLE_HEAD = 3 /* words: LSV_SHARED_TABLE, and the entries of its mask and its exits */
};

typedef struct table {
    lsv_entry inside; /* 0 if the terminal has no table here */
    lsv_entry exits;
    bool is_borrowed; /* it is that of any text, and has exits where this terminal cannot end */
    bool has_all_shaped;
} table;

static lsv_status make_table(lsv_cache *cache, lsv_root alone, lsv_exits *exits, lsv_entry *out) {
    lsv_shared *shared = cache->shared;
    lsv_exit items[LSV_MOST_EXITS];
    exits->items = items;
    lsv_walk_clear(cache);
    const lsv_status status = lsv_walk_tokens(cache, alone, LSV_WALK_ALL, exits);
    exits->items = NULL;
    LSV_TRY(status);
    const uint32_t tag = LSV_SHARED_EXITS;
    uint32_t head[TABLE_HEAD] = {LSV_SHARED_TABLE, 0, 0};
    if (exits->n <= LSV_MOST_EXITS) {
        head[2] = lsv_shared_keep(shared, &tag, sizeof tag, items, exits->n * sizeof *items);
        head[1] = head[2] ? lsv_share_mask(cache) : 0;
    }
    *out = lsv_shared_keep(shared, head, sizeof head, head, 0);
    return LSV_OK;
}

/* Where any n characters can follow, the tokens that stay inside are the same for every terminal.
 * That holds all through a key that only has to differ from some others. */
static lsv_status find_table(lsv_cache *cache, lsv_ref state, uint32_t which, table *out) {
    const lsv_program *program = cache->automaton.program;
    const lsv_parse_item item = lsv_cache_item(cache, state, which);
    const lsv_terminal *terminal = lsv_item_terminal(program, item);
    const uint32_t horizon = cache->automaton.horizon;
    const lsv_cursor cursor =
        lsv_language_within(terminal->language, lsv_item_cursor(item), horizon);
    uint32_t head[] = {LSV_SHARED_PLACE, terminal->name.words[0], terminal->name.words[1],
                       cursor.place, cursor.count};
    uint32_t n;
    *out = (table){.is_borrowed = lsv_language_takes_any(terminal->language, cursor, &n)};
    out->has_all_shaped = out->is_borrowed && n >= LSV_LONGEST_SHAPED;
    if (out->is_borrowed)
        memcpy(
            head,
            (uint32_t[]){LSV_SHARED_ANY_TEXT, terminal->encoding, n < horizon ? n : horizon, 0, 0},
            sizeof head);

    uint32_t following[LSV_BYTE_SET_WORDS];
    LSV_TRY(lsv_cache_start(cache, (lsv_root){state, LSV_ROOT_AFTER, which}));
    memcpy(following, lsv_cache_next_bytes(cache, cache->path[0]), sizeof following);
    const lsv_entry key =
        lsv_shared_keep(cache->shared, head, sizeof head, following, sizeof following);
    lsv_entry entry = key ? lsv_shared_link(cache->shared, key) : 0;
    if (key && !entry) {
        lsv_exits exits = {.following = following, .anywhere = out->is_borrowed};
        LSV_TRY(make_table(cache, (lsv_root){state, LSV_ROOT_ALONE, which}, &exits, &entry));
        lsv_shared_set_link(cache->shared, key, entry);
    }
    if (entry) {
        size_t size;
        const uint32_t *words = lsv_shared_read(cache->shared, entry, &size);
        out->inside = words[1];
        out->exits = words[2];
    }
    return LSV_OK;
}

static lsv_status add_table(lsv_cache *cache, lsv_ref state, uint32_t which, table t) {
    const lsv_parse_item item = lsv_cache_item(cache, state, which);
    size_t size;
    const uint32_t *words = lsv_shared_read(cache->shared, t.exits, &size);
    lsv_add_shared_mask(cache, t.inside);
    return lsv_walk_exits(cache, (lsv_root){state, LSV_ROOT_AFTER, which},
                          (const lsv_exit *)(words + 1), (size - sizeof *words) / sizeof(lsv_exit),
                          t.is_borrowed ? &item : NULL);
}

lsv_status lsv_mask_by_terminals(lsv_cache *cache, lsv_ref state) {
    const uint32_t n_items = lsv_record_at(cache->sequence, state)->n_items;
    table tables[MOST_TABLES];
    uint32_t n = 0;
    for (;
         n < MOST_TABLES && n < n_items && lsv_item_is_in_terminal(lsv_cache_item(cache, state, n));
         n++)
        LSV_TRY(find_table(cache, state, n, &tables[n]));

    lsv_root rest = {state, LSV_ROOT_REST, 0};
    lsv_walked walked = LSV_WALK_ALL;
    lsv_walk_clear(cache);
    for (uint32_t i = 0; i < n; i++) {
        if (!tables[i].inside)
            continue;
        LSV_TRY(add_table(cache, state, i, tables[i]));
        rest.which |= UINT32_C(1) << i;
        walked = tables[i].has_all_shaped ? LSV_WALK_SHAPELESS : walked;
    }
    return lsv_walk_tokens(cache, rest, walked, NULL);
}
