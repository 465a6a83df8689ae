#include "constraints/reasoning.h"

#include "base/memory.h"
#include "base/structs.h"

#include <string.h>

static uint32_t closing_of(const lsv_reasoning *rules) {
    return rules->n_ends + 1;
}

static size_t count_tokens(const lsv_reasoning *rules) {
    return rules->bounds[closing_of(rules) + 1];
}

/* ---- The rules ---- */

static lsv_status check_count(size_t n, const char *name, lsv_error *error) {
    if (n == 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "%s is empty", name);
    if (n > LSV_MAX_REASONING_TAG)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has %zu items; the limit is %d", name, n,
                        LSV_MAX_REASONING_TAG);
    return LSV_OK;
}

static lsv_status check_params(const lsv_reasoning_params *params, int32_t n_vocab,
                               lsv_error *error) {
    LSV_TRY(lsv_check_reserved(params->reserved, "lsv_reasoning_params", error));
    if (params->budget < -1)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "the reasoning budget is %d; it must be -1 (no limit) or more",
                        params->budget);

    LSV_TRY(check_count(params->n_start, "the reasoning start", error));
    LSV_TRY(check_count(params->n_ends, "the list of reasoning ends", error));
    if (!params->end_lengths)
        return LSV_FAIL_NULL(error, "end_lengths");
    size_t n_end_tokens = 0;
    for (size_t i = 0; i < params->n_ends; i++) {
        LSV_TRY(check_count(params->end_lengths[i], "a reasoning end", error));
        n_end_tokens += params->end_lengths[i];
    }

    LSV_TRY(
        lsv_check_tokens(params->start, params->n_start, n_vocab, "the reasoning start", error));
    LSV_TRY(lsv_check_tokens(params->ends, n_end_tokens, n_vocab, "a reasoning end", error));
    return lsv_check_tokens(params->closing, params->n_closing, n_vocab, "the reasoning closing",
                            error);
}

static lsv_status allocate_tokens(lsv_reasoning *rules, const lsv_allocator *allocator,
                                  lsv_error *error) {
    rules->tokens = lsv_allocate(allocator, count_tokens(rules), sizeof *rules->tokens);
    return rules->tokens ? LSV_OK : LSV_FAIL_MEMORY(error);
}

lsv_status lsv_reasoning_init(lsv_reasoning *rules, const lsv_reasoning_params *given,
                              int32_t n_vocab, const lsv_allocator *allocator, lsv_error *error) {
    lsv_reasoning_params own;
    const lsv_reasoning_params *params = &own;
    LSV_TRY(LSV_READ_STRUCT(lsv_reasoning_params, budget, &own, given, error));
    LSV_TRY(check_params(params, n_vocab, error));
    const lsv_token *closing = params->n_closing > 0 ? params->closing : params->ends;
    const size_t n_closing = params->n_closing > 0 ? params->n_closing : params->end_lengths[0];

    *rules = (lsv_reasoning){.n_ends = (uint32_t)params->n_ends, .budget = params->budget};
    uint32_t *bounds = rules->bounds;
    const uint32_t last = closing_of(rules);
    bounds[1] = (uint32_t)params->n_start;
    for (uint32_t i = 1; i < last; i++)
        bounds[i + 1] = bounds[i] + (uint32_t)params->end_lengths[i - 1];
    bounds[last + 1] = bounds[last] + (uint32_t)n_closing;

    LSV_TRY(allocate_tokens(rules, allocator, error));
    memcpy(rules->tokens, params->start, params->n_start * sizeof(lsv_token));
    memcpy(rules->tokens + bounds[1], params->ends, (bounds[last] - bounds[1]) * sizeof(lsv_token));
    memcpy(rules->tokens + bounds[last], closing, n_closing * sizeof(lsv_token));
    return LSV_OK;
}

