/* What a guide is made of. */
#ifndef LSV_CHAIN_GUIDE_PARTS_H
#define LSV_CHAIN_GUIDE_PARTS_H

#include "chain/guide_budget.h"
#include "chain/guide_grammar.h"

/* One part may be null, but not both. */
struct lsv_guide {
    lsv_allocator allocator;
    lsv_budget *budget;
    lsv_trail *trail;
};

/* A guide with no parts yet. */
lsv_status lsv_guide_new(const lsv_guide_host *host, lsv_guide **out);

#endif
