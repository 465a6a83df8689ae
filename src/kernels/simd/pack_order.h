/* For sets with no packing instruction: nibble i of entry m is the place of m's ith set bit. */
#ifndef LSV_KERNELS_SIMD_PACK_ORDER_H
#define LSV_KERNELS_SIMD_PACK_ORDER_H

#include <stdint.h>

/* Each macro lists the entries for one more low bit: first without it, then with its place pushed
 * in front of the places of the higher bits. */
#define ORDER_0(higher) (higher), (higher) << 4
#define ORDER_1(higher) ORDER_0(higher), ORDER_0((higher) << 4 | 1)
#define ORDER_2(higher) ORDER_1(higher), ORDER_1((higher) << 4 | 2)
#define ORDER_3(higher) ORDER_2(higher), ORDER_2((higher) << 4 | 3)
#define ORDER_4(higher) ORDER_3(higher), ORDER_3((higher) << 4 | 4)
#define ORDER_5(higher) ORDER_4(higher), ORDER_4((higher) << 4 | 5)
#define ORDER_6(higher) ORDER_5(higher), ORDER_5((higher) << 4 | 6)

static const uint32_t pack_order[256] = {ORDER_6(UINT32_C(0)), ORDER_6(UINT32_C(7))};

#endif
