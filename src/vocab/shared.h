/* The cache that a vocabulary's grammars and parsers share, on any threads. It keeps each distinct
 * run of bytes once, as an entry, and an entry can be linked to another.
 *
 * Nothing waits. Entries are only ever added, and a cache that fills admits no more visitors, so
 * that the last to leave can empty it. */
#ifndef LSV_VOCAB_SHARED_H
#define LSV_VOCAB_SHARED_H

#include <logitsieve/vocab.h>

#include <stdatomic.h>

/* Valid until the cache's generation changes, which it never does during a visit. 0 is none. */
typedef uint32_t lsv_entry;

typedef struct lsv_shared {
    _Atomic(char *) memory; /* a hash table, then the entries; null until a grammar needs it */
    size_t limit;
    uint32_t n_buckets;
    uint32_t generation;
    atomic_uint visitors; /* twice their number, plus 1 if the cache is full */
    atomic_uint used;
    atomic_uint n_serials;
} lsv_shared;

/* For a vocabulary's set-up. `shared` starts zeroed. It takes no memory yet. */
void lsv_shared_reset(lsv_shared *shared, size_t limit, const lsv_allocator *allocator);

/* Takes the memory, unless that has been done. A failure leaves a cache that admits nobody. */
bool lsv_shared_open(lsv_shared *shared, const lsv_allocator *allocator);

/* The calls after these two are for a visitor, whom lsv_shared_enter has let in. */
bool lsv_shared_enter(lsv_shared *shared);
void lsv_shared_leave(lsv_shared *shared);

/* The entry for `head` followed by `body`, added if it is new, or 0 if there is no room. Two
 * visitors may each add the same bytes. The head is a whole number of words. */
lsv_entry lsv_shared_keep(lsv_shared *shared, const uint32_t *head, size_t head_size,
                          const void *body, size_t body_size);

const uint32_t *lsv_shared_read(const lsv_shared *shared, lsv_entry entry, size_t *size);

/* 0 until it is set. */
lsv_entry lsv_shared_link(const lsv_shared *shared, lsv_entry entry);
void lsv_shared_set_link(lsv_shared *shared, lsv_entry entry, lsv_entry to);

/* Stands for a text for as long as the vocabulary lasts. Different texts get different names, and
 * equal ones get the same name for as long as the cache remembers them. */
typedef struct lsv_shared_name {
    uint32_t words[2];
} lsv_shared_name;

/* This is a visit of its own. */
lsv_shared_name lsv_shared_name_of(lsv_shared *shared, const uint32_t *head, size_t head_size,
                                   const void *body, size_t body_size);

/* Opens the cache if that is still to do, for a grammar that is being compiled. */
lsv_shared *lsv_vocab_open_shared(const lsv_vocab *vocab);

#endif
