/* Stop strings: they end the output, hold back text that may be their start, and mask nothing. */
#ifndef LSV_CONSTRAINTS_STOP_H
#define LSV_CONSTRAINTS_STOP_H

#include "constraints/constraint.h"

/* *out stays null if every string is empty. On failure too, the caller frees any *out. */
lsv_status lsv_stop_new(const char *const *strings, size_t n, const lsv_context *context,
                        lsv_constraint **out);

/* Null if `self` is, or if it has no string of that index. */
const char *lsv_stop_string(const lsv_constraint *self, uint32_t index);

#endif
