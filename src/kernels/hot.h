/* The code of a common step, side by side, so that it can be fetched in one go.
 *
 * A forward pass on the same core leaves none of it in cache, and fetching it a line at a time, as
 * it runs, costs many times what reading the row does. ELF linkers collect a named section and mark
 * its ends by themselves. Elsewhere these macros do nothing, and only such a step is slower. */
#ifndef LSV_KERNELS_HOT_H
#define LSV_KERNELS_HOT_H

#include <stddef.h>
#include <stdint.h>

/* clang-format off */
#if defined(__GNUC__) && defined(__ELF__)
#define LSV_HOT_IN(name) __attribute__((section(#name)))
#define LSV_PREFETCH_CODE(name)                                                                    \
    do {                                                                                           \
        __attribute__((visibility("hidden"))) extern const char __start_##name[], __stop_##name[]; \
        lsv_prefetch(__start_##name, (uintptr_t)__stop_##name - (uintptr_t)__start_##name);        \
    } while (0)
#else
#define LSV_HOT_IN(name)
#define LSV_PREFETCH_CODE(name) (void)0
#endif
/* clang-format on */

/* For a function that a common step runs: up to the scan, or after it. The later ones are fetched
 * only then, so as not to push the row out of the nearest cache. Each kernel set has a section of
 * its own for them. */
#define LSV_HOT_FIRST LSV_HOT_IN(lsv_hot_first)
#define LSV_HOT LSV_HOT_IN(lsv_hot)

/* For one that it does not, which would otherwise be inlined into a hot one. */
#ifdef __GNUC__
#define LSV_APART __attribute__((noinline))
#else
#define LSV_APART
#endif

/* A model with a smaller vocabulary than this is too small to push code out of the cache. */
#define LSV_PREFETCH_FROM_VOCAB 8192

static inline void lsv_prefetch(const void *start, size_t size) {
#ifdef __GNUC__
    enum {
        CACHE_LINE = 64
    };
    _Pragma("GCC unroll 4") for (size_t i = 0; i < size; i += CACHE_LINE) {
        __builtin_prefetch((const char *)start + i, 0, 2);
        __asm__ volatile(""); /* or gcc drops the caller, as a function with no effect */
    }
#else
    (void)start;
    (void)size;
#endif
}

#endif
