#include "support/model.h"

lsv_token random_token(rng *r, int32_t n_vocab) {
    const int32_t favoured[] = {0, 1, 63, 64, n_vocab / 2, n_vocab / 2 + 1, n_vocab - 1};
    return rng_chance(r, 0.8) ? RNG_PICK(r, favoured) % n_vocab : rng_below(r, n_vocab);
}

void random_history(rng *r, int32_t n_vocab, lsv_token *history, size_t n) {
    size_t lag = 0;
    for (size_t i = 0; i < n; i++) {
        if (rng_chance(r, 0.2))
            lag = rng_chance(r, 0.5) ? (size_t)rng_below(r, (int32_t)i + 1) : 0;
        history[i] = lag ? history[i - lag] : random_token(r, n_vocab);
    }
}

/* Draws the values of one stage. */
typedef struct dice {
    rng *r;
    bool extreme;
} dice;

static float number(dice d, double low, double high, const float *extremes, size_t n_extremes) {
    if (d.extreme && rng_chance(d.r, 0.25))
        return extremes[rng_below(d.r, (int32_t)n_extremes)];
    return (float)(low + (high - low) * rng_uniform(d.r));
}

static int32_t one_of(dice d, const int32_t *values, size_t n) {
    return values[rng_below(d.r, (int32_t)n)];
}

#define NUMBER(low, high, ...) number(d, low, high, FLOATS_N(__VA_ARGS__))
#define ONE_OF(...) one_of(d, TOKENS_N(__VA_ARGS__))

static void fill_lists(dice d, stage *s, int32_t n_vocab) {
    const bool optional =
        s->kind == PENALTIES || s->kind == DRY || s->kind == XTC || s->kind == INFILL;
    const bool sequences = s->kind == DRY || s->kind == SEQUENCE_BIAS || s->kind == BAN_SEQUENCES;
    const int32_t most = s->kind == ALLOW || s->kind == LOGIT_BIAS ? MOST_ITEMS : 3;
    s->n_items = optional && rng_chance(d.r, 0.6) ? 0 : (size_t)rng_between(d.r, 1, most);
    for (size_t i = 0; i < COUNT(s->tokens); i++)
        s->tokens[i] = random_token(d.r, n_vocab);
    for (size_t i = 0; i < s->n_items; i++) {
        s->lengths[i] = sequences ? (size_t)rng_between(d.r, 1, LONGEST_SEQUENCE) : 0;
        s->biases[i] = NUMBER(-8, 8, ABSENT, 100, -100, 0, FLT_MAX, -FLT_MAX, 1e9f);
    }
}

static void fill_history_stage(dice d, stage *s) {
    s->window = ONE_OF(-1, -1, 0, 1, 5, 64, 64, 1000);
    s->skip_prompt = rng_chance(d.r, 0.3);
    if (s->kind == PENALTIES) {
        s->repeat = NUMBER(0.7, 2, 1, 1, 1e-30f, 1e30f);
        s->frequency = NUMBER(-0.2, 0.6, 0, 0, 1e38f, -1e38f);
        s->presence = NUMBER(-1, 2, 0, 0, FLT_MAX, -FLT_MAX);
        s->per_occurrence = rng_chance(d.r, 0.3);
    } else {
        s->multiplier = NUMBER(-0.3, 2, 0, 1e38f, -1e38f);
        s->base = NUMBER(1, 2, 1, 1e20f);
        s->allowed_length = ONE_OF(0, 1, 1, 2, 2, 4);
    }
}

