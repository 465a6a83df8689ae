#include "grammar/parser/walk.h"

#include "base/mask.h"

#include <string.h>

typedef struct walker {
    lsv_cache *cache;
    lsv_root root;
    uint32_t root_depth; /* bytes of the token that come before the root */
    lsv_exits *exits;
} walker;

void lsv_walk_clear(lsv_cache *cache) {
    memset(cache->mask, 0, (cache->slices->n_words + 1) * sizeof *cache->mask);
    cache->n_found = 0;
    cache->masked = LSV_NO_REF;
}

static lsv_status step_into(const walker *w, const lsv_trie_node *node) {
    lsv_cache *cache = w->cache;
    lsv_ref *from = &cache->path[node->depth];
    const lsv_status status = lsv_cache_next(cache, *from, node->byte, from + 1);
    if (status != LSV_ERROR_BUFFER)
        return status;
    return lsv_cache_restart(cache, w->root, w->root_depth, lsv_cache_text_through(cache, node),
                             node->depth + 1U);
}

/* Walks from `node` until `end`, or until a transition is not yet known. */
static inline uint32_t walk_known(lsv_cache *cache, const lsv_trie_node *nodes, uint32_t node,
                                  uint32_t end, bool is_listing) {
    const lsv_store store = cache->automaton.store;
    const uint8_t *class_of = cache->automaton.program->class_of;
    const lsv_token no_token = cache->slices->no_token;
    lsv_ref *path = cache->path;
    uint32_t *mask = cache->mask;
    lsv_token *found = cache->found;
    size_t n_found = cache->n_found;
    while (node < end) {
        const lsv_trie_node at = nodes[node];
        const lsv_ref to = lsv_record_at(&store, path[at.depth])->words[class_of[at.byte]];
        if (to == LSV_DEAD) {
            node = at.after;
            continue;
        }
        if (to == LSV_NO_REF)
            break;
        path[at.depth + 1] = to;
        lsv_mask_add(mask, at.token);
        if (is_listing) {
            found[n_found % LSV_MOST_LISTED] = at.token;
            n_found += at.token != no_token;
        }
        node++;
    }
    cache->n_found = n_found;
    return node;
}

static inline lsv_status walk_nodes(const walker *w, const lsv_trie_node *nodes, uint32_t node,
                                    uint32_t end) {
    for (;;) {
        /* Each call is compiled apart, and the long walks are those with too many tokens
         * to list. */
        node = w->cache->n_found < LSV_MOST_LISTED ? walk_known(w->cache, nodes, node, end, true)
                                                   : walk_known(w->cache, nodes, node, end, false);
        if (node >= end)
            return LSV_OK;
        LSV_TRY(step_into(w, &nodes[node]));
    }
}

static bool can_leave(const walker *w, lsv_ref ref) {
    const lsv_record *state = lsv_record_at(&w->cache->automaton.store, ref);
    if (!w->exits->anywhere)
        return lsv_state_is_complete(state);
    return lsv_cursor_is_between(lsv_item_cursor(lsv_record_items(state)[state->n_items - 1]));
}

static lsv_status walk_for_exits(const walker *w, lsv_shape shape, uint32_t node, uint32_t end) {
    lsv_cache *cache = w->cache;
    lsv_exits *exits = w->exits;
    const lsv_trie_node *nodes = cache->slices->by_shape[shape].nodes;
    for (uint8_t first_byte = 0; node < end;) {
        const lsv_trie_node *at = &nodes[node];
        if (at->depth == 0)
            first_byte = at->byte;
        else if (lsv_byte_set_has(exits->following, at->byte) &&
                 can_leave(w, cache->path[at->depth]))
            exits->items[exits->n++ % LSV_MOST_EXITS] =
                (lsv_exit){node, (uint16_t)shape, first_byte};
        LSV_TRY(step_into(w, at));
        if (cache->path[at->depth + 1] == LSV_DEAD) {
            node = at->after;
            continue;
        }
        lsv_mask_add(cache->mask, at->token);
        cache->found[cache->n_found % LSV_MOST_LISTED] = at->token;
        cache->n_found += at->token != cache->slices->no_token;
        node++;
    }
    return LSV_OK;
}

/* Walks the tokens that start with any of these bytes. */
static lsv_status walk_slice(const walker *w, lsv_shape shape, const uint32_t *first_bytes) {
    const lsv_slice *slice = &w->cache->slices->by_shape[shape];
    for (uint32_t low = 0, high = 0; (low = lsv_byte_set_seek(first_bytes, high, true)) < 256;) {
        high = lsv_byte_set_seek(first_bytes, low, false);
        const uint32_t node = slice->nodes_before[low];
        const uint32_t end = slice->nodes_before[high];
        LSV_TRY(w->exits ? walk_for_exits(w, shape, node, end)
                         : walk_nodes(w, slice->nodes, node, end));
    }
    return LSV_OK;
}

/* Adds the tokens that are in both `a` and `b`. */
static void add_common(uint32_t *restrict mask, const uint32_t *a, const uint32_t *b, size_t n) {
    for (size_t i = 0; i < n; i++)
        mask[i] |= a[i] & b[i];
}

