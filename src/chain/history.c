/* Everything that moves a chain's history, and the state that moves with it. */
#include "base/memory.h"
#include "chain/chain.h"

/* Room after a prompt, so that the first steps do not have to move it. */
enum {
    HEADROOM = 256
};

static lsv_status check_length(lsv_chain *chain, size_t length) {
    if (length > LSV_MAX_HISTORY)
        return LSV_FAIL(&chain->work.error, LSV_ERROR_LIMIT,
                        "a history of %zu tokens is above the limit of %d", length,
                        LSV_MAX_HISTORY);
    return LSV_OK;
}

/* The history grows last: its capacity is what says that everything else has room. */
lsv_status lsv_sequence_fit(lsv_sequence *sequence, const lsv_stage_list *stages, size_t length,
                            lsv_workspace *work) {
    lsv_history *history = &sequence->history;
    lsv_lessons *lessons = &sequence->lessons;
    const size_t capacity = lsv_grown_capacity(history->capacity, length);
    for (size_t i = 0; i < stages->count; i++)
        LSV_TRY(
            lsv_workspace_fit_repeats(work, lsv_stage_repeat_window(&stages->items[i], capacity)));
    /* A lesson for each token, and one from before the oldest. */
    const size_t n_lessons = lsv_stage_list_stateful(stages) ? capacity + 1 : 0;
    if (!LSV_GROW(&work->allocator, lessons->items, lessons->capacity, lessons->count, n_lessons) ||
        !LSV_GROW(&work->allocator, history->tokens, history->capacity, history->length, length))
        return LSV_FAIL_MEMORY(&work->error);
    return LSV_OK;
}

static lsv_status make_room(lsv_chain *chain, size_t length) {
    LSV_TRY(check_length(chain, length));
    lsv_sequence *sequence = &chain->sequence;
    if (length <= sequence->history.capacity)
        return LSV_OK;
    return lsv_sequence_fit(sequence, &sequence->stages, length + HEADROOM, &chain->work);
}

lsv_status lsv_chain_reserve_guide(lsv_chain *chain, lsv_guide *guide, const lsv_history *history) {
    if (!guide || chain->reserved == 0)
        return LSV_OK;
    const lsv_guide_host host = lsv_host_of(chain, history);
    return lsv_guide_reserve(guide, &host, chain->reserved);
}

lsv_status lsv_chain_reserve(lsv_chain *chain, size_t n_tokens) {
    LSV_TRY(lsv_chain_check_ready(chain));
    LSV_TRY(make_room(chain, n_tokens));
    const size_t reserved = n_tokens > chain->reserved ? n_tokens : chain->reserved;
    if (chain->sequence.guide) {
        const lsv_guide_host host = lsv_host_of(chain, &chain->sequence.history);
        LSV_TRY(lsv_guide_reserve(chain->sequence.guide, &host, reserved));
    }
    chain->reserved = reserved;
    return LSV_OK;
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
    history->prompt_end = n;
    sequence->lessons.count = 0;
    sequence->seeding.position_offset = 0;
    lsv_chain_clear_note(chain);
    if (sequence->guide) {
        const lsv_guide_host host = lsv_host_of(chain, history);
        lsv_guide_restart(sequence->guide, &host);
    }
    return LSV_OK;
}

lsv_status lsv_chain_reset(lsv_chain *chain) {
    return lsv_chain_prompt(chain, NULL, 0);
}

lsv_status lsv_chain_advance(lsv_chain *chain, lsv_token token, const lsv_note *note) {
    lsv_sequence *sequence = &chain->sequence;
    lsv_history *history = &sequence->history;
    LSV_TRY(make_room(chain, history->length + 1));
    if (sequence->guide) {
        const lsv_guide_host host = lsv_host_of(chain, history);
        LSV_TRY(lsv_guide_accept(sequence->guide, &host, token));
    }
    if (note->is_set && note->token == token)
        sequence->lessons.items[sequence->lessons.count++] =
            (lsv_lesson){lsv_history_end(history), note->state};
    history->tokens[history->length++] = token;
    lsv_chain_clear_note(chain);
    return LSV_OK;
}

lsv_status lsv_chain_accept(lsv_chain *chain, lsv_token token) {
    LSV_TRY(lsv_chain_check_ready(chain));
    LSV_TRY(lsv_check_token(token, chain->work.n_vocab, &chain->work.error));
    return lsv_chain_advance(chain, token, &chain->sequence.note);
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
    lsv_lessons *lessons = &sequence->lessons;
    while (lessons->count > 0 && lessons->items[lessons->count - 1].place >= end)
        lessons->count--;
    lsv_chain_clear_note(chain);
    if (sequence->guide) {
        const lsv_guide_host host = lsv_host_of(chain, history);
        lsv_guide_rewind(sequence->guide, &host);
    }
    return LSV_OK;
}

/* Of the lessons that no rewind can undo any more, only the latest still matters. */
static void drop_settled_lessons(lsv_lessons *lessons, uint64_t oldest_place) {
    size_t first = 0;
    while (first + 1 < lessons->count && lessons->items[first + 1].place < oldest_place)
        first++;
    lessons->count -= first;
    if (first > 0)
        memmove(lessons->items, lessons->items + first, lessons->count * sizeof *lessons->items);
}

lsv_status lsv_chain_drop_oldest(lsv_chain *chain, size_t n_tokens) {
    LSV_TRY(check_removal(chain, "drop", n_tokens));
    if (n_tokens == 0)
        return LSV_OK;
    lsv_history *history = &chain->sequence.history;
    history->length -= n_tokens;
    history->dropped += n_tokens;
    memmove(history->tokens, history->tokens + n_tokens, history->length * sizeof(lsv_token));
    drop_settled_lessons(&chain->sequence.lessons, history->dropped);
    lsv_chain_clear_note(chain);
    return LSV_OK;
}

static size_t prompt_length(const lsv_history *history) {
    return history->prompt_end > history->dropped ? (size_t)(history->prompt_end - history->dropped)
                                                  : 0;
}

const lsv_token *lsv_chain_history(const lsv_chain *chain, size_t *n_tokens, size_t *n_prompt) {
    const lsv_history history = chain ? chain->sequence.history : (lsv_history){0};
    if (n_tokens)
        *n_tokens = history.length;
    if (n_prompt)
        *n_prompt = prompt_length(&history);
    return history.tokens;
}

lsv_step lsv_chain_step(lsv_chain *chain) {
    const lsv_sequence *sequence = &chain->sequence;
    const lsv_history *history = &sequence->history;
    const lsv_seeding *seeding = &sequence->seeding;
    lsv_step step = {
        .work = &chain->work,
        .history = history->tokens,
        .n_history = history->length,
        .n_prompt = prompt_length(history),
        .n_generated = lsv_history_end(history) - history->prompt_end,
        .n_total = lsv_history_end(history),
        .noise = lsv_noise(seeding->seed, seeding->stream, lsv_chain_position(chain)),
    };
    const lsv_stage *learner = lsv_stage_list_stateful(&sequence->stages);
    if (sequence->lessons.count > 0)
        step.state = sequence->lessons.items[sequence->lessons.count - 1].state;
    else if (learner)
        step.state = learner->kind->first_state(learner);
    return step;
}
