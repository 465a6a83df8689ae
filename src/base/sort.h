/* Shell sort, for where nothing may be allocated, as qsort may. */
#ifndef LSV_BASE_SORT_H
#define LSV_BASE_SORT_H

#include <logitsieve/base.h>

static inline void lsv_swap_bytes(unsigned char *a, unsigned char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        const unsigned char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

static inline void lsv_shell_sort(void *items, size_t n, size_t size,
                                  bool (*precedes)(const void *a, const void *b)) {
    unsigned char *bytes = items;
    for (size_t gap = n; gap > 1;) {
        gap = gap < 5 ? 1 : gap * 5 / 11;
        for (size_t i = gap; i < n; i++)
            for (size_t j = i; j >= gap && precedes(bytes + j * size, bytes + (j - gap) * size);
                 j -= gap)
                lsv_swap_bytes(bytes + j * size, bytes + (j - gap) * size, size);
    }
}

#endif
