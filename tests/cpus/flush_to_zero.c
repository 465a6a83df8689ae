/* Linked into a host that is built with -ffast-math, whose start-up code turns on flush-to-zero.
 * It fails the program if that did not happen, or if the library turned it off. */
#include <float.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((destructor)) static void require_flush_to_zero(void) {
    volatile float least_normal = FLT_MIN;
    const float half = least_normal * 0.5f;
    uint32_t bits;
    memcpy(&bits, &half, sizeof bits);
    if (bits != 0) {
        fputs("this host does not flush subnormals to zero\n", stderr);
        _Exit(1);
    }
}
