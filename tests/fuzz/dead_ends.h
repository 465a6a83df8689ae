/* For the targets whose grammars are pruned. */
#ifndef TESTS_FUZZ_DEAD_ENDS_H
#define TESTS_FUZZ_DEAD_ENDS_H

#include "fuzz.h"

/* Every mask on the way allows something. */
static inline void require_no_dead_end(const lsv_grammar *grammar, input path) {
    lsv_matcher *matcher;
    uint32_t mask[TOY_WORDS];
    REQUIRE_OK(lsv_matcher_new(grammar, &matcher));
    for (int step = 0; step < 40 && lsv_matcher_mask(matcher, mask, TOY_WORDS) == LSV_OK; step++) {
        lsv_token token = path.left ? take_byte(&path) : '"';
        for (int tried = 0; !(mask[token / 32] >> token % 32 & 1); tried++) {
            REQUIRE(tried < TOY_SIZE);
            token = (token + 1) % TOY_SIZE;
        }
        if (token == TOY_EOS || lsv_matcher_accept(matcher, token) != LSV_OK)
            break;
    }
    lsv_matcher_free(matcher);
}

#endif
