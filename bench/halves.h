/* Rounding a row to 16 bits, as a model that computes in them would leave it. */
#ifndef BENCH_HALVES_H
#define BENCH_HALVES_H

#include <logitsieve/chain.h>

/* The nearest LSV_F16 or LSV_BF16 value: returns its bits, and writes it as a float. */
uint16_t round_to_half(float value, lsv_logit_type type, float *widened);

#endif