lsv_status lsv_reasoning_clone(lsv_reasoning *rules, const lsv_reasoning *from,
                               const lsv_allocator *allocator, lsv_error *error) {
    *rules = *from;
    LSV_TRY(allocate_tokens(rules, allocator, error));
    memcpy(rules->tokens, from->tokens, count_tokens(from) * sizeof(lsv_token));
    return LSV_OK;
}

bool lsv_reasoning_equal(const lsv_reasoning *a, const lsv_reasoning *b) {
    return a->budget == b->budget && a->uses_vocab == b->uses_vocab && a->n_ends == b->n_ends &&
           memcmp(a->bounds, b->bounds, sizeof a->bounds) == 0 &&
           memcmp(a->tokens, b->tokens, count_tokens(a) * sizeof(lsv_token)) == 0;
}

/* ---- The machine ---- */

lsv_token lsv_reasoning_forced(const lsv_reasoning *rules, const lsv_reasoning_state *state) {
    const bool spent = state->inside && state->left == 0 && state->owed == 0;
    if (!spent && state->n_forced == 0)
        return -1;
    return rules->tokens[rules->bounds[closing_of(rules)] + state->n_forced];
}

/* Follows the sequences from `first` to `last`, and returns the length of the longest that `token`
 * completes, or 0. The state's partial match stands for the latest tokens, so this needs no
 * history, which a context shift may have dropped. */
static size_t follow_tags(const lsv_reasoning *rules, uint32_t first, uint32_t last,
                          lsv_reasoning_state *state, lsv_token token) {
    const uint32_t n_latest = state->n_matched;
    const lsv_token *latest_end = rules->tokens + rules->bounds[state->tag] + n_latest;
    state->tag = state->n_matched = 0;
    for (uint32_t n = n_latest + 1; n > 0; n--) {
        for (uint32_t tag = first; tag <= last; tag++) {
            const lsv_token *tokens = rules->tokens + rules->bounds[tag];
            const uint32_t length = lsv_reasoning_length(rules, tag);
            if (length < n || tokens[n - 1] != token ||
                memcmp(tokens, latest_end - (n - 1), (n - 1) * sizeof *tokens) != 0)
                continue;
            if (length == n)
                return length;
            if (state->n_matched == 0) {
                state->tag = (uint8_t)tag;
                state->n_matched = (uint8_t)n;
            }
        }
    }
    return 0;
}

