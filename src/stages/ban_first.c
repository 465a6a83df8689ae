/* Bans that hold only for the first generated token. */
#include "stages/edits.h"
#include "stages/plain.h"

static bool is_past_first(const lsv_stage *stage, const lsv_step *step) {
    (void)stage;
    return step->n_generated > 0;
}

/* After a lone start token, the first is forced, so the bans wait for the second. */
static bool is_not_first_free(const lsv_stage *stage, const lsv_step *step) {
    (void)stage;
    const bool first_is_forced = step->n_total - step->n_generated <= 1;
    return step->n_generated != (first_is_forced ? 1 : 0);
}

#define BANS_LIST                                                                                  \
    .list_name = "tokens", .is_off = lsv_list_is_empty, .edit = lsv_edit_list, .may_ban = true

const lsv_stage_kind lsv_ban_first_kind = {
    .name = "ban_first",
    .skips_step = is_past_first,
    BANS_LIST,
};

const lsv_stage_kind lsv_ban_first_free_kind = {
    .name = "ban_first_free",
    .skips_step = is_not_first_free,
    BANS_LIST,
};

lsv_stage lsv_ban_first_stage(const lsv_token *tokens, size_t n_tokens) {
    return (lsv_stage){.kind = &lsv_ban_first_kind, .list = {.tokens = tokens, .count = n_tokens}};
}

lsv_status lsv_ban_first(lsv_workspace *work, float *logits, int32_t n, const lsv_token *tokens,
                         size_t n_tokens, size_t n_generated) {
    return lsv_plain_run_at(work, logits, n, lsv_ban_first_stage(tokens, n_tokens),
                            (lsv_step){.n_generated = n_generated});
}
