/* Public structs start with their size, and grow at their end. A caller's may come from an older
 * header or a newer one, so the library works on a copy of its own and never on the original. */
#ifndef LSV_BASE_STRUCTS_H
#define LSV_BASE_STRUCTS_H

#include "base/error.h"

/* The size of a struct when `field` was its last. */
#define LSV_SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)NULL)->field))

/* Copies `given`, which has at least `first_size` bytes. Fields that it lacks become zero, and
 * those that this version lacks must be zero. */
lsv_status lsv_read_struct(void *own, size_t own_size, size_t first_size, const void *given,
                           const char *name, lsv_error *error);

/* `last` is the last field, but for a reserved one, that the type had when it was
 * first released. */
#define LSV_READ_STRUCT(type, last, own, given, error)                                             \
    lsv_read_struct(own, sizeof(type), LSV_SIZE_THROUGH(type, last), given, #type, error)

/* A reserved field is one that this version lacks. */
lsv_status lsv_check_reserved(int32_t reserved, const char *name, lsv_error *error);

/* Copies the fields that `given` has back to it. It has been read, and keeps its size. */
void lsv_write_struct(void *given, const void *own, size_t own_size);

/* Element i of a caller's array, which is as widely spaced as the caller's header made it. */
static inline void *lsv_struct_at(const void *array, size_t i) {
    return array ? (char *)array + i * *(const size_t *)array : NULL;
}

#endif
