/* Everything that moves a chain's history, and the state that moves with it. */
#include "base/memory.h"
#include "chain/chain.h"
#include "kernels/noise.h"

/* Room after a prompt, so that the first steps do not have to move it. */
enum {
    HEADROOM = 256
};

/* The history grows last: its capacity is what says that everything else has room. */
lsv_status lsv_sequence_fit(lsv_sequence *sequence, lsv_stage_list *stages, size_t length,
                            lsv_workspace *work) {
    lsv_history *history = &sequence->history;
    lsv_selector_log *log = &sequence->selector_log;
    const size_t capacity = lsv_grown_capacity(history->capacity, length);
    LSV_TRY(lsv_stage_list_fit(stages, capacity, work));
    /* An entry for each token, and one from before the oldest. */
    const size_t n_entries = lsv_stage_list_stateful(stages) ? capacity + 1 : 0;
    if (!LSV_GROW(&work->allocator, log->items, log->capacity, log->count, n_entries) ||
        !LSV_GROW(&work->allocator, history->tokens, history->capacity, history->length, length))
        return LSV_FAIL_MEMORY(&work->error);
    return LSV_OK;
}

static lsv_status make_room(lsv_chain *chain, size_t length) {
    if (length > LSV_MAX_HISTORY)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_LIMIT,
                        "a history of %zu tokens is above the limit of %d", length,
                        LSV_MAX_HISTORY);
    lsv_sequence *sequence = &chain->sequence;
    if (length <= sequence->history.capacity)
        return LSV_OK;
    return lsv_sequence_fit(sequence, &sequence->stages, length + HEADROOM, &chain->work);
}

lsv_status lsv_chain_reserve(lsv_chain *chain, size_t n_tokens) {
    LSV_TRY(lsv_chain_check_ready(chain));
    LSV_TRY(make_room(chain, n_tokens));
    lsv_context context = lsv_context_of(chain, &chain->sequence);
    context.reserved = n_tokens > chain->reserved ? n_tokens : chain->reserved;
    LSV_TRY(lsv_constraints_reserve(&context));
    chain->reserved = context.reserved;
    return LSV_OK;
}

/* Makes the whole history the prompt. */
static void begin_output(lsv_chain *chain) {
    lsv_sequence *sequence = &chain->sequence;
    sequence->history.prompt_end = lsv_history_end(&sequence->history);
    sequence->output = (lsv_output){.taken = {sequence->history.prompt_end, 0}};
    sequence->selector_log.count = 0;
    lsv_chain_clear_pending(chain);
}

lsv_status lsv_chain_prompt(lsv_chain *chain, const lsv_token *tokens, size_t n) {
    LSV_TRY(lsv_chain_check_ready(chain));
    LSV_TRY(lsv_check_tokens(tokens, n, chain->work.n_vocab, "the prompt", &chain->work.error));
    LSV_TRY(make_room(chain, n));

    lsv_sequence *sequence = &chain->sequence;
    lsv_history *history = &sequence->history;
    if (n > 0) /* the tokens may be the chain's own */
        memmove(history->tokens, tokens, n * sizeof *tokens);
    history->length = n;
    history->dropped = 0;
    sequence->seeding.position_offset = 0;
    begin_output(chain);
    lsv_chain_rebuild_stages(chain);
    const lsv_context context = lsv_context_of(chain, sequence);
    lsv_constraints_restart(&context);
    return LSV_OK;
}

lsv_status lsv_chain_append_prompt(lsv_chain *chain, const lsv_token *tokens, size_t n) {
    LSV_TRY(lsv_chain_check_ready(chain));
    LSV_TRY(lsv_check_tokens(tokens, n, chain->work.n_vocab, "the prompt", &chain->work.error));
    lsv_sequence *sequence = &chain->sequence;
    lsv_history *history = &sequence->history;
    const size_t index = lsv_index_in_history(history, tokens);
    LSV_TRY(make_room(chain, history->length + n));

    const uint64_t old_end = lsv_history_end(history);
    const bool had_output = history->prompt_end < old_end;
    if (n > 0)
        memmove(history->tokens + history->length,
                index < history->length ? history->tokens + index : tokens, n * sizeof *tokens);
    history->length += n;
    begin_output(chain);
    lsv_stage_list_follow(&sequence->stages, lsv_past_of(history));
    const lsv_context context = lsv_context_of(chain, sequence);
    if (had_output)
        lsv_constraints_restart(&context);
    else
        lsv_constraints_extend_prompt(&context, old_end);
    return LSV_OK;
}

lsv_status lsv_chain_reset(lsv_chain *chain) {
    return lsv_chain_prompt(chain, NULL, 0);
}

