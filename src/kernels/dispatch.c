/* Which kernel sets this build has, and which of them this CPU can run. */
#include "kernels/kernels.h"

#include <string.h>

#ifdef LSV_HAVE_X86_KERNELS
#include <cpuid.h>
#include <stdatomic.h>

enum x86_level {
    X86_UNPROBED,
    X86_BASELINE,
    X86_AVX2,
    X86_AVX512
};

static bool has_all(unsigned flags, unsigned wanted) {
    return (flags & wanted) == wanted;
}

static enum x86_level probe_x86(void) {
    unsigned eax = 0;
    unsigned ebx = 0;
    unsigned ecx = 0;
    unsigned edx = 0;
    if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) ||
        !has_all(ecx, bit_OSXSAVE | bit_AVX | bit_F16C | bit_FMA | bit_POPCNT))
        return X86_BASELINE;

    /* The system must also save the wider registers when it switches threads. */
    const unsigned ymm_state = 0x06;
    const unsigned zmm_state = 0xe6;
    unsigned saved = 0;
    __asm__ volatile("xgetbv" : "=a"(saved), "=d"(edx) : "c"(0));
    if (!has_all(saved, ymm_state) || !__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) ||
        !has_all(ebx, bit_AVX2))
        return X86_BASELINE;
    return has_all(saved, zmm_state) && has_all(ebx, bit_AVX512F) ? X86_AVX512 : X86_AVX2;
}

/* Cached, because CPUID takes microseconds in a virtual machine. Racing probes agree. */
static enum x86_level cached_x86_level(void) {
    static atomic_int cached;
    int level = atomic_load_explicit(&cached, memory_order_relaxed);
    if (level == X86_UNPROBED) {
        level = (int)probe_x86();
        atomic_store_explicit(&cached, level, memory_order_relaxed);
    }
    return (enum x86_level)level;
}
#endif

enum {
    MOST_SETS = 3
};

/* The sets that can run here, slowest first. */
static size_t usable_sets(const lsv_kernels *sets[MOST_SETS]) {
    size_t n = 0;
    sets[n++] = &lsv_kernels_scalar;
#ifdef LSV_HAVE_X86_KERNELS
    if (cached_x86_level() >= X86_AVX2)
        sets[n++] = &lsv_kernels_avx2;
    if (cached_x86_level() >= X86_AVX512)
        sets[n++] = &lsv_kernels_avx512;
#endif
#ifdef LSV_HAVE_NEON_KERNELS
    sets[n++] = &lsv_kernels_neon;
#endif
    return n;
}

const lsv_kernels *lsv_kernels_best(void) {
    const lsv_kernels *sets[MOST_SETS];
    return sets[usable_sets(sets) - 1];
}

lsv_status lsv_kernels_by_name(const char *name, const lsv_kernels **out, lsv_error *error) {
    if (!name)
        return LSV_FAIL_NULL(error, "the kernel set's name");
    const lsv_kernels *sets[MOST_SETS];
    const size_t n = usable_sets(sets);
    for (size_t i = 0; i < n; i++) {
        if (strcmp(name, sets[i]->name) == 0) {
            *out = sets[i];
            return LSV_OK;
        }
    }
    if (strcmp(name, "avx2") == 0 || strcmp(name, "avx512") == 0 || strcmp(name, "neon") == 0)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "this CPU or build cannot run the %s kernels; its best are %s", name,
                        sets[n - 1]->name);
    return LSV_FAIL(error, LSV_ERROR_NAME,
                    "no kernel set is called %s; there are scalar, avx2, avx512 and neon",
                    lsv_show_text(name, strlen(name)).text);
}
