/* Every vector kernel, for the instruction set that includes this: see vector.h. */
#ifndef LSV_KERNELS_SIMD_KERNELS_H
#define LSV_KERNELS_SIMD_KERNELS_H

#include "kernels/kernels.h"
#include "kernels/noise.h"
#include "kernels/simd/vector.h"

#include "kernels/simd/arithmetic.h"
#include "kernels/simd/bounds.h"
#include "kernels/simd/estimate.h"
#include "kernels/simd/scan.h"
#include "kernels/simd/search.h"
#include "kernels/simd/weights.h"

#endif
