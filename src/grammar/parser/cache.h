/* Turns parse states into masks, and remembers transitions and masks while it has room.
 * It works on its own copies of a sequence's states, so it can be emptied at any time. */
#ifndef LSV_GRAMMAR_PARSER_CACHE_H
#define LSV_GRAMMAR_PARSER_CACHE_H

#include "grammar/parser/automaton.h"
#include "vocab/slices.h"

typedef struct lsv_cache {
    lsv_automaton automaton;
    const lsv_slices *slices;
    lsv_store *sequence; /* where states are imported from */
    size_t budget;
    uint64_t epoch; /* changes when the cache is emptied */
    uint64_t n_proofs;
    bool overflowed; /* since it could last grow */
    uint32_t *mask;  /* with a spare word for `no_token` */
    lsv_ref *path;   /* path[n] is the state after n bytes of the token being tried */
} lsv_cache;

/* `cache` starts zeroed, and needs lsv_cache_release even after a failure. */
lsv_status lsv_cache_init(lsv_cache *cache, lsv_automaton *sequence, size_t budget);
void lsv_cache_release(lsv_cache *cache);

/* Grows to `wanted` bytes if the budget allows, and in any case to what the mask of a state of
 * this height should need. */
lsv_status lsv_cache_reserve(lsv_cache *cache, size_t height, size_t wanted);

/* The same, by as much as keeps room for the next masks. */
lsv_status lsv_cache_keep_up(lsv_cache *cache, size_t height);

lsv_status lsv_cache_set_budget(lsv_cache *cache, size_t height, size_t budget);

/* The cache's copy of the sequence's `state`. It fails as the automaton does. */
lsv_status lsv_cache_import(lsv_cache *cache, lsv_ref state, lsv_ref *out);

/* The state after a byte, or LSV_DEAD. It fails as the automaton does. */
static inline lsv_status lsv_cache_next(lsv_cache *cache, lsv_ref from, uint8_t byte, lsv_ref *to) {
    lsv_automaton *automaton = &cache->automaton;
    const uint8_t byte_class = automaton->program->class_of[byte];
    *to = lsv_record_at(&automaton->store, from)->words[byte_class];
    if (*to != LSV_NO_REF)
        return LSV_OK;
    LSV_TRY(lsv_automaton_read_byte(automaton, from, byte, to));
    lsv_record_at(&automaton->store, from)->words[byte_class] = *to;
    return LSV_OK;
}

/* Empties a full cache, and fills `path` again from the sequence's `state` through n bytes, of
 * which only the last may be refused. */
lsv_status lsv_cache_restart(lsv_cache *cache, lsv_ref state, const char *bytes, size_t n);

enum {
    LSV_UNPROVEN = -1
};

/* From path[0], finds n such that the texts of a shape can follow if and only if they have at most
 * n characters. Texts over `longest` do not count. Gives LSV_UNPROVEN when in doubt. */
int lsv_cache_prove(lsv_cache *cache, lsv_shape shape, uint32_t longest);

/* The mask of the sequence's `state`. */
lsv_status lsv_cache_mask(lsv_cache *cache, lsv_ref state, const uint32_t **mask);

#endif
