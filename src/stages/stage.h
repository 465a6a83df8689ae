/* What a stage is. docs/contributing.md shows how to add one. */
#ifndef LSV_STAGES_STAGE_H
#define LSV_STAGES_STAGE_H

#include "base/mask.h"
#include "candidates/candidates.h"
#include "candidates/estimate.h"
#include "stages/sequence_trie.h"

#include <logitsieve/stages.h>

/* A stage has up to this many float parameters, and as many integer ones. */
#define LSV_STAGE_PARAMS 3

/* Sequences of tokens, as stages.h describes them, each with an optional value. */
typedef struct lsv_list {
    const lsv_token *tokens;
    const size_t *lengths;
    const float *values;
    size_t count;
} lsv_list;

typedef struct lsv_stage_kind lsv_stage_kind;

/* Every kind keeps its parameters in this one shape, so that checking, comparing, copying and
 * saving are written once. Only its derived state changes after it is checked. */
typedef struct lsv_stage {
    const lsv_stage_kind *kind;
    float reals[LSV_STAGE_PARAMS];
    int32_t ints[LSV_STAGE_PARAMS];
    lsv_list list;
    lsv_stage_callback callback;
    void *user;

    /* Filled in by lsv_stage_check and lsv_stage_fill_sets. */
    bool is_on;
    size_t n_tokens;         /* in the whole list */
    size_t longest;          /* of its sequences */
    const uint32_t *singles; /* a mask of the sequences of one token; null for an empty list */
    const uint32_t *heads;   /* a mask of the first tokens of the others */

    /* Filled in by a chain. */
    uint32_t ordinal;       /* how many earlier stages of this kind are on */
    uint32_t repeats;       /* 1 + the index of an equal stage whose storage it borrows, or 0 */
    void *storage;          /* holds the list, the masks and the trie */
    lsv_sequence_trie trie; /* of the longer sequences; empty in a plain function */
    void *derived;          /* null if it keeps none, as when it runs as a plain function */
    size_t derived_room;
} lsv_stage;

/* What a selecting stage remembers from step to step. */
typedef struct lsv_stage_state {
    double values[2];
} lsv_stage_state;

/* The history as a stage sees it. */
typedef struct lsv_past {
    const lsv_token *tokens;
    size_t length;
    size_t n_prompt;
} lsv_past;

/* Everything about one step but its logits. */
typedef struct lsv_step {
    lsv_workspace *work;
    const lsv_token *history;
    size_t n_history;
    size_t n_prompt;      /* of the history */
    uint64_t n_generated; /* these two include tokens that the history has dropped */
    uint64_t n_total;
    uint64_t noise;
    const double *coin; /* null, or a caller's coin in place of the noise's */
    lsv_stage_state state;
    const lsv_vocab *vocab; /* or null */
} lsv_step;

/* Where a sparse stage sends its edits: to candidates, to the sieve's row, or to a device. */
typedef struct lsv_editor {
    void (*edit)(void *target, lsv_token token, lsv_edit_op op, float value);
    void *target;
} lsv_editor;

/* Where a token's logit can be changed, or null if the token has been packed away. */
typedef struct lsv_logit_finder {
    float *(*find)(void *target, lsv_token token);
    void *target;
} lsv_logit_finder;

/* What comes before a token, greatest first and equals by id. */
typedef struct lsv_rank {
    int32_t least_count;
    int32_t most_count;
    lsv_interval mass;
} lsv_rank;

/* A token that has won a race which the stage had no part in. */
typedef struct lsv_contender {
    lsv_token token;
    float z;
    lsv_band running;     /* the logits that are still in the race */
    const lsv_rank *rank; /* null, unless the tokens are in order. Then `running` need not move */
} lsv_contender;

typedef enum lsv_verdict {
    LSV_UNSURE,
    LSV_KEPT,
    LSV_REMOVED /* and `running` now leaves out its logit, and any others that are surely removed */
} lsv_verdict;

/* The greatest logits, in descending order. */
typedef struct lsv_greatest {
    const float *z;
    int32_t n;
    bool is_all; /* if not, any number of lesser or equal ones may follow, or none */
} lsv_greatest;

/* A count that is from `least` to `most`. With `most` 0, nothing is known. */
typedef struct lsv_count_range {
    int32_t least;
    int32_t most;
} lsv_count_range;

typedef struct lsv_real_param {
    const char *name;
    float least;
    float most;
} lsv_real_param;

typedef struct lsv_int_param {
    const char *name;
    int32_t least;
} lsv_int_param;

/* A kind sets only the fields that it needs. Saved state holds the name, and the parameters in
 * this order, so neither may change. */
struct lsv_stage_kind {
    const char *name;
    lsv_real_param reals[LSV_STAGE_PARAMS];
    lsv_int_param ints[LSV_STAGE_PARAMS];

    const char *list_name; /* null if it takes no list */
    bool has_lengths;
    bool has_values;
    bool has_sets; /* it uses `singles` or `heads` */
    bool has_trie;
    bool needs_tokens;
    bool needs_callback;
    bool takes_added_ends; /* its list gets every end token of its chain */

