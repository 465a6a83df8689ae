#include "base/structs.h"

#include <string.h>

static size_t shared_size(const void *given, size_t own_size) {
    const size_t size = *(const size_t *)given;
    return size < own_size ? size : own_size;
}

lsv_status lsv_check_reserved(int32_t reserved, const char *name, lsv_error *error) {
    if (reserved != 0)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "%s sets a reserved field, or one that logitsieve " LSV_VERSION " lacks",
                        name);
    return LSV_OK;
}

lsv_status lsv_read_struct(void *own, size_t own_size, size_t first_size, const void *given,
                           const char *name, lsv_error *error) {
    enum {
        LARGEST_STRUCT = 1024 /* anything above is a size that was never set */
    };
    if (!given)
        return LSV_FAIL_NULL(error, name);
    const size_t size = *(const size_t *)given;
    if (size < first_size || size > LARGEST_STRUCT)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "%s has size %zu, not %zu: start it from its LSV_*_INIT macro", name, size,
                        own_size);
    for (size_t i = own_size; i < size; i++)
        LSV_TRY(lsv_check_reserved(((const unsigned char *)given)[i], name, error));
    if (size < own_size)
        memset(own, 0, own_size);
    memcpy(own, given, shared_size(given, own_size));
    *(size_t *)own = own_size;
    return LSV_OK;
}

void lsv_write_struct(void *given, const void *own, size_t own_size) {
    memcpy((size_t *)given + 1, (const size_t *)own + 1,
           shared_size(given, own_size) - sizeof(size_t));
}
