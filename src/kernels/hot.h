#ifndef LSV_KERNELS_HOT_H
#define LSV_KERNELS_HOT_H
#define LSV_HOT
#endif
