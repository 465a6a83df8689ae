#include "recipe.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* What both kinds of call pass for an OWN_ROW. */
typedef struct parameters {
    const lsv_token *tokens;
    const float *biases;
    const size_t *lengths;
    lsv_penalties_params penalties;
    lsv_dry_params dry;
    lsv_xtc_params xtc;
} parameters;

static parameters parameters_of(const stage *s) {
    parameters given = {s->more_tokens ? s->more_tokens : s->tokens,
                        s->more_biases ? s->more_biases : s->biases,
                        s->lengths[0] ? s->lengths : NULL,
                        LSV_PENALTIES_PARAMS_INIT,
                        LSV_DRY_PARAMS_INIT,
                        LSV_XTC_PARAMS_INIT};

    given.penalties.repeat = s->repeat;
    given.penalties.frequency = s->frequency;
    given.penalties.presence = s->presence;
    given.penalties.window = s->window;
    given.penalties.skip_prompt = s->skip_prompt;
    given.penalties.per_occurrence = s->per_occurrence;
    given.penalties.spared_tokens = s->tokens;
    given.penalties.n_spared = s->n_items;

    given.dry.breakers = s->tokens;
    given.dry.breaker_lengths = given.lengths;
    given.dry.n_breakers = s->n_items;
    given.dry.multiplier = s->multiplier;
    given.dry.base = s->base;
    given.dry.allowed_length = s->allowed_length;
    given.dry.window = s->window;
    given.dry.skip_prompt = s->skip_prompt;

    given.xtc.protected_tokens = s->tokens;
    given.xtc.n_protected = s->n_items;
    given.xtc.probability = s->p;
    given.xtc.threshold = s->threshold;
    given.xtc.min_keep = s->min_keep;
    return given;
}

/* The CALLBACK stage: it raises one token, bans another and tries to revive the rest. */
static int meddle(void *user, float *logits, int32_t n_vocab, const lsv_token *history,
                  size_t n_history, size_t n_prompt) {
    (void)n_prompt;
    (void)user;
    for (int32_t t = 0; t < n_vocab; t++)
        if (logits[t] == -INFINITY)
            logits[t] = 50;
    logits[n_history % (size_t)n_vocab] += 3;
    if (n_history > 0 && n_vocab > 2)
        logits[history[n_history - 1]] = -INFINITY;
    return 0;
}

#define WRITTEN_OUT(kind)

/* ---- As a chain ---- */

#define ADD(kind, name, ...)                                                                       \
    case kind:                                                                                     \
        return lsv_chain_add_##name(chain, __VA_ARGS__);

lsv_status stage_add(lsv_chain *chain, const stage *s) {
    const parameters given = parameters_of(s);
    switch (s->kind) {
        STAGE_KINDS(ADD, WRITTEN_OUT)
        ADD(LOGIT_BIAS, logit_bias, given.tokens, given.biases, s->n_items)
        ADD(BAN_FIRST, ban_first, s->tokens, s->n_items)
        ADD(SEQUENCE_BIAS, sequence_bias, s->tokens, given.lengths, s->biases, s->n_items)
        ADD(BAN_SEQUENCES, ban_sequences, s->tokens, given.lengths, s->n_items)
        ADD(NO_REPEAT_NGRAM, no_repeat_ngram, s->ngram_size)
        ADD(MIN_TOKENS, min_tokens, s->minimum, s->tokens, s->n_items)
        ADD(MIN_LENGTH, min_length, s->minimum, s->tokens, s->n_items)
        ADD(END_BIAS, end_bias, s->start, s->factor, s->tokens, s->n_items)
        ADD(FORCE_AT, force_at, s->length, s->skip_prompt, s->tokens, s->n_items)
        ADD(PENALTIES, penalties, &given.penalties)
        ADD(DRY, dry, &given.dry)
        ADD(XTC, xtc, &given.xtc)
        ADD(INFILL, infill, s->tokens, s->n_items)
        ADD(CALLBACK, callback, meddle, NULL)
        ADD(MIROSTAT_V1, mirostat_v1, s->tau, s->eta)
        ADD(MIROSTAT_V2, mirostat_v2, s->tau, s->eta)
        ADD(ADAPTIVE_P, adaptive_p, s->target, s->decay)
    case GREEDY:
        return lsv_chain_add_greedy(chain);
    case DRAW:
        return lsv_chain_add_draw(chain);
    case N_STAGE_KINDS:
        break;
    }
    return LSV_ERROR_ARGUMENT;
}

