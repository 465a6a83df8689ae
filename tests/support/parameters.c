#include "support/parameters.h"

parameters parameters_of(const stage *s) {
    parameters given = {s->lengths[0] ? s->lengths : NULL, LSV_PENALTIES_PARAMS_INIT,
                        LSV_DRY_PARAMS_INIT, LSV_XTC_PARAMS_INIT};

    given.penalties.repeat = s->repeat;
    given.penalties.frequency = s->frequency;
    given.penalties.presence = s->presence;
    given.penalties.window = s->window;
    given.penalties.skip_prompt = s->skip_prompt;
    given.penalties.per_occurrence = s->per_occurrence;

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

int meddle(void *user, float *logits, int32_t n_vocab, const lsv_token *history, size_t n_history,
           size_t n_prompt) {
    (void)n_prompt;
    (void)user;
    for (int32_t t = 0; t < n_vocab; t++)
        if (logits[t] == ABSENT)
            logits[t] = 50;
    logits[n_history % (size_t)n_vocab] += 3;
    if (n_history > 0 && n_vocab > 2)
        logits[history[n_history - 1]] = ABSENT;
    return 0;
}
