#include "grammar/parser/store.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

enum {
    FIRST_REF = 8,
    FIRST_BUCKETS = 32,
    BYTES_PER_BUCKET = 128 /* of the whole block */
};

static size_t max_buckets(size_t bytes) {
    return bytes / BYTES_PER_BUCKET;
}

/* The bytes of a block that are for records. */
static size_t room_in(size_t bytes) {
    return max_buckets(bytes) * (BYTES_PER_BUCKET - sizeof(lsv_ref));
}

static lsv_ref *buckets(const lsv_store *store) {
    return (lsv_ref *)(void *)(store->memory + room_in(store->bytes));
}

static lsv_ref *bucket_of(const lsv_store *store, uint32_t hash) {
    return &buckets(store)[hash & (store->n_buckets - 1)];
}

/* Each bucket lists its records newest first, which is what lets truncation unlink them. */
static void enter(lsv_store *store, lsv_ref ref) {
    lsv_record *record = lsv_record_at(store, ref);
    if (record->kind == LSV_RECORD_DATA)
        return;
    lsv_ref *bucket = bucket_of(store, record->hash);
    record->older = *bucket;
    *bucket = ref;
}

/* The table starts small within its area, so that an empty store touches little memory. */
static void rehash(lsv_store *store, uint32_t n_buckets) {
    store->n_buckets = n_buckets;
    memset(buckets(store), 0, n_buckets * sizeof(lsv_ref));
    for (lsv_ref ref = FIRST_REF; ref < store->used; ref += lsv_record_at(store, ref)->size)
        enter(store, ref);
}

void lsv_store_clear(lsv_store *store) {
    store->used = FIRST_REF;
    store->n_records = 0;
    rehash(store, FIRST_BUCKETS);
}

static void copy_contents(lsv_store *to, const lsv_store *from) {
    memcpy(to->memory + FIRST_REF, from->memory + FIRST_REF, from->used - FIRST_REF);
    memcpy(buckets(to), buckets(from), from->n_buckets * sizeof(lsv_ref));
    to->used = from->used;
    to->n_records = from->n_records;
    to->n_buckets = from->n_buckets;
}

lsv_status lsv_store_resize(lsv_store *store, size_t bytes) {
    lsv_store resized = *store;
    resized.bytes = bytes;
    resized.memory = lsv_allocate(store->allocator, bytes, 1);
    if (!resized.memory)
        return LSV_ERROR_MEMORY;
    if (store->memory)
        copy_contents(&resized, store);
    else
        lsv_store_clear(&resized);
    lsv_store_release(store);
    *store = resized;
    return LSV_OK;
}

void lsv_store_shrink(lsv_store *store, size_t spare) {
    size_t bytes = (size_t)FIRST_BUCKETS * BYTES_PER_BUCKET;
    while (room_in(bytes) < store->used + spare)
        bytes *= 2;
    if (bytes >= store->bytes)
        return;
    rehash(store, FIRST_BUCKETS);
    (void)lsv_store_resize(store, bytes);
}

void lsv_store_release(lsv_store *store) {
    lsv_release(store->allocator, store->memory);
}

void lsv_store_truncate(lsv_store *store, uint32_t used) {
    for (lsv_ref ref = used; ref < store->used; ref += lsv_record_at(store, ref)->size) {
        lsv_ref *bucket = bucket_of(store, lsv_record_at(store, ref)->hash);
        while (*bucket >= used)
            *bucket = lsv_record_at(store, *bucket)->older;
        store->n_records--;
    }
    store->used = used;
}

lsv_status lsv_store_copy(lsv_store *to, const lsv_store *from) {
    if (room_in(to->bytes) < from->used || max_buckets(to->bytes) < from->n_buckets)
        LSV_TRY(lsv_store_resize(to, from->bytes));
    copy_contents(to, from);
    return LSV_OK;
}