    bool may_ban;         /* for an `edit` */
    bool yields;          /* its `edit` does nothing when only its listed tokens are left */
    bool leaves_the_rest; /* it only removes tokens, and none beyond its reach */
    bool may_remove_max;  /* for a `judge` */
    bool selects;   /* it shapes the candidates like any other, and the draw follows at once */
    unsigned needs; /* the LSV_KNOW_* values that `reach` reads */

    /* Whether it does nothing at all, and whether it does nothing at this step. */
    bool (*is_off)(const lsv_stage *stage);
    bool (*skips_step)(const lsv_stage *stage, const lsv_step *step);
    /* The window that it gives to lsv_find_repeats; -1 is all history. */
    int32_t (*repeat_window)(const lsv_stage *stage);

    /* Derived state follows from the history alone, so it is never saved or compared. For a history
     * of up to `length` tokens it takes `derived_size` bytes, which may be 0, and which may move.
     * `restart` makes it that of an empty history. `follow` brings it to one that has grown or
     * shrunk at its end; rewound tokens are still readable. */
    size_t (*derived_size)(const lsv_stage *stage, int32_t n_vocab, size_t length);
    void (*restart)(const lsv_stage *stage, int32_t n_vocab);
    void (*follow)(const lsv_stage *stage, lsv_past past);

    /* A stage that changes few tokens has `edit` alone. */
    void (*edit)(const lsv_stage *stage, const lsv_step *step, lsv_editor editor);
    /* Its edits in a form that can wait, or one with null counts. */
    lsv_lowering (*lowering)(const lsv_stage *stage);
    /* Its `apply`, if that changes only its listed tokens, in a way that no edit can express. */
    void (*revalue)(const lsv_stage *stage, const lsv_step *step, lsv_logit_finder finder);

    /* `reach` lets the sieve gather little. Without `apply`, the stage keeps just its reach. */
    lsv_reach (*reach)(const lsv_stage *stage, const lsv_step *step, const lsv_summary *summary);
    lsv_status (*apply)(const lsv_stage *stage, const lsv_step *step, lsv_candidates *candidates);

    /* The sieve has the sums as intervals first. A floor must be monotone in each sum, and then
     * needs no more. A stage that reaches by mass judges one token, and one that only divides gives
     * an interval that holds its temperature when `count` tokens are present. */
    lsv_verdict (*judge)(const lsv_stage *stage, lsv_estimate *estimate, lsv_contender *contender);
    lsv_interval (*temperatures)(const lsv_stage *stage, const lsv_estimate *estimate,
                                 int32_t count);

    /* A stage that keeps some of the greatest tokens says how many, and exactly if it sees them
     * all. It is shown `n_greatest` at first. */
    lsv_count_range (*count_kept)(const lsv_stage *stage, lsv_greatest greatest);
    int32_t n_greatest;

    /* What a stage makes of each logit. It keeps the maximum's, and below that it keeps order.
     * If it lowers one logit, it raises no lesser one. */
    float (*curve)(const lsv_stage *stage, float max, float z);

    /* For a selecting stage: `next_state` gives the state that accepting the drawn candidate leads
     * to. */
    lsv_stage_state (*first_state)(const lsv_stage *stage);
    lsv_stage_state (*next_state)(const lsv_stage *stage, const lsv_step *step,
                                  lsv_candidates *candidates, int32_t drawn);
};

/* Refuses bad parameters, and fills in what follows from good ones. */
lsv_status lsv_stage_check(lsv_stage *stage, int32_t n_vocab, lsv_error *error);

/* How many mask words the stage's sets take, and building them there. */
size_t lsv_stage_set_words(const lsv_stage *stage, int32_t n_vocab);
void lsv_stage_fill_sets(lsv_stage *stage, int32_t n_vocab, uint32_t *words);

/* The longest window that it searches for repeats, in a history of that length. */
size_t lsv_stage_repeat_window(const lsv_stage *stage, size_t n_history);

static inline bool lsv_stage_acts(const lsv_stage *stage, const lsv_step *step) {
    return stage->is_on && !(stage->kind->skips_step && stage->kind->skips_step(stage, step));
}

/* Applies a stage that acts to candidates of which at least one is present. */
lsv_status lsv_stage_apply(const lsv_stage *stage, const lsv_step *step,
                           lsv_candidates *candidates);

static inline size_t lsv_list_length(const lsv_list *list, size_t i) {
    return list->lengths ? list->lengths[i] : 1;
}

static inline int32_t lsv_at_least_one(int32_t min_keep) {
    return min_keep > 1 ? min_keep : 1;
}

/* For kinds whose first float turns them off at 0 or at 1, and for those that only have a list. */
bool lsv_first_real_is_zero(const lsv_stage *stage);
bool lsv_first_real_is_one(const lsv_stage *stage);
bool lsv_first_int_is_zero(const lsv_stage *stage);
bool lsv_list_is_empty(const lsv_stage *stage);

#endif
