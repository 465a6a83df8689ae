#include "vocab/shared.h"

#include "base/memory.h"

#include <string.h>

enum {
    FULL = 1,
    ONE_VISITOR = 2,
    LEAST_BYTES = 4096,
    MOST_BYTES = 1 << 30,
    BYTES_PER_BUCKET = 128,
    MOST_PROBES = 32 /* past this many in one bucket, adding a copy is cheaper than looking on */
};

typedef struct shared_entry {
    atomic_uint link;
    uint32_t older; /* the next in its bucket */
    uint32_t hash;
    uint32_t size;
    uint32_t words[];
} shared_entry;

static char *memory_of(const lsv_shared *shared) {
    return atomic_load_explicit(&((lsv_shared *)shared)->memory, memory_order_acquire);
}

static shared_entry *entry_at(const lsv_shared *shared, lsv_entry entry) {
    return (shared_entry *)(void *)(memory_of(shared) + entry);
}

static uint32_t table_bytes(const lsv_shared *shared) {
    return shared->n_buckets * (uint32_t)sizeof(atomic_uint);
}

static void empty_entries(lsv_shared *shared) {
    if (memory_of(shared))
        memset(memory_of(shared), 0, table_bytes(shared));
    shared->generation++;
    atomic_store(&shared->used, table_bytes(shared));
}

void lsv_shared_reset(lsv_shared *shared, size_t limit, const lsv_allocator *allocator) {
    limit = limit < LEAST_BYTES ? 0 : limit < MOST_BYTES ? limit : MOST_BYTES;
    if (limit != shared->limit)
        lsv_release(allocator, atomic_exchange(&shared->memory, NULL));
    shared->limit = limit;
    shared->n_buckets = 1;
    while ((size_t)2 * shared->n_buckets * BYTES_PER_BUCKET <= limit)
        shared->n_buckets *= 2;
    empty_entries(shared);
}

bool lsv_shared_open(lsv_shared *shared, const lsv_allocator *allocator) {
    if (shared->limit == 0 || memory_of(shared))
        return true;
    char *memory = lsv_allocate(allocator, shared->limit, 1);
    if (!memory)
        return false;
    memset(memory, 0, table_bytes(shared));
    char *none = NULL;
    if (!atomic_compare_exchange_strong(&shared->memory, &none, memory))
        lsv_release(allocator, memory);
    return true;
}

bool lsv_shared_enter(lsv_shared *shared) {
    if (!memory_of(shared))
        return false;
    unsigned visitors = atomic_load_explicit(&shared->visitors, memory_order_relaxed);
    while (!(visitors & FULL))
        if (atomic_compare_exchange_weak(&shared->visitors, &visitors, visitors + ONE_VISITOR))
            return true;
    return false;
}

void lsv_shared_leave(lsv_shared *shared) {
    if (atomic_fetch_sub(&shared->visitors, ONE_VISITOR) != ONE_VISITOR + FULL)
        return;
    empty_entries(shared);
    atomic_store(&shared->visitors, 0);
}

static uint64_t stir(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

/* Most of the bytes are masks, so long runs get Fletcher's sums, which compilers vectorise. */
static uint64_t hash_run(uint64_t hash, const char *bytes, size_t n) {
    enum {
        LANES = 4
    };
    uint64_t values[LANES];
    if (n >= 8 * sizeof values) {
        uint64_t sums[LANES] = {0};
        uint64_t sums_of_sums[LANES] = {0};
        for (; n >= sizeof values; bytes += sizeof values, n -= sizeof values) {
            memcpy(values, bytes, sizeof values);
            for (int i = 0; i < LANES; i++)
                sums_of_sums[i] += sums[i] += values[i];
        }
        for (int i = 0; i < LANES; i++)
            hash = stir(stir(hash, sums[i]), sums_of_sums[i]);
    }
    for (; n >= sizeof *values; bytes += sizeof *values, n -= sizeof *values) {
        memcpy(values, bytes, sizeof *values);
        hash = stir(hash, *values);
    }
    for (*values = 0; n > 0; n--)
        *values = *values << 8 | (unsigned char)*bytes++;
    return stir(hash, *values);
}

/* An entry that is a large part of the whole cache is not worth emptying it for. */
static lsv_entry take_room(lsv_shared *shared, size_t size) {
    if (size > shared->limit / 8)
        return 0;
    const unsigned taken = (unsigned)((sizeof(shared_entry) + size + 15) / 16 * 16);
    unsigned used = atomic_load_explicit(&shared->used, memory_order_relaxed);
    while (used + taken <= shared->limit)
        if (atomic_compare_exchange_weak(&shared->used, &used, used + taken))
            return used;
    atomic_fetch_or(&shared->visitors, FULL);
    return 0;
}

lsv_entry lsv_shared_keep(lsv_shared *shared, const uint32_t *head, size_t head_size,
                          const void *body, size_t body_size) {
    const size_t size = head_size + body_size;
    const uint64_t mixed = hash_run(hash_run(size, (const char *)head, head_size), body, body_size);
    const uint32_t hash = (uint32_t)stir(mixed, 0);
    atomic_uint *bucket =
        (atomic_uint *)(void *)memory_of(shared) + (hash & (shared->n_buckets - 1));
    unsigned newest = atomic_load_explicit(bucket, memory_order_acquire);
    lsv_entry found = newest;
    for (int i = 0; i < MOST_PROBES && found; i++) {
        const shared_entry *entry = entry_at(shared, found);
        if (entry->hash == hash && entry->size == size &&
            memcmp(entry->words, head, head_size) == 0 &&
            memcmp((const char *)entry->words + head_size, body, body_size) == 0)
            return found;
        found = entry->older;
    }

    const lsv_entry added = take_room(shared, size);
    if (!added)
        return 0;
    shared_entry *entry = entry_at(shared, added);
    atomic_init(&entry->link, 0);
    entry->hash = hash;
    entry->size = (uint32_t)size;
    memcpy(entry->words, head, head_size);
    memcpy((char *)entry->words + head_size, body, body_size);
    do
        entry->older = newest;
    while (!atomic_compare_exchange_weak(bucket, &newest, added));
    return added;
}

const uint32_t *lsv_shared_read(const lsv_shared *shared, lsv_entry entry, size_t *size) {
    *size = entry_at(shared, entry)->size;
    return entry_at(shared, entry)->words;
}

lsv_entry lsv_shared_link(const lsv_shared *shared, lsv_entry entry) {
    return atomic_load_explicit(&entry_at(shared, entry)->link, memory_order_acquire);
}

void lsv_shared_set_link(lsv_shared *shared, lsv_entry entry, lsv_entry to) {
    atomic_store_explicit(&entry_at(shared, entry)->link, to, memory_order_release);
}

/* A text that cannot be kept gets a name that no other has. */
lsv_shared_name lsv_shared_name_of(lsv_shared *shared, const uint32_t *head, size_t head_size,
                                   const void *body, size_t body_size) {
    lsv_shared_name name = {{0, 0}};
    if (lsv_shared_enter(shared)) {
        name.words[0] = lsv_shared_keep(shared, head, head_size, body, body_size);
        name.words[1] = shared->generation;
        lsv_shared_leave(shared);
    }
    if (name.words[0] == 0)
        name.words[1] = atomic_fetch_add(&shared->n_serials, 1);
    return name;
}