lsv_record_key lsv_key_of(lsv_record_kind kind, const lsv_parse_item *items, size_t n_items) {
    uint64_t hash = kind;
    for (const lsv_parse_item *item = items; item < items + n_items; item++) {
        const uint64_t place = (uint64_t)item->frame << 32 | item->op;
        const uint64_t counts = (uint64_t)item->max << 20 ^ item->min;
        hash =
            (hash ^ place ^ counts * UINT64_C(0xbf58476d1ce4e5b9)) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    hash *= UINT64_C(0x9e3779b97f4a7c15);
    return (lsv_record_key){kind, items, (uint32_t)n_items, (uint32_t)(hash >> 32), NULL, 0};
}

lsv_record_key lsv_key_of_tally(const lsv_parse_item *item, const uint32_t *words, size_t n_words) {
    lsv_record_key key = lsv_key_of(LSV_RECORD_TALLY, item, 1);
    uint64_t hash = key.hash;
    for (size_t i = 0; i < n_words; i += 2) {
        hash = (hash ^ ((uint64_t)words[i] << 32 | words[i + 1])) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    key.hash = (uint32_t)(hash * UINT64_C(0x9e3779b97f4a7c15) >> 32);
    key.words = words;
    key.n_words = (uint32_t)n_words;
    return key;
}

static bool has_words(const lsv_record *record, lsv_record_key key) {
    return !key.words || (lsv_record_n_words(record) == key.n_words &&
                          memcmp(record->words, key.words, key.n_words * sizeof *key.words) == 0);
}

lsv_ref lsv_store_find(const lsv_store *store, lsv_record_key key) {
    lsv_ref ref = *bucket_of(store, key.hash);
    while (ref != LSV_NO_REF) {
        const lsv_record *record = lsv_record_at(store, ref);
        if (record->hash == key.hash && record->kind == key.kind &&
            record->n_items == key.n_items &&
            memcmp(lsv_record_items(record), key.items, key.n_items * sizeof(lsv_parse_item)) ==
                0 &&
            has_words(record, key))
            break;
        ref = record->older;
    }
    return ref;
}

lsv_status lsv_store_make_room(lsv_store *store, size_t size) {
    size_t bytes = store->bytes;
    while (room_in(bytes) - store->used < size) {
        if (bytes >= store->max_bytes)
            return LSV_ERROR_BUFFER;
        bytes = bytes < store->max_bytes / 2 ? 2 * bytes : store->max_bytes;
    }
    return bytes > store->bytes ? lsv_store_resize(store, bytes) : LSV_OK;
}

static uint32_t tallest_frame(const lsv_store *store, lsv_record_key key) {
    uint32_t tallest = 0;
    for (uint32_t i = 0; i < key.n_items; i++) {
        const lsv_ref frame = key.items[i].frame;
        if (frame != LSV_NO_REF && lsv_record_at(store, frame)->height > tallest)
            tallest = lsv_record_at(store, frame)->height;
    }
    return tallest;
}

lsv_status lsv_store_add(lsv_store *store, lsv_record_key key, size_t n_words, lsv_ref *out) {
    const size_t item_bytes = key.n_items * sizeof(lsv_parse_item);
    const size_t size =
        sizeof(lsv_record) + (n_words + n_words % 2) * sizeof(uint32_t) + item_bytes;
    LSV_TRY(lsv_store_make_room(store, size));
    if (store->n_records >= store->n_buckets &&
        (size_t)2 * store->n_buckets <= max_buckets(store->bytes))
        rehash(store, 2 * store->n_buckets);

    *out = store->used;
    lsv_record *record = lsv_record_at(store, *out);
    memset(record, 0, sizeof *record);
    record->kind = key.kind;
    record->size = (uint32_t)size;
    record->n_items = key.n_items;
    record->hash = key.hash;
    record->height = (uint32_t)size + tallest_frame(store, key);
    if (item_bytes > 0)
        memcpy((char *)record + size - item_bytes, key.items, item_bytes);
    if (key.words)
        memcpy(record->words, key.words, key.n_words * sizeof *key.words);
    store->used += (uint32_t)size;
    store->n_records++;
    enter(store, *out);
    return LSV_OK;
}

lsv_status lsv_store_keep(lsv_store *store, lsv_record_key key, lsv_ref *out) {
    const lsv_ref found = lsv_store_find(store, key);
    if (found == LSV_NO_REF)
        return lsv_store_add(store, key, key.n_words, out);
    *out = found;
    return LSV_OK;
}
