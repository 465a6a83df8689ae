#include "base/memory.h"

#include "base/structs.h"

#include <stdlib.h>
#include <string.h>

static void *system_allocate(void *user, size_t bytes) {
    (void)user;
    return malloc(bytes);
}

static void system_release(void *user, void *memory) {
    (void)user;
    free(memory);
}

lsv_status lsv_allocator_adopt(const lsv_allocator *given, lsv_allocator *kept) {
    if (!given) {
        *kept = (lsv_allocator){sizeof *kept, system_allocate, system_release, NULL};
        return LSV_OK;
    }
    LSV_TRY(LSV_READ_STRUCT(lsv_allocator, user, kept, given, NULL));
    return kept->allocate && kept->release ? LSV_OK : LSV_ERROR_NULL;
}

void *lsv_allocate(const lsv_allocator *allocator, size_t count, size_t item_size) {
    if (count > SIZE_MAX / item_size)
        return NULL;
    /* Never 0 bytes, for which null would not mean failure. */
    return allocator->allocate(allocator->user, count ? count * item_size : 1);
}

void lsv_release(const lsv_allocator *allocator, void *memory) {
    if (memory)
        allocator->release(allocator->user, memory);
}

bool lsv_grow(const lsv_allocator *allocator, void *array, size_t *capacity, size_t used,
              size_t needed, size_t item_size) {
    if (needed <= *capacity)
        return true;
    const size_t grown = lsv_grown_capacity(*capacity, needed);
    void *fresh = lsv_allocate(allocator, grown, item_size);
    if (!fresh)
        return false;
    void *old;
    memcpy(&old, array, sizeof old);
    if (used > 0)
        memcpy(fresh, old, used * item_size);
    lsv_release(allocator, old);
    memcpy(array, &fresh, sizeof fresh);
    *capacity = grown;
    return true;
}
