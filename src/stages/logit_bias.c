/* Logit bias: adds a value to each listed token. */
#include "stages/edits.h"
#include "stages/plain.h"

const lsv_stage_kind lsv_logit_bias_kind = {
    .name = "logit_bias",
    .list_name = "tokens",
    .has_values = true,
    .is_off = lsv_list_is_empty,
    .edit = lsv_edit_list,
    .may_ban = true,
};

lsv_stage lsv_logit_bias_stage(const lsv_token *tokens, const float *biases, size_t n_tokens) {
    return (lsv_stage){.kind = &lsv_logit_bias_kind, .list = {tokens, NULL, biases, n_tokens}};
}

lsv_status lsv_logit_bias(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                          const float *biases, size_t n_tokens) {
    return lsv_plain_run(work, logits, n, lsv_logit_bias_stage(tokens, biases, n_tokens));
}
