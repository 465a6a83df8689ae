/* Banned sequences: removes the token that would complete one. */
#include "stages/edits.h"
#include "stages/plain.h"

const lsv_stage_kind lsv_ban_sequences_kind = {
    .name = "ban_sequences",
    .list_name = "sequences",
    .has_lengths = true,
    .is_off = lsv_list_is_empty,
    .edit = lsv_edit_list,
    .may_ban = true,
};

lsv_stage lsv_ban_sequences_stage(const lsv_token *tokens, const size_t *lengths,
                                  size_t n_sequences) {
    return (lsv_stage){.kind = &lsv_ban_sequences_kind,
                       .list = {tokens, lengths, NULL, n_sequences}};
}

lsv_status lsv_ban_sequences(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                             const size_t *lengths, size_t n_sequences, const lsv_token *history,
                             size_t n_history) {
    return lsv_plain_run_at(work, logits, n, lsv_ban_sequences_stage(tokens, lengths, n_sequences),
                            (lsv_step){.history = history, .n_history = n_history});
}
