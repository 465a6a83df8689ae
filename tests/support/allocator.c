#include "support/support.h"

/* Each block starts with its size, padded so that the rest is aligned like malloc. */
typedef union block_header {
    size_t bytes;
    max_align_t alignment;
} block_header;

static void *allocate(void *user, size_t bytes) {
    test_allocator *allocator = user;
    const size_t call = allocator->calls++;
    if (call >= allocator->fail_from && call < allocator->fail_until) {
        allocator->refused++;
        return NULL;
    }
    block_header *block = malloc(sizeof *block + bytes);
    if (!block)
        return NULL;
    block->bytes = bytes;
    allocator->live_blocks++;
    allocator->live_bytes += bytes;
    if (allocator->live_bytes > allocator->peak_bytes)
        allocator->peak_bytes = allocator->live_bytes;
    return memset(block + 1, 0xa5, bytes);
}

static void release(void *user, void *memory) {
    test_allocator *allocator = user;
    if (!memory)
        fail_with("the allocator was asked to release null");
    block_header *block = (block_header *)memory - 1;
    allocator->live_blocks--;
    allocator->live_bytes -= block->bytes;
    free(block);
}

void test_allocator_init(test_allocator *allocator) {
    *allocator = (test_allocator){.base = {sizeof(lsv_allocator), allocate, release, allocator}};
}

void test_allocator_fail(test_allocator *allocator, size_t after, bool persistently) {
    allocator->refused = 0;
    allocator->fail_from = allocator->calls + after;
    allocator->fail_until = persistently ? SIZE_MAX : allocator->fail_from + 1;
}

void test_allocator_heal(test_allocator *allocator) {
    allocator->fail_from = allocator->fail_until = 0;
}