static void fill_numbers(dice d, stage *s, int32_t n_vocab) {
    s->min_keep = ONE_OF(0, 0, 0, 0, 1, 2, 5, 100);
    switch (s->kind) {
    case NO_REPEAT_NGRAM:
        s->ngram_size = ONE_OF(0, 1, 2, 2, 3, 3, 5);
        break;
    case MIN_TOKENS:
    case MIN_LENGTH:
        s->minimum = ONE_OF(0, 1, 2, 20, 100, 1000);
        break;
    case END_BIAS:
        s->start = ONE_OF(0, 0, 1, 5, 20);
        s->factor = NUMBER(0.9, 1.3, 0, 1, 2, 1e30f);
        break;
    case FORCE_AT:
        s->length = ONE_OF(0, 0, 1, 2);
        s->skip_prompt = rng_chance(d.r, 0.7);
        break;
    case PENALTIES:
    case DRY:
        fill_history_stage(d, s);
        break;
    case TOP_K:
    case TOP_K_WITH_TIES:
        s->k = ONE_OF(0, 1, 2, 5, 40, 40, 64, 1000, n_vocab / 64, n_vocab - 1, INT32_MAX);
        break;
    case TOP_P:
    case TAIL_FREE:
    case TYPICAL_P:
    case TYPICAL_P_WITH_TIES:
        s->p = NUMBER(0.05, 1, 0, 1e-30f, 0.25f, 0.5f, 0.999f, 0.99999994f, 1);
        break;
    case MIN_P:
        s->p = NUMBER(0, 0.3, 0, 1e-38f, 1e-6f, 0.99999994f, 1);
        break;
    case TOP_N_SIGMA:
        s->sigmas = NUMBER(0.1, 4, 0, 1e-30f, 1, 2, 1e30f);
        break;
    case EPSILON_CUTOFF:
    case ETA_CUTOFF:
        s->p = NUMBER(0, 0.02, 0, 1e-30f, 1e-6f, 0.25f, 0.9f);
        break;
    case XTC:
        s->p = NUMBER(0.3, 1, 0, 1);
        s->threshold = NUMBER(0.01, 0.25, 0, 1e-6f, 0.25f, 0.5f, 0.6f);
        break;
    case TEMPERATURE:
    case DYNAMIC_TEMPERATURE:
        s->temperature = NUMBER(0.2, 3, 0, 0, 1, 1e-38f, 1e-20f, 0.01f, 100, 1e30f, FLT_MAX);
        s->range = NUMBER(0, 1.5, 0, 1e30f, FLT_MAX);
        s->exponent = NUMBER(0.3, 2, 0, 1, 1e30f);
        break;
    case SMOOTHING:
        s->factor = NUMBER(0.05, 2, 0, 1e-30f, 1e-3f, 100, FLT_MAX);
        s->curve = rng_chance(d.r, 0.5) ? 1 : NUMBER(1, 6, 3, 1e20f, FLT_MAX);
        break;
    case MIROSTAT_V1:
    case MIROSTAT_V2:
        s->tau = NUMBER(0.5, 8, 0, 30, 1e30f);
        s->eta = NUMBER(0, 1, 0, 100);
        break;
    case ADAPTIVE_P:
        s->target = NUMBER(0.05, 0.8, 0, 1);
        s->decay = NUMBER(0, 0.98, 0, 0.99f);
        break;
    default: /* a probability suits any other stage that takes a number */
        s->p = NUMBER(0, 1, 0, 1e-30f, 1e-6f, 0.99999994f, 1);
    }
}

stage random_stage(rng *r, stage_kind kind, int32_t n_vocab, bool extreme) {
    stage s = {.kind = kind};
    const dice d = {r, extreme};
    if (kind <= DRY || kind == XTC || kind == INFILL)
        fill_lists(d, &s, n_vocab);
    fill_numbers(d, &s, n_vocab);
    return s;
}

static void append(recipe *plan, rng *r, int32_t kind, int32_t n_vocab, bool extreme) {
    plan->stages[plan->n_stages++] = random_stage(r, (stage_kind)kind, n_vocab, extreme);
}

/* The chain's shortcuts depend on which stages lead and on what follows them. So each part of
 * "edits, a temperature, any stage, a tail, a selector" comes or not on its own. */
recipe random_recipe(rng *r, int32_t n_vocab, bool extreme) {
    static const int32_t common[] = {TOP_K,       TOP_P,     TOP_P, MIN_P,     TOP_A,
                                     TOP_N_SIGMA, TYPICAL_P, XTC,   TAIL_FREE, SMOOTHING};
    static const int32_t light[] = {MIN_P, TEMPERATURE};
    recipe plan = {0};
    for (int i = 0; i < 2; i++)
        if (rng_chance(r, 0.3))
            append(&plan, r, rng_between(r, LOGIT_BIAS, DRY), n_vocab, extreme);
    if (rng_chance(r, 0.3))
        append(&plan, r, TEMPERATURE, n_vocab, extreme);
    if (rng_chance(r, 0.85))
        append(&plan, r, rng_chance(r, 0.5) ? RNG_PICK(r, common) : rng_below(r, DRAW), n_vocab,
               extreme);
    const bool light_tail = rng_chance(r, 0.5);
    for (int32_t left = rng_below(r, 4); left > 0; left--)
        append(&plan, r, light_tail ? RNG_PICK(r, light) : rng_below(r, DRAW), n_vocab, extreme);
    if (rng_chance(r, 0.35))
        append(&plan, r, rng_between(r, DRAW, N_STAGE_KINDS - 1), n_vocab, extreme);
    return plan;
}

recipe random_bans(rng *r, int32_t n_vocab) {
    static const int32_t yielding[] = {IGNORE_EOS, MIN_TOKENS};
    recipe plan = {0};
    while (plan.n_stages < 4)
        append(&plan, r, rng_chance(r, 0.3) ? RNG_PICK(r, yielding) : rng_between(r, 0, TOP_K),
               n_vocab, true);
    return plan;
}

void print_recipe(const recipe *plan) {
    lsv_chain *chain = chain_of(LSV_MAX_VOCAB, plan->stages, plan->n_stages);
    for (size_t i = 0; i < plan->n_stages; i++) {
        const stage *s = &plan->stages[i];
        print_error("  %s: floats %.9g %.9g %.9g, integer %d, window %d, skip_prompt %d",
                    lsv_chain_stage_name(chain, i), s->p, s->threshold, s->exponent, s->k,
                    s->window, s->skip_prompt);
        const lsv_token *token = s->tokens;
        for (size_t item = 0; item < s->n_items; item++) {
            print_error(", [%d", *token++);
            for (size_t j = 1; j < s->lengths[item]; j++)
                print_error(" %d", *token++);
            print_error(s->kind == LOGIT_BIAS || s->kind == SEQUENCE_BIAS ? "] %.9g" : "]",
                        s->biases[item]);
        }
        print_error("\n");
    }
    lsv_chain_free(chain);
}
