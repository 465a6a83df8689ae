/* All allocation goes through here, and so through the handle's allocator. */
#ifndef LSV_BASE_MEMORY_H
#define LSV_BASE_MEMORY_H

#include <logitsieve/base.h>

/* Checks a caller's allocator, which may be null, and makes the copy that a handle keeps. */
lsv_status lsv_allocator_adopt(const lsv_allocator *given, lsv_allocator *kept);

/* Null on failure or overflow. The memory is not cleared. */
void *lsv_allocate(const lsv_allocator *allocator, size_t count, size_t item_size);

/* Accepts null, and an allocator that lives inside `memory`. */
void lsv_release(const lsv_allocator *allocator, void *memory);

/* The capacity that an array has after lsv_grow. */
static inline size_t lsv_grown_capacity(size_t capacity, size_t needed) {
    if (needed <= capacity)
        return capacity;
    return needed / 2 < capacity ? capacity * 2 : needed;
}

/* Makes room for `needed` items, at least doubling, and keeps the first `used`. `array` is the
 * address of the array's pointer. On failure it returns false and changes nothing. */
bool lsv_grow(const lsv_allocator *allocator, void *array, size_t *capacity, size_t used,
              size_t needed, size_t item_size);

#define LSV_GROW(allocator, items, capacity, used, needed)                                         \
    ((needed) <= (capacity) ||                                                                     \
     lsv_grow(allocator, &(items), &(capacity), used, needed, sizeof *(items)))

#endif
