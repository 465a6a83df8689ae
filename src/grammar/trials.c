#include "grammar/trials.h"

/* These parsers make no masks, so they need no cache. They share one limit on memory. */
static lsv_status new_parser(const lsv_waiting *waiting, lsv_parser **out) {
    const size_t share = lsv_memory_limit(waiting->grammar->limits) / (LSV_MOST_REPLAYS + 1);
    LSV_TRY(lsv_parser_new(waiting->grammar->program, 0, share, waiting->allocator, out, NULL));
    lsv_parser_set_trying(*out, true);
    return LSV_OK;
}

lsv_status lsv_trials_init(lsv_trials *trials, lsv_waiting *waiting) {
    *trials = (lsv_trials){.waiting = waiting};
    trials->n_replays = waiting->scanner ? LSV_MOST_REPLAYS : lsv_waiting_reads_text(waiting);
    for (size_t i = 0; i < trials->n_replays; i++) {
        trials->replays[i].from = LSV_NO_MATCH;
        LSV_TRY(new_parser(waiting, &trials->replays[i].parser));
    }
    return new_parser(waiting, &trials->fresh);
}

void lsv_trials_release(lsv_trials *trials) {
    for (size_t i = 0; i < trials->n_replays; i++)
        lsv_parser_free(trials->replays[i].parser);
    lsv_parser_free(trials->fresh);
}

void lsv_trials_truncate(lsv_trials *trials, size_t n) {
    const lsv_waiting *waiting = trials->waiting;
    for (size_t i = 0; i < trials->n_replays; i++) {
        lsv_replay *replay = &trials->replays[i];
        if (n <= replay->first)
            replay->from = LSV_NO_MATCH;
        replay->is_doomed = replay->is_doomed && replay->end < n;
        while (replay->from != LSV_NO_MATCH && replay->end > n)
            if (lsv_waiting_is_replayed(waiting, waiting->tokens[--replay->end].token))
                lsv_parser_pop(replay->parser, 1);
    }
}

void lsv_trials_shrink(lsv_trials *trials) {
    for (size_t i = 0; i < trials->n_replays; i++) {
        trials->replays[i].from = LSV_NO_MATCH;
        lsv_parser_reset(trials->replays[i].parser);
        lsv_parser_shrink(trials->replays[i].parser);
    }
    lsv_parser_shrink(trials->fresh);
}

/* What it would cost to read its text again. That is nothing if no match can start there now. */
static size_t worth(const lsv_waiting *waiting, const lsv_replay *replay) {
    const bool is_live = replay->from != LSV_NO_MATCH && waiting->scanner &&
                         lsv_scanner_may_start_at(waiting->scanner, replay->from);
    return is_live ? replay->end - replay->first + 1 : 0;
}

static lsv_replay *find_replay(lsv_trials *trials, size_t from) {
    for (size_t i = 0; i < trials->n_replays; i++)
        if (trials->replays[i].from == from)
            return &trials->replays[i];

    lsv_replay *least = &trials->replays[0];
    for (size_t i = 1; i < trials->n_replays; i++)
        if (worth(trials->waiting, &trials->replays[i]) < worth(trials->waiting, least))
            least = &trials->replays[i];
    const size_t first = lsv_waiting_find(trials->waiting, from);
    lsv_parser_reset(least->parser);
    *least = (lsv_replay){least->parser, from, first, first, false};
    return least;
}

/* A refusal is an answer here, and must not replace the message of the last failure. */
static lsv_status read_token(lsv_trials *trials, lsv_parser *parser, lsv_token token, size_t trim,
                             lsv_error *error) {
    const lsv_status status = lsv_parser_accept_trimmed(parser, token, trim, NULL);
    trials->work += lsv_parser_work(parser);
    if (status == LSV_OK || status == LSV_ERROR_FORBIDDEN)
        return status;
    return LSV_FAIL(
        error, status, "cannot try token %d in the text of a trigger: %s", token,
        status == LSV_ERROR_LIMIT
            ? "the grammar is too ambiguous, or nests too deeply (work_limit, memory_limit)"
            : lsv_status_text(status));
}

static lsv_status catch_up(lsv_trials *trials, lsv_replay *replay, lsv_error *error) {
    const lsv_waiting *waiting = trials->waiting;
    if (replay->is_doomed)
        return LSV_ERROR_FORBIDDEN;
    for (; replay->end < waiting->n; replay->end++) {
        const lsv_token token = waiting->tokens[replay->end].token;
        if (!lsv_waiting_is_replayed(waiting, token))
            continue;
        const lsv_status status =
            read_token(trials, replay->parser, token,
                       lsv_waiting_trim(waiting, replay->end, replay->from), error);
        replay->is_doomed = status == LSV_ERROR_FORBIDDEN;
        LSV_TRY(status);
    }
    return LSV_OK;
}

lsv_status lsv_trials_run(lsv_trials *trials, size_t from, lsv_token token, lsv_error *error) {
    const lsv_waiting *waiting = trials->waiting;
    const size_t offset = lsv_waiting_offset(waiting, waiting->n);
    lsv_parser *parser = trials->fresh;
    if (from < offset) {
        lsv_replay *replay = find_replay(trials, from);
        LSV_TRY(catch_up(trials, replay, error));
        parser = replay->parser;
    }
    size_t length = 0;
    lsv_vocab_piece(waiting->grammar->vocab, token, &length);
    const size_t trim = from > offset ? from - offset : 0;
    if (trim == length)
        return LSV_OK;
    LSV_TRY(read_token(trials, parser, token, trim, error));
    lsv_parser_pop(parser, 1);
    return LSV_OK;
}