LSV_HOT lsv_status lsv_chain_advance(lsv_chain *chain, lsv_token token,
                                     const lsv_pending_sample *pending) {
    lsv_sequence *sequence = &chain->sequence;
    lsv_history *history = &sequence->history;
    LSV_TRY(make_room(chain, history->length + 1));
    const lsv_context context = lsv_context_of(chain, sequence);
    if (sequence->constraints.count > 0)
        LSV_TRY(lsv_constraints_accept(&context, token));
    if (pending->is_set && pending->token == token)
        sequence->selector_log.items[sequence->selector_log.count++] =
            (lsv_selector_entry){lsv_history_end(history), pending->state};
    history->tokens[history->length++] = token;
    if (chain->vocab || sequence->constraints.count > 0)
        lsv_output_accept(&sequence->output, &context, token);
    lsv_stage_list_follow(&sequence->stages, lsv_past_of(history));
    lsv_chain_clear_pending(chain);
    return LSV_OK;
}

LSV_HOT lsv_status lsv_chain_accept(lsv_chain *chain, lsv_token token) {
    LSV_TRY(lsv_chain_check_ready(chain));
    LSV_TRY(lsv_check_token(token, chain->work.n_vocab, &chain->work.error));
    return lsv_chain_advance(chain, token, &chain->sequence.pending);
}

static lsv_status check_removal(lsv_chain *chain, const char *verb, size_t n_tokens) {
    LSV_TRY(lsv_chain_check_ready(chain));
    if (n_tokens > chain->sequence.history.length)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_ARGUMENT,
                        "cannot %s %zu tokens: the history has only %zu", verb, n_tokens,
                        chain->sequence.history.length);
    return LSV_OK;
}

lsv_status lsv_chain_rewind(lsv_chain *chain, size_t n_tokens) {
    LSV_TRY(check_removal(chain, "rewind", n_tokens));
    if (n_tokens == 0)
        return LSV_OK;
    lsv_sequence *sequence = &chain->sequence;
    lsv_history *history = &sequence->history;
    history->length -= n_tokens;
    const uint64_t end = lsv_history_end(history);
    if (history->prompt_end > end)
        history->prompt_end = end;
    lsv_stage_list_follow(&sequence->stages, lsv_past_of(history));
    lsv_selector_log *log = &sequence->selector_log;
    while (log->count > 0 && log->items[log->count - 1].place >= end)
        log->count--;
    lsv_chain_clear_pending(chain);
    const lsv_context context = lsv_context_of(chain, sequence);
    lsv_output_fit_history(&sequence->output, &context);
    lsv_constraints_rewind(&context);
    return LSV_OK;
}

/* Of the entries that no rewind can undo any more, only the latest still matters. */
static void drop_settled_entries(lsv_selector_log *log, uint64_t oldest_place) {
    size_t first = 0;
    while (first + 1 < log->count && log->items[first + 1].place < oldest_place)
        first++;
    log->count -= first;
    if (first > 0)
        memmove(log->items, log->items + first, log->count * sizeof *log->items);
}

lsv_status lsv_chain_drop_oldest(lsv_chain *chain, size_t n_tokens) {
    LSV_TRY(check_removal(chain, "drop", n_tokens));
    if (n_tokens == 0)
        return LSV_OK;
    lsv_history *history = &chain->sequence.history;
    history->length -= n_tokens;
    history->dropped += n_tokens;
    memmove(history->tokens, history->tokens + n_tokens, history->length * sizeof(lsv_token));
    drop_settled_entries(&chain->sequence.selector_log, history->dropped);
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    lsv_output_fit_history(&chain->sequence.output, &context);
    lsv_chain_rebuild_stages(chain);
    lsv_chain_clear_pending(chain);
    return LSV_OK;
}

const lsv_token *lsv_chain_history(const lsv_chain *chain, size_t *n_tokens, size_t *n_prompt) {
    const lsv_history history = chain ? chain->sequence.history : (lsv_history){0};
    if (n_tokens)
        *n_tokens = history.length;
    if (n_prompt)
        *n_prompt = lsv_past_of(&history).n_prompt;
    return history.tokens;
}

LSV_HOT_FIRST lsv_step lsv_chain_step(lsv_chain *chain) {
    const lsv_sequence *sequence = &chain->sequence;
    const lsv_history *history = &sequence->history;
    const lsv_seeding *seeding = &sequence->seeding;
    lsv_step step = {
        .work = &chain->work,
        .history = history->tokens,
        .vocab = chain->vocab,
        .n_history = history->length,
        .n_prompt = lsv_past_of(history).n_prompt,
        .n_generated = lsv_history_end(history) - history->prompt_end,
        .n_total = lsv_history_end(history),
        .noise = lsv_noise_at(seeding->seed, seeding->stream,
                              lsv_history_end(history) + seeding->position_offset),
    };
    const lsv_stage *selector = lsv_stage_list_stateful(&sequence->stages);
    if (sequence->selector_log.count > 0)
        step.state = sequence->selector_log.items[sequence->selector_log.count - 1].state;
    else if (selector)
        step.state = selector->kind->first_state(selector);
    return step;
}
