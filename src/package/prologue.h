/* What the Meson build does with flags, the amalgamation does here. It comes before every header,
 * because the intrinsics' own inline functions must round like the rest. */

/* Seeded tokens depend on every rounding. gcc tells when a flag would change one. */
#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__) ||           \
    (defined(__GCC_IEC_559) && __GCC_IEC_559 == 0 && !defined(__SOFTFP__))
#error "logitsieve needs IEEE arithmetic: compile it with -fno-fast-math -ffp-contract=off"
#endif

#if defined(__clang__)
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wignored-pragmas"
#pragma float_control(precise, on)
#pragma clang diagnostic pop
#pragma clang fp reassociate(off) contract(off)
#elif defined(__GNUC__)
#pragma GCC optimize("fp-contract=off")
#elif defined(_MSC_VER)
#pragma float_control(precise, on)
#pragma fp_contract(off)
#else
#pragma STDC FP_CONTRACT OFF
#endif

#ifdef _WIN32
#define _CRT_RAND_S
#endif

#if defined(__GNUC__) && defined(__x86_64__)
#define LSV_HAVE_X86_KERNELS
#include <immintrin.h>
#elif defined(__GNUC__) && defined(__aarch64__) && !defined(__AARCH64EB__)
#define LSV_HAVE_NEON_KERNELS
#endif

/* MinGW's gcc spills vectors to a stack that it does not align for them, so the assembler is told
 * to write each aligned move as an unaligned one. */
#if defined(_WIN64) && defined(LSV_HAVE_X86_KERNELS) && !defined(__clang__)
#define LSV_ASSEMBLE_AS(from, to) __asm__(".macro " #from " all:vararg\n" #to " \\all\n.endm")
LSV_ASSEMBLE_AS(vmovaps, vmovups);
LSV_ASSEMBLE_AS(vmovapd, vmovupd);
LSV_ASSEMBLE_AS(vmovdqa, vmovdqu);
LSV_ASSEMBLE_AS(vmovdqa32, vmovdqu32);
LSV_ASSEMBLE_AS(vmovdqa64, vmovdqu64);
#endif

/* Each instruction set applies to its own kernels alone, so the file runs on any CPU. */
#define LSV_PRAGMA(text) _Pragma(#text)
#ifdef __clang__
#define LSV_BEGIN_TARGET(features)                                                                 \
    LSV_PRAGMA(clang attribute push(__attribute__((target(features))), apply_to = function))
#define LSV_END_TARGET LSV_PRAGMA(clang attribute pop)
#else
#define LSV_BEGIN_TARGET(features) LSV_PRAGMA(GCC push_options) LSV_PRAGMA(GCC target(features))
#define LSV_END_TARGET LSV_PRAGMA(GCC pop_options)
#endif

/* clang does not tell, and some flags beat its pragmas, so the assembler looks at what it made.
 * Two values that IEEE arithmetic keeps apart share a register only if clang took them for one. */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define LSV_REFUSE                                                                                 \
    "\n.error \"logitsieve needs IEEE arithmetic: "                                                \
    "compile it with -fno-fast-math -ffp-contract=off\"\n.endif"
#define LSV_REQUIRE_UNKNOWN(x) __asm__(".if %c0" LSV_REFUSE ::"i"(__builtin_constant_p(x)))
#ifdef __x86_64__
#define LSV_REQUIRE_DISTINCT(a, b) __asm__(".ifc %0,%1" LSV_REFUSE ::"x"(a), "x"(b))
__attribute__((target("fma")))
#else
#define LSV_REQUIRE_DISTINCT(a, b) __asm__(".ifc %0,%1" LSV_REFUSE ::"w"(a), "w"(b))
#endif
__attribute__((used)) static void
lsv_require_ieee_arithmetic(float x, float y, float z) {
    LSV_REQUIRE_DISTINCT(x * y + z, __builtin_fmaf(x, y, z));
    LSV_REQUIRE_DISTINCT(x / 3.0f, x * (1.0f / 3.0f));
    LSV_REQUIRE_DISTINCT(y + 0.0f, y);
    LSV_REQUIRE_UNKNOWN(z == __builtin_inff());
    LSV_REQUIRE_UNKNOWN(z != z);
}
#endif
