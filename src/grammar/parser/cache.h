/* Turns parse states into masks, and remembers transitions and masks while it has room.
 * It works on its own copies of a sequence's states, so it can be emptied at any time. */
#ifndef LSV_GRAMMAR_PARSER_CACHE_H
#define LSV_GRAMMAR_PARSER_CACHE_H

#include "grammar/parser/automaton.h"
#include "vocab/slices.h"

/* A mask of fewer tokens is kept as a list. */
enum {
    LSV_MOST_LISTED = 512
};

typedef struct lsv_cache {
    lsv_automaton automaton;
    const lsv_slices *slices;
    lsv_store *sequence; /* where states are imported from */
    lsv_shared *shared;  /* the vocabulary's, or else `own` */
    lsv_shared own;
    size_t budget;  /* less what `own` has */
    uint64_t epoch; /* changes when the cache is emptied */
    uint32_t n_proofs;
    uint32_t n_bit_sets;  /* masks that are kept whole */
    uint32_t n_new_masks; /* since the cache was emptied or grew */
    bool is_sharing;      /* the vocabulary's cache served the last new mask */
    bool overflowed;      /* since it could last grow */
    uint32_t *mask;       /* with a spare word for `no_token` */
    lsv_ref masked;       /* the state that `mask` is of, if any */
    size_t n_found;       /* LSV_MOST_LISTED or more when `found` does not list the whole mask */
    lsv_token *found;
    lsv_ref *path; /* path[n] is the state after n bytes of the token being tried */
} lsv_cache;

typedef enum lsv_root_kind {
    LSV_ROOT_REST,  /* the state, less the items that `which` has a bit for */
    LSV_ROOT_ALONE, /* item `which`, with no callers */
    LSV_ROOT_AFTER  /* what follows that item's terminal */
} lsv_root_kind;

/* Where a walk starts, in terms that last when the cache is emptied. Items count from the last. */
typedef struct lsv_root {
    lsv_ref state; /* the sequence's */
    lsv_root_kind kind;
    uint32_t which;
} lsv_root;

static inline lsv_parse_item lsv_cache_item(const lsv_cache *cache, lsv_ref state, uint32_t which) {
    const lsv_record *record = lsv_record_at(cache->sequence, state);
    return lsv_record_items(record)[record->n_items - 1 - which];
}

/* `cache` starts zeroed, and needs lsv_cache_release even after a failure. */
lsv_status lsv_cache_init(lsv_cache *cache, lsv_automaton *sequence, size_t budget);
void lsv_cache_release(lsv_cache *cache);

/* Grows to `wanted` bytes if the budget allows, and in any case to what the mask of a state of
 * this height should need. */
lsv_status lsv_cache_reserve(lsv_cache *cache, size_t height, size_t wanted);

/* The same, by as much as keeps room for the next masks. */
lsv_status lsv_cache_keep_up(lsv_cache *cache, size_t height);

/* The same, to a size that ordinary grammars never outgrow. */
lsv_status lsv_cache_reserve_ahead(lsv_cache *cache, size_t height);

/* Starts a cache that is larger than that again, unless there is no memory for it. */
void lsv_cache_shrink(lsv_cache *cache, size_t height);

lsv_status lsv_cache_set_budget(lsv_cache *cache, size_t height, size_t budget);

void lsv_cache_empty(lsv_cache *cache);

/* Calls `copy` on a record of `store` and on the frames below it, lowest first, and leaves the
 * results in their `import.ref`. It passes over those that have been done in this `epoch`. */
lsv_status lsv_cache_copy_stack(lsv_cache *cache, lsv_store *store, lsv_ref top, uint64_t epoch,
                                lsv_status (*copy)(lsv_cache *, lsv_ref, uint32_t *));

/* Makes path[0] the state for a root, or LSV_DEAD if it has no items. It may empty the cache. */
lsv_status lsv_cache_start(lsv_cache *cache, lsv_root root);

/* Empties a full cache, and fills `path` again from the root at `depth` through the bytes from
 * there to n, of which only the last may be refused. */
lsv_status lsv_cache_restart(lsv_cache *cache, lsv_root root, size_t depth, const char *bytes,
                             size_t n);

/* Works out a transition, and with it those of the next bytes that must be the same. */
lsv_status lsv_cache_learn(lsv_cache *cache, lsv_ref from, uint8_t byte, lsv_ref *to);

/* The state after a byte, or LSV_DEAD. It fails as the automaton does. */
static inline lsv_status lsv_cache_next(lsv_cache *cache, lsv_ref from, uint8_t byte, lsv_ref *to) {
    const lsv_automaton *automaton = &cache->automaton;
    *to = lsv_record_at(&automaton->store, from)->words[automaton->program->class_of[byte]];
    return *to != LSV_NO_REF ? LSV_OK : lsv_cache_learn(cache, from, byte, to);
}

/* A set that holds every byte that a state can read. */
static inline const uint32_t *lsv_cache_next_bytes(const lsv_cache *cache, lsv_ref state) {
    return lsv_record_at(&cache->automaton.store, state)->words +
           cache->automaton.program->n_classes;
}

/* Any token below a node spells the way to it. */
static inline const char *lsv_cache_text_through(const lsv_cache *cache,
                                                 const lsv_trie_node *node) {
    while (node->token == cache->slices->no_token)
        node++;
    return lsv_vocab_piece(cache->automaton.program->vocab, node->token, NULL);
}

enum {
    LSV_UNPROVEN = -1
};

/* From path[0], finds n such that the texts of a shape can follow if and only if they have at most
 * n characters. Texts over `longest` do not count. Gives LSV_UNPROVEN when in doubt. */
int lsv_cache_prove(lsv_cache *cache, lsv_shape shape, uint32_t longest);

/* The mask of the sequence's `state`, if no distinct text had been used. */
lsv_status lsv_cache_mask(lsv_cache *cache, lsv_ref state, const uint32_t **mask);

/* Puts that mask right, straight afterwards, for a program with distinct members. */
lsv_status lsv_cache_bar_repeats(lsv_cache *cache, lsv_automaton *sequence, lsv_ref state,
                                 const uint32_t **mask);

#endif
