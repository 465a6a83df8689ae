/* Bans: removes each listed token. */
#include "stages/edits.h"
#include "stages/plain.h"

const lsv_stage_kind lsv_ban_kind = {
    .name = "ban",
    .list_name = "tokens",
    .is_off = lsv_list_is_empty,
    .edit = lsv_edit_list,
    .may_ban = true,
};

lsv_stage lsv_ban_stage(const lsv_token *tokens, size_t n_tokens) {
    return (lsv_stage){.kind = &lsv_ban_kind, .list = {.tokens = tokens, .count = n_tokens}};
}

lsv_status lsv_ban(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                   size_t n_tokens) {
    return lsv_plain_run(work, logits, n, lsv_ban_stage(tokens, n_tokens));
}
