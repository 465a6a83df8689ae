/* What a guide is made of. */
#ifndef LSV_CONSTRAINTS_GUIDE_PARTS_H
#define LSV_CONSTRAINTS_GUIDE_PARTS_H

#include "constraints/guide_budget.h"
#include "constraints/guide_grammar.h"

/* One part may be null, but not both. */
struct lsv_guide {
    lsv_allocator allocator;
    lsv_budget *budget;
    lsv_trail *trail;
};

/* A guide with no parts yet. */
lsv_status lsv_guide_new(const lsv_guide_host *host, lsv_guide **out);

#endif
