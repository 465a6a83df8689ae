/* Holding back the end of generation: for ever, or until the output or the text is long enough. */
#include "stages/edits.h"
#include "stages/plain.h"

enum {
    MINIMUM
};

static bool has_generated_enough(const lsv_stage *stage, const lsv_step *step) {
    return step->n_generated >= (uint64_t)stage->ints[MINIMUM];
}

static bool is_long_enough(const lsv_stage *stage, const lsv_step *step) {
    return step->n_total >= (uint64_t)stage->ints[MINIMUM];
}

#define HOLDS_END_TOKENS                                                                           \
    .list_name = "end_tokens", .has_sets = true, .needs_tokens = true, .edit = lsv_edit_list,      \
    .may_ban = true, .yields = true

const lsv_stage_kind lsv_ignore_eos_kind = {
    .name = "ignore_eos",
    HOLDS_END_TOKENS,
};

const lsv_stage_kind lsv_min_tokens_kind = {
    .name = "min_tokens",
    .ints = {[MINIMUM] = {"minimum", 0}},
    .skips_step = has_generated_enough,
    .takes_added_ends = true,
    HOLDS_END_TOKENS,
};

const lsv_stage_kind lsv_min_length_kind = {
    .name = "min_length",
    .ints = {[MINIMUM] = {"minimum", 0}},
    .skips_step = is_long_enough,
    .takes_added_ends = true,
    HOLDS_END_TOKENS,
};

lsv_stage lsv_hold_stage(const lsv_stage_kind *kind, int32_t minimum, const lsv_token *end_tokens,
                         size_t n_end_tokens) {
    return (lsv_stage){.kind = kind,
                       .ints = {[MINIMUM] = minimum},
                       .list = {.tokens = end_tokens, .count = n_end_tokens}};
}

lsv_status lsv_ignore_eos(lsv_workspace *work, float *logits, int32_t n,
                          const lsv_token *end_tokens, size_t n_end_tokens) {
    return lsv_plain_run(work, logits, n,
                         lsv_hold_stage(&lsv_ignore_eos_kind, 0, end_tokens, n_end_tokens));
}

lsv_status lsv_min_tokens(lsv_workspace *work, float *logits, int32_t n, int32_t minimum,
                          const lsv_token *end_tokens, size_t n_end_tokens, size_t n_generated) {
    return lsv_plain_run_at(work, logits, n,
                            lsv_hold_stage(&lsv_min_tokens_kind, minimum, end_tokens, n_end_tokens),
                            (lsv_step){.n_generated = n_generated});
}

lsv_status lsv_min_length(lsv_workspace *work, float *logits, int32_t n, int32_t minimum,
                          const lsv_token *end_tokens, size_t n_end_tokens, size_t n_history) {
    return lsv_plain_run_at(work, logits, n,
                            lsv_hold_stage(&lsv_min_length_kind, minimum, end_tokens, n_end_tokens),
                            (lsv_step){.n_total = n_history});
}
