/* Takes the place of the library's dispatch, so that the emulated AVX-512 kernels run anywhere. */
#include "kernels/kernels.h"

#include <stdio.h>
#include <string.h>

unsigned long long simde_loads;

__attribute__((destructor)) static void show_that_they_ran(void) {
    printf("AVX-512 through SIMDe: %llu loads\n", simde_loads);
}

const lsv_kernels *lsv_kernels_best(void) {
    return &lsv_kernels_avx512;
}

lsv_status lsv_kernels_by_name(const char *name, const lsv_kernels **out, lsv_error *error) {
    const bool is_scalar = strcmp(name, "scalar") == 0;
    if (!is_scalar && strcmp(name, "avx512") != 0)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED, "this test has only scalar and avx512");
    *out = is_scalar ? &lsv_kernels_scalar : &lsv_kernels_avx512;
    return LSV_OK;
}
