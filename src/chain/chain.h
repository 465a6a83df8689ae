/* What a chain holds. */
#ifndef LSV_CHAIN_CHAIN_H
#define LSV_CHAIN_CHAIN_H

#include "chain/access.h"
#include "constraints/guide.h"
#include "stages/stage_list.h"

/* The selecting stage's state after the token at `place` was accepted. */
typedef struct lsv_lesson {
    uint64_t place;
    lsv_stage_state state;
} lsv_lesson;

/* Oldest first, so rewinding pops them. With none, the stage is in its starting state. */
typedef struct lsv_lessons {
    lsv_lesson *items;
    size_t count;
    size_t capacity;
} lsv_lessons;

/* The token that was last sampled, and the state that accepting it leads to. */
typedef struct lsv_note {
    bool is_set;
    lsv_token token;
    lsv_stage_state state;
} lsv_note;

typedef struct lsv_seeding {
    uint64_t seed;
    uint64_t stream;
    uint64_t position_offset; /* from the history's end, modulo 2^64 */
    uint64_t own_seed;        /* from lsv_chain_seed, for requests that bring none */
    bool has_own_seed;
} lsv_seeding;

/* All that copying and saving carry over. */
typedef struct lsv_sequence {
    lsv_stage_list stages;
    lsv_guide *guide; /* may be null */
    lsv_history history;
    lsv_lessons lessons;
    lsv_note note;
    lsv_seeding seeding;
} lsv_sequence;

/* What is gathered between lsv_chain_begin_stages and the commit. */
typedef struct lsv_replacement {
    bool is_open;
    lsv_stage_list stages;
    lsv_guide *guide;
    bool has_seed;
    uint64_t seed;
} lsv_replacement;

struct lsv_chain {
    lsv_workspace work; /* first, as lsv_workspace_create requires */
    const lsv_vocab *vocab;
    size_t reserved; /* the most that lsv_chain_reserve was given */
    lsv_sequence sequence;
    lsv_replacement replacement;
};

/* Refuses a null chain, and one whose stages are being replaced. */
static inline lsv_status lsv_chain_check_ready(lsv_chain *chain) {
    if (!chain)
        return LSV_ERROR_NULL;
    if (chain->replacement.is_open)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_ORDER,
                        "the stages are being replaced: commit or cancel first");
    return LSV_OK;
}

static inline lsv_guide_host lsv_host_of(lsv_chain *chain, const lsv_history *history) {
    return (lsv_guide_host){&chain->work.allocator, chain->vocab, history, chain->work.n_vocab,
                            &chain->work.error};
}

/* Makes all the room that these stages need to run over a history of that length, so that neither
 * sampling nor accepting allocates until then. */
lsv_status lsv_sequence_fit(lsv_sequence *sequence, const lsv_stage_list *stages, size_t length,
                            lsv_workspace *work);

/* Extends lsv_chain_reserve's promise to a guide, which may be null, that has come since. */
lsv_status lsv_chain_reserve_guide(lsv_chain *chain, lsv_guide *guide, const lsv_history *history);

void lsv_sequence_free(lsv_sequence *sequence, const lsv_allocator *allocator);

/* Accepts a token of the vocabulary. `note` stands in for the chain's own. */
lsv_status lsv_chain_advance(lsv_chain *chain, lsv_token token, const lsv_note *note);

/* The step that comes next. */
lsv_step lsv_chain_step(lsv_chain *chain);

#endif
