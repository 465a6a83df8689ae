/* Parse states and their parts, each kept once, so that equal ones have equal references.
 *
 * An item is one way to go on: a place in a rule, and a frame that says where to return. A frame is
 * the set of items that wait for a rule, and a state is the set that wait for input. This is
 * Earley's parser with frames in place of origins, which lets parses that began at different times
 * merge. */
#ifndef LSV_GRAMMAR_PARSER_STORE_H
#define LSV_GRAMMAR_PARSER_STORE_H

#include <logitsieve/base.h>

/* A record's offset in its store. */
typedef uint32_t lsv_ref;

enum {
    LSV_NO_REF = 0,
    LSV_DEAD = 1 /* in place of a state: no parse is left */
};

typedef struct lsv_parse_item {
    uint32_t op;
    lsv_ref frame;
    uint32_t min; /* inside a counted repetition, the runs of its body that are still to start */
    uint32_t max;
} lsv_parse_item;

/* An item inside a terminal has this plus the terminal's index as its `op`, and its cursor in place
 * of the counts. */
#define LSV_IN_TERMINAL (UINT32_C(1) << 31)

static inline bool lsv_item_is_in_terminal(lsv_parse_item item) {
    return item.op >= LSV_IN_TERMINAL;
}

typedef enum lsv_record_kind {
    LSV_RECORD_FRAME,
    LSV_RECORD_TALLY, /* a list's frame: words, and one item that returns to the list's callers */
    LSV_RECORD_STATE,
    LSV_RECORD_KERNEL, /* the items just after some input, which decide the state that follows */
    LSV_RECORD_TEXT,   /* a distinct text, or an entry among the used ones */
    LSV_RECORD_DATA    /* has no items, and cannot be looked up */
} lsv_record_kind;

typedef struct lsv_record {
    lsv_record_kind kind;
    uint32_t size; /* in bytes, with the words and then the items */
    uint32_t n_items;
    uint32_t hash;
    lsv_ref older;   /* the next in its bucket */
    uint32_t height; /* the bytes of this record and of its tallest stack of frames */
    union {
        lsv_ref outcome;   /* of a kernel */
        uint32_t n_listed; /* of a mask: the tokens in its list, or LSV_UNBOUNDED for a bit set */
        struct {
            uint64_t epoch; /* `ref` holds while the cache has this epoch */
            lsv_ref ref;
            lsv_ref parent; /* these two steer the import */
            uint32_t n_done;
        } import; /* of a sequence's frames and states; of the cache's frames, for sharing */
        struct {
            uint32_t proof; /* the one that `shapes_met` and `level` belong to */
            uint32_t shapes_met;
            uint32_t level;
            uint32_t safe_shapes; /* every text of these shapes can follow */
            lsv_ref mask;
            bool was_masked;
        } cached; /* of a state in the cache */
    };
    uint32_t words[]; /* for a state in the cache, the next state by class of byte, then the set of
                         bytes that may have one */
} lsv_record;

typedef struct lsv_store {
    const lsv_allocator *allocator;
    char *memory;     /* records, and at the end a hash table */
    size_t bytes;     /* of all that */
    size_t max_bytes; /* it grows by itself up to here */
    uint32_t used;
    uint32_t n_records;
    uint32_t n_buckets;
    uint32_t state_words;
} lsv_store;

static inline lsv_record *lsv_record_at(const lsv_store *store, lsv_ref ref) {
    return (lsv_record *)(void *)(store->memory + ref);
}

static inline const lsv_parse_item *lsv_record_items(const lsv_record *record) {
    return (const lsv_parse_item *)(const void *)((const char *)record + record->size) -
           record->n_items;
}

static inline size_t lsv_record_n_words(const lsv_record *record) {
    return (record->size - sizeof *record - record->n_items * sizeof(lsv_parse_item)) /
           sizeof *record->words;
}

/* Moves the records to a block of `bytes`, at least 4,096, that they fit. The first call starts a
 * store that is zeroed but for its allocator and its limits. Pointers to records last only until
 * the store next grows. */
lsv_status lsv_store_resize(lsv_store *store, size_t bytes);
void lsv_store_release(lsv_store *store);

/* Moves the records to the least block that leaves `spare` bytes, if there is memory for it. */
void lsv_store_shrink(lsv_store *store, size_t spare);

void lsv_store_clear(lsv_store *store);

/* Drops the records that were added since `used` had this value. */
void lsv_store_truncate(lsv_store *store, uint32_t used);

lsv_status lsv_store_copy(lsv_store *to, const lsv_store *from);

/* What identifies a record. */
typedef struct lsv_record_key {
    lsv_record_kind kind;
    const lsv_parse_item *items;
    uint32_t n_items;
    uint32_t hash;
    const uint32_t *words; /* of a tally */
    uint32_t n_words;
} lsv_record_key;

lsv_record_key lsv_key_of(lsv_record_kind kind, const lsv_parse_item *items, size_t n_items);

/* `n_words` is even. */
lsv_record_key lsv_key_of_tally(const lsv_parse_item *item, const uint32_t *words, size_t n_words);

/* LSV_NO_REF if there is none. */
lsv_ref lsv_store_find(const lsv_store *store, lsv_record_key key);

/* Adds a record whose words are not set, unless the key has them. LSV_ERROR_BUFFER means that the
 * store is full. */
lsv_status lsv_store_add(lsv_store *store, lsv_record_key key, size_t n_words, lsv_ref *out);

/* Finds a record that has no words but its key's, or else adds it. */
lsv_status lsv_store_keep(lsv_store *store, lsv_record_key key, lsv_ref *out);

/* Grows, if need be, to leave `size` bytes free. */
lsv_status lsv_store_make_room(lsv_store *store, size_t size);

#endif
