/* What a chain holds. */
#ifndef LSV_CHAIN_CHAIN_H
#define LSV_CHAIN_CHAIN_H

#include "chain/access.h"
#include "chain/output.h"
#include "constraints/constraints.h"
#include "stages/stage_list.h"

/* The selecting stage's state after the token at `place` was accepted. */
typedef struct lsv_selector_entry {
    uint64_t place;
    lsv_stage_state state;
} lsv_selector_entry;

/* Oldest first, so rewinding pops them. With none, the stage is in its starting state. */
typedef struct lsv_selector_log {
    lsv_selector_entry *items;
    size_t count;
    size_t capacity;
} lsv_selector_log;

/* The token that was last sampled, and the state that accepting it leads to. */
typedef struct lsv_pending_sample {
    bool is_set;
    lsv_token token;
    lsv_stage_state state;
} lsv_pending_sample;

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
    lsv_constraints constraints;
    lsv_history history;
    lsv_output output;
    lsv_selector_log selector_log;
    lsv_pending_sample pending;
    lsv_seeding seeding;
} lsv_sequence;

/* What is added between lsv_chain_begin_stages and the commit. */
typedef struct lsv_replacement {
    bool is_open;
    lsv_stage_list stages;
    lsv_constraints constraints;
    bool has_seed;
    uint64_t seed;
    size_t n_old_notes;
} lsv_replacement;

typedef struct lsv_note {
    char text[LSV_NOTE_SIZE];
    bool is_warning;
} lsv_note;

typedef struct lsv_notes {
    lsv_note *items;
    size_t count;
    size_t capacity;
} lsv_notes;

struct lsv_chain {
    lsv_workspace work; /* first, as lsv_workspace_create requires */
    const lsv_vocab *vocab;
    bool suppresses; /* the vocabulary does, which saves a step from reading it */
    size_t reserved; /* the most that lsv_chain_reserve was given */
    lsv_sequence sequence;
    lsv_replacement replacement;
    const lsv_constraints *before_transaction; /* null outside lsv_chain_add_as_one */
    lsv_notes notes;
    const char *fallback_key; /* the option that a fallback grammar came from */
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

/* For the constraints of the chain's own sequence, or of one that it is about to have. */
static inline lsv_context lsv_context_of(lsv_chain *chain, lsv_sequence *sequence) {
    return (lsv_context){.constraints = &sequence->constraints,
                         .history = &sequence->history,
                         .ending = &sequence->output.ending,
                         .vocab = chain->vocab,
                         .n_vocab = chain->work.n_vocab,
                         .reserved = chain->reserved,
                         .spare_mask = chain->work.mask,
                         .allocator = &chain->work.allocator,
                         .error = &chain->work.error};
}

/* For the set that additions go to: the new one, while the stages are being replaced. */
static inline lsv_context lsv_context_for_adding(lsv_chain *chain) {
    lsv_context context = lsv_context_of(chain, &chain->sequence);
    if (chain->replacement.is_open)
        context.constraints = &chain->replacement.constraints;
    return context;
}

/* For every change that could change what this step samples. */
static inline void lsv_chain_clear_pending(lsv_chain *chain) {
    chain->sequence.pending = (lsv_pending_sample){0};
}

/* Makes all the room that these stages need to run over a history of that length, so that neither
 * sampling nor accepting allocates until then. */
lsv_status lsv_sequence_fit(lsv_sequence *sequence, lsv_stage_list *stages, size_t length,
                            lsv_workspace *work);

/* The history as the stages see it, for lsv_stage_list_follow and lsv_stage_list_rebuild. */
static inline lsv_past lsv_past_of(const lsv_history *history) {
    const uint64_t n_prompt = lsv_output_start(history) - history->dropped;
    return (lsv_past){history->tokens, history->length, (size_t)n_prompt};
}

static inline void lsv_chain_rebuild_stages(lsv_chain *chain) {
    lsv_stage_list_rebuild(&chain->sequence.stages, lsv_past_of(&chain->sequence.history),
                           chain->work.n_vocab);
}

/* Gives the end tokens that have been added to the chain to those of its stages that take them. */
lsv_status lsv_chain_share_end_tokens(lsv_chain *chain, lsv_stage_list *stages);

/* The same for a vocabulary's, and for all its stages, replacements included. */
lsv_status lsv_chain_share_vocab_ends(lsv_chain *chain, const lsv_vocab *vocab);

void lsv_sequence_free(lsv_sequence *sequence, const lsv_allocator *allocator);

/* Accepts a token of the vocabulary. `pending` stands in for the chain's own. */
lsv_status lsv_chain_advance(lsv_chain *chain, lsv_token token, const lsv_pending_sample *pending);

/* Whether the engine must act on the token that was just accepted before another follows it. */
bool lsv_chain_needs_engine(lsv_chain *chain, lsv_token token);

/* The step that comes next. */
lsv_step lsv_chain_step(lsv_chain *chain);

#endif
