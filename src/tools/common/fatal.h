/* A tool has nothing to recover, so these end the program with a message. */
#ifndef LSV_TOOLS_COMMON_FATAL_H
#define LSV_TOOLS_COMMON_FATAL_H

#include <logitsieve/chain.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* Zeroed memory. Release it with free. */
#define NEW_ARRAY(type, count) ((type *)allocate_or_die(count, sizeof(type)))
void *allocate_or_die(size_t count, size_t item_size);

/* For a call with no handle to hold its message. */
static inline void must(lsv_status status) {
    if (status != LSV_OK)
        die("%s", lsv_status_text(status));
}

static inline void chain_must(const lsv_chain *chain, lsv_status status) {
    if (status != LSV_OK)
        die("%s", lsv_chain_error(chain));
}

#endif
