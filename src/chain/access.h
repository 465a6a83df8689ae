/* What the options layer needs from a chain beyond its public calls. */
#ifndef LSV_CHAIN_ACCESS_H
#define LSV_CHAIN_ACCESS_H

#include "base/error.h"

#include <logitsieve/chain.h>

lsv_error *lsv_chain_error_slot(lsv_chain *chain);
const lsv_allocator *lsv_chain_allocator(const lsv_chain *chain);

/* Runs `add`, which only adds to the chain, and takes back what it added if it fails. */
lsv_status lsv_chain_add_as_one(lsv_chain *chain, lsv_status (*add)(void *user), void *user);

#endif