/* Adds a slice's tokens if a proof can tell which they are. */
static bool add_by_proof(const walker *w, const lsv_slice *slice, lsv_shape shape,
                         const uint32_t *first_bytes) {
    lsv_cache *cache = w->cache;
    const lsv_slices *slices = cache->slices;
    if (shape == LSV_SHAPE_NONE || !lsv_byte_set_is_within(slice->first_bytes, first_bytes))
        return false;
    const int n_characters = lsv_cache_prove(cache, shape, slice->longest);
    const bool is_partial = n_characters < (int)slice->longest;
    /* A token that the terminal cannot hold may still be one that leaves it. */
    if (n_characters == LSV_UNPROVEN ||
        (is_partial && w->exits && lsv_byte_sets_meet(slice->later_bytes, w->exits->following)))
        return false;
    if (n_characters > 0) {
        add_common(cache->mask, slice->mask, is_partial ? slices->up_to[n_characters] : slice->mask,
                   slices->n_words);
        cache->n_found += LSV_MOST_LISTED;
    }
    return true;
}

lsv_status lsv_walk_tokens(lsv_cache *cache, lsv_root root, lsv_walked walked, lsv_exits *exits) {
    const walker w = {cache, root, 0, exits};
    LSV_TRY(lsv_cache_start(cache, root));
    if (cache->path[0] == LSV_DEAD)
        return LSV_OK;
    uint32_t first_bytes[LSV_BYTE_SET_WORDS];
    memcpy(first_bytes, lsv_cache_next_bytes(cache, cache->path[0]), sizeof first_bytes);
    for (int i = 0; walked >= LSV_WALK_SPACED && i < LSV_BYTE_SET_WORDS; i++) {
        const uint32_t space = i == ' ' / 32 ? UINT32_C(1) << ' ' % 32 : 0;
        first_bytes[i] &= walked == LSV_WALK_SPACED ? space : ~space;
    }
    const bool has_shaped = walked == LSV_WALK_SHAPELESS ||
                            add_by_proof(&w, &cache->slices->shaped, LSV_SHAPE_TEXT, first_bytes);
    for (int shape = 0; shape < (has_shaped ? LSV_SHAPE_NONE + 1 : LSV_N_SLICES); shape++) {
        const lsv_slice *slice = &cache->slices->by_shape[shape];
        if (lsv_byte_sets_meet(slice->first_bytes, first_bytes) &&
            (shape == LSV_SHAPE_TEXT || !add_by_proof(&w, slice, (lsv_shape)shape, first_bytes)))
            LSV_TRY(walk_slice(&w, (lsv_shape)shape, first_bytes));
    }
    return LSV_OK;
}

/* ---- From exits ---- */

/* Whether the terminal can end at every exit whose text starts with this byte. */
static bool ends_anywhere_after(const lsv_terminal *terminal, lsv_cursor cursor, uint8_t byte) {
    return lsv_language_step(terminal->language, terminal->encoding, &cursor, byte) &&
           lsv_language_accepts_any(terminal->language, cursor);
}

static bool ends_after(const lsv_terminal *terminal, lsv_cursor cursor, const char *text,
                       size_t n) {
    for (size_t i = 0; i < n; i++)
        if (!lsv_language_step(terminal->language, terminal->encoding, &cursor, (uint8_t)text[i]))
            return false;
    return lsv_language_accepts(terminal->language, cursor);
}

lsv_status lsv_walk_exits(lsv_cache *cache, lsv_root root, const lsv_exit *exits, size_t n,
                          const lsv_parse_item *item) {
    walker w = {cache, root, 0, NULL};
    const lsv_terminal *terminal = item ? lsv_item_terminal(cache->automaton.program, *item) : NULL;
    bool is_sure = true;
    LSV_TRY(lsv_cache_start(cache, root));
    for (size_t i = 0; i < n; i++) {
        const lsv_exit at = exits[i];
        const lsv_trie_node *nodes = cache->slices->by_shape[at.shape].nodes;
        const lsv_trie_node *node = &nodes[at.node];
        if (item && (i == 0 || at.first_byte != exits[i - 1].first_byte))
            is_sure = ends_anywhere_after(terminal, lsv_item_cursor(*item), (uint8_t)at.first_byte);
        if (!is_sure && !ends_after(terminal, lsv_item_cursor(*item),
                                    lsv_cache_text_through(cache, node), node->depth))
            continue;
        cache->path[node->depth] = cache->path[w.root_depth];
        w.root_depth = node->depth;
        LSV_TRY(walk_nodes(&w, nodes, at.node, node->after));
    }
    return LSV_OK;
}

lsv_status lsv_walk_past_spaces(lsv_cache *cache, lsv_root root, size_t most) {
    for (int shape = 0; shape < LSV_N_SLICES; shape++) {
        const lsv_slice *slice = &cache->slices->by_shape[shape];
        for (uint32_t node = 0; node < slice->n_nodes;) {
            const lsv_trie_node *at = &slice->nodes[node];
            if (at->depth > 0)
                LSV_TRY(
                    lsv_walk_exits(cache, root, &(lsv_exit){node, (uint16_t)shape, 0}, 1, NULL));
            const bool is_skipped = lsv_is_white_space((char)at->byte) && at->depth < most;
            if (is_skipped)
                lsv_mask_add(cache->mask, at->token);
            node = is_skipped ? node + 1 : at->after;
        }
    }
    return LSV_OK;
}
