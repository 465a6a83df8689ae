/* Sequence bias: biases the token that would complete a listed sequence. */
#include "stages/edits.h"
#include "stages/plain.h"

const lsv_stage_kind lsv_sequence_bias_kind = {
    .name = "sequence_bias",
    .list_name = "sequences",
    .has_lengths = true,
    .has_values = true,
    .is_off = lsv_list_is_empty,
    .edit = lsv_edit_list,
    .may_ban = true,
};

lsv_stage lsv_sequence_bias_stage(const lsv_token *tokens, const size_t *lengths,
                                  const float *biases, size_t n_sequences) {
    return (lsv_stage){.kind = &lsv_sequence_bias_kind,
                       .list = {tokens, lengths, biases, n_sequences}};
}

lsv_status lsv_sequence_bias(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                             const size_t *lengths, const float *biases, size_t n_sequences,
                             const lsv_token *history, size_t n_history) {
    return lsv_plain_run_at(work, logits, n,
                            lsv_sequence_bias_stage(tokens, lengths, biases, n_sequences),
                            (lsv_step){.history = history, .n_history = n_history});
}