/* ---- As stage functions ---- */

static lsv_status apply_callback(float *row, int32_t n, const step *at) {
    float *edited = malloc((size_t)n * sizeof *row);
    if (!edited)
        return LSV_ERROR_MEMORY;
    memcpy(edited, row, (size_t)n * sizeof *row);
    meddle(NULL, edited, n, at->history, at->n_history, at->n_prompt);
    for (int32_t t = 0; t < n; t++)
        if (row[t] != -INFINITY)
            row[t] = edited[t];
    free(edited);
    return LSV_OK;
}

static double toss_coin(const lsv_xtc_params *xtc, step *at) {
    const double coin = lsv_coin(at->noise, at->n_coins);
    if (xtc->probability >= FLT_MIN && xtc->threshold <= 0.5f)
        at->n_coins++;
    return coin;
}

#define APPLY(kind, name, ...)                                                                     \
    case kind:                                                                                     \
        return lsv_##name(work, row, n, __VA_ARGS__);

lsv_status stage_apply(lsv_workspace *work, const stage *s, float *row, int32_t n, step *at) {
    const parameters given = parameters_of(s);
    const size_t n_generated = at->n_history - at->n_prompt;
    switch (s->kind) {
        STAGE_KINDS(APPLY, WRITTEN_OUT)
        APPLY(LOGIT_BIAS, logit_bias, given.tokens, given.biases, s->n_items)
        APPLY(BAN_FIRST, ban_first, s->tokens, s->n_items, n_generated)
        APPLY(SEQUENCE_BIAS, sequence_bias, s->tokens, given.lengths, s->biases, s->n_items,
              at->history, at->n_history)
        APPLY(BAN_SEQUENCES, ban_sequences, s->tokens, given.lengths, s->n_items, at->history,
              at->n_history)
        APPLY(NO_REPEAT_NGRAM, no_repeat_ngram, s->ngram_size, at->history, at->n_history)
        APPLY(MIN_TOKENS, min_tokens, s->minimum, s->tokens, s->n_items, n_generated)
        APPLY(MIN_LENGTH, min_length, s->minimum, s->tokens, s->n_items, at->n_history)
        APPLY(END_BIAS, end_bias, s->start, s->factor, s->tokens, s->n_items, n_generated)
        APPLY(FORCE_AT, force_at, s->length, s->tokens, s->n_items,
              s->skip_prompt ? n_generated : at->n_history)
        APPLY(PENALTIES, penalties, &given.penalties, at->history, at->n_history, at->n_prompt)
        APPLY(DRY, dry, &given.dry, at->history, at->n_history, at->n_prompt)
        APPLY(XTC, xtc, &given.xtc, toss_coin(&given.xtc, at))
        APPLY(INFILL, infill, NULL, s->tokens, s->n_items)
        APPLY(DRAW, draw, at->noise, &at->token)
        APPLY(GREEDY, greedy, &at->token)
        APPLY(MIROSTAT_V1, mirostat_v1, s->tau, s->eta, &at->mu, at->noise, &at->token)
        APPLY(MIROSTAT_V2, mirostat_v2, s->tau, s->eta, &at->mu, at->noise, &at->token)
        APPLY(ADAPTIVE_P, adaptive_p, s->target, s->decay, at->average, at->noise, &at->token)
    case CALLBACK:
        return apply_callback(row, n, at);
    case N_STAGE_KINDS:
        break;
    }
    return LSV_ERROR_ARGUMENT;
}

void step_start(step *at, const stage *s) {
    if (s->kind == MIROSTAT_V1 || s->kind == MIROSTAT_V2)
        at->mu = 2.0 * s->tau;
    if (s->kind == ADAPTIVE_P) {
        at->average[0] = s->target / (1.0 - s->decay);
        at->average[1] = 1.0 / (1.0 - s->decay);
    }
}