static uint8_t bytes_owed_after(uint8_t owed, const lsv_vocab *vocab, lsv_token token) {
    size_t length = 0;
    const char *piece = lsv_vocab_piece(vocab, token, &length);
    for (size_t i = 0; i < length; i++) {
        const unsigned char byte = (unsigned char)piece[i];
        if (byte >= 0x80 && byte < 0xc0)
            owed = owed > 0 ? owed - 1 : 0;
        else
            owed = byte < 0xc2 || byte > 0xf4 ? 0 : 1 + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return owed;
}

size_t lsv_reasoning_step(const lsv_reasoning *rules, const lsv_vocab *vocab,
                          lsv_reasoning_state *state, lsv_token token) {
    /* Any token but the forced one sends the closing back to its beginning. */
    const bool forced = token == lsv_reasoning_forced(rules, state);
    state->n_forced = forced ? state->n_forced + 1 : 0;
    state->demanded = false;

    size_t n_end = 0;
    if (state->inside) {
        state->left -= state->left > 0;
        if (rules->uses_vocab)
            state->owed = bytes_owed_after(state->owed, vocab, token);
        n_end = follow_tags(rules, 1, rules->n_ends, state, token);
        if (n_end > 0)
            *state = (lsv_reasoning_state){.n_forced = state->n_forced};
    } else if (!forced && follow_tags(rules, 0, 0, state, token) > 0) {
        *state = (lsv_reasoning_state){.inside = true, .left = rules->budget};
    }

    if (state->n_forced == lsv_reasoning_length(rules, closing_of(rules)))
        *state = (lsv_reasoning_state){0};
    return n_end;
}

bool lsv_reasoning_demand_end(lsv_reasoning_state *state) {
    if (!state->inside || state->left == 0)
        return false;
    state->left = 0;
    state->demanded = true;
    return true;
}

/* ---- Saving ---- */

void lsv_reasoning_save(const lsv_reasoning *rules, lsv_writer *writer) {
    lsv_write_u32(writer, (uint32_t)rules->budget);
    lsv_write_u32(writer, rules->uses_vocab);
    lsv_write_u32(writer, rules->n_ends);
    for (uint32_t i = 0; i <= closing_of(rules); i++)
        lsv_write_u32(writer, lsv_reasoning_length(rules, i));
    lsv_write_words(writer, rules->tokens, count_tokens(rules));
}

lsv_status lsv_reasoning_load(lsv_reasoning *rules, lsv_reader *reader, int32_t n_vocab,
                              const lsv_allocator *allocator, lsv_error *error) {
    *rules = (lsv_reasoning){0};
    lsv_read_words(reader, &rules->budget, 1);
    const uint32_t uses_vocab = lsv_read_u32(reader);
    rules->uses_vocab = uses_vocab;
    rules->n_ends = lsv_read_u32(reader);
    bool valid =
        rules->budget >= -1 && uses_vocab <= 1 && check_count(rules->n_ends, "", NULL) == LSV_OK;
    for (uint32_t i = 0; valid && i <= closing_of(rules); i++) {
        const size_t length = lsv_read_count(reader, sizeof(lsv_token));
        const size_t limit = i == closing_of(rules) ? LSV_MAX_HISTORY : LSV_MAX_REASONING_TAG;
        valid = length > 0 && length <= limit;
        rules->bounds[i + 1] = rules->bounds[i] + (uint32_t)length;
    }
    if (valid) {
        LSV_TRY(allocate_tokens(rules, allocator, error));
        lsv_read_words(reader, rules->tokens, count_tokens(rules));
    }
    for (size_t i = 0; valid && i < count_tokens(rules); i++)
        valid = rules->tokens[i] >= 0 && rules->tokens[i] < n_vocab;
    if (!valid || reader->overrun)
        return LSV_FAIL(error, LSV_ERROR_CORRUPT, "the saved reasoning budget has invalid rules");
    return LSV_OK;
}

void lsv_reasoning_save_state(const lsv_reasoning_state *state, lsv_writer *writer) {
    const unsigned char small[] = {state->inside, state->owed, state->tag, state->n_matched};
    lsv_write_u32(writer, (uint32_t)state->left);
    lsv_write_u32(writer, state->n_forced);
    lsv_write_bytes(writer, small, sizeof small);
}

bool lsv_reasoning_load_state(const lsv_reasoning *rules, lsv_reader *reader,
                              lsv_reasoning_state *state) {
    *state = (lsv_reasoning_state){0};
    lsv_read_words(reader, &state->left, 1);
    state->n_forced = lsv_read_u32(reader);
    const unsigned char *small = lsv_read_bytes(reader, 4);
    if (!small || small[0] > 1)
        return false;
    state->inside = small[0];
    state->owed = small[1];
    state->tag = small[2];
    state->n_matched = small[3];

    if (state->tag > rules->n_ends || state->n_matched >= lsv_reasoning_length(rules, state->tag) ||
        state->n_forced >= lsv_reasoning_length(rules, closing_of(rules)))
        return false;
    if (!state->inside)
        return state->left == 0 && state->owed == 0 && state->tag == 0;
    const bool has_budget =
        state->n_forced == 0 &&
        (state->left == rules->budget || (state->left > 0 && state->left < rules->budget));
    return (has_budget || state->left == 0) && state->owed <= (rules->uses_vocab ? 3 : 0) &&
           (state->tag == 0) == (state->n_matched == 0);
}
