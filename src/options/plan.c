#include "options/plan.h"

const lsv_penalty lsv_penalty_options[N_PENALTIES] = {
    {OPT_REPEAT_PENALTY, OPT_REPEAT_LAST_N, OPT_REPEAT_COUNTS_PROMPT},
    {OPT_FREQUENCY_PENALTY, OPT_FREQUENCY_LAST_N, OPT_FREQUENCY_COUNTS_PROMPT},
    {OPT_PRESENCE_PENALTY, OPT_PRESENCE_LAST_N, OPT_PRESENCE_COUNTS_PROMPT},
};

bool lsv_penalty_is_on(const lsv_options *options, const lsv_penalty *penalty) {
    const float off = penalty->amount == OPT_REPEAT_PENALTY ? 1.0f : 0.0f;
    return lsv_float(options, penalty->amount) != off && lsv_integer(options, penalty->window) != 0;
}

static bool is_fraction(float value) {
    return value > 0 && value < 1;
}

static bool is_on(const lsv_options *options, lsv_step step) {
    switch (step) {
    case STEP_PENALTIES:
        return lsv_penalty_is_on(options, &lsv_penalty_options[PENALTY_REPEAT]) ||
               lsv_penalty_is_on(options, &lsv_penalty_options[PENALTY_FREQUENCY]) ||
               lsv_penalty_is_on(options, &lsv_penalty_options[PENALTY_PRESENCE]);
    case STEP_DRY:
        return lsv_float(options, OPT_DRY_MULTIPLIER) != 0 &&
               lsv_integer(options, OPT_DRY_PENALTY_LAST_N) != 0;
    case STEP_TOP_N_SIGMA:
        return lsv_float(options, OPT_TOP_N_SIGMA) > 0;
    case STEP_TOP_K:
        return lsv_integer(options, OPT_TOP_K) > 0;
    case STEP_TYPICAL_P:
        return lsv_float(options, OPT_TYPICAL_P) < 1;
    case STEP_TOP_P:
        return lsv_float(options, OPT_TOP_P) < 1;
    case STEP_MIN_P:
        return lsv_float(options, OPT_MIN_P) > 0;
    case STEP_EPSILON_CUTOFF:
        return is_fraction(lsv_float(options, OPT_EPSILON_CUTOFF));
    case STEP_ETA_CUTOFF:
        return is_fraction(lsv_float(options, OPT_ETA_CUTOFF));
    case STEP_XTC:
        return lsv_float(options, OPT_XTC_PROBABILITY) > 0 &&
               lsv_float(options, OPT_XTC_THRESHOLD) <= 0.5f;
    case STEP_TEMPERATURE:
        return lsv_float(options, OPT_TEMPERATURE) != 1 ||
               lsv_float(options, OPT_DYNATEMP_RANGE) > 0;
    case STEP_ADAPTIVE_P:
        return lsv_float(options, OPT_ADAPTIVE_TARGET) >= 0;
    case STEP_MIROSTAT:
        return lsv_integer(options, OPT_MIROSTAT) != 0;
    default:
        return false;
    }
}

/* Gives this fate to every stage that is on and has not been placed. */
static void rule_out_the_rest(lsv_plan *plan, lsv_fate fate) {
    for (lsv_step step = 0; step < N_STEPS; step++)
        if (plan->fates[step] == FATE_UNLISTED)
            plan->fates[step] = fate;
}

static void place(lsv_plan *plan, lsv_step step) {
    if (step >= N_STEPS || (plan->fates[step] != FATE_UNLISTED && !lsv_runs(plan, step)))
        return;
    plan->fates[step] = FATE_RUNS;
    if (step != STEP_ADAPTIVE_P && step != STEP_MIROSTAT)
        plan->steps[plan->n_steps++] = step;
}

static void place_listed(const lsv_options *options, lsv_plan *plan) {
    const lsv_list order = lsv_list_of(options, OPT_SAMPLERS);
    for (size_t i = 0; i < order.n; i++)
        place(plan, lsv_find_step(&order.items[i]));
}

static bool can_change_the_likeliest(lsv_step step) {
    return lsv_is_history_step(step) || step == STEP_TYPICAL_P || step == STEP_XTC;
}

/* Temperature 0 leaves one token, which no later stage can remove. Nor do the stages just before
 * it matter while they only cut the tail, since each keeps the likeliest token of lowest id. */
static void keep_what_greedy_needs(lsv_plan *plan) {
    size_t n_needed = 0;
    for (size_t i = 0; plan->steps[i] != STEP_TEMPERATURE; i++)
        if (can_change_the_likeliest(plan->steps[i]))
            n_needed = i + 1;
    for (size_t i = 0; i < plan->n_steps; i++)
        plan->fates[plan->steps[i]] = FATE_GREEDY;
    plan->steps[n_needed] = STEP_TEMPERATURE;
    plan->n_steps = n_needed + 1;
    for (size_t i = 0; i < plan->n_steps; i++)
        plan->fates[plan->steps[i]] = FATE_RUNS;
}

static void plan_steps(const lsv_options *options, lsv_plan *plan) {
    for (lsv_step step = 0; step < N_STEPS; step++)
        plan->fates[step] = is_on(options, step) ? FATE_UNLISTED : FATE_OFF;

    if (!lsv_flag(options, OPT_DO_SAMPLE)) {
        for (lsv_step step = 0; step < N_STEPS; step++)
            if (plan->fates[step] != FATE_OFF && !lsv_is_history_step(step))
                plan->fates[step] = FATE_NO_SAMPLING;
        place_listed(options, plan);
        plan->greedy = true;
        return;
    }
    if (is_on(options, STEP_MIROSTAT)) {
        place(plan, STEP_TEMPERATURE);
        place(plan, STEP_MIROSTAT);
        rule_out_the_rest(plan, FATE_REPLACED);
    } else {
        place_listed(options, plan);
        plan->dynamic_temperature =
            lsv_runs(plan, STEP_TEMPERATURE) && lsv_float(options, OPT_DYNATEMP_RANGE) > 0;
    }
    plan->greedy = lsv_runs(plan, STEP_TEMPERATURE) && !plan->dynamic_temperature &&
                   lsv_float(options, OPT_TEMPERATURE) == 0;
    if (plan->greedy)
        keep_what_greedy_needs(plan);
}

static bool has_text(lsv_list list) {
    for (size_t i = 0; i < list.n; i++)
        if (list.items[i].length > 0)
            return true;
    return false;
}

void lsv_make_plan(const lsv_options *options, lsv_plan *plan) {
    *plan = (lsv_plan){0};
    plan_steps(options, plan);
    plan->ignore_eos = lsv_flag(options, OPT_IGNORE_EOS) && options->dialect != DIALECT_VLLM;
    plan->min_length = lsv_integer(options, OPT_MIN_LENGTH) > 0 &&
                       (options->dialect != DIALECT_TRANSFORMERS ||
                        lsv_last_layer(options, OPT_MIN_TOKENS) == LSV_FROM_DIALECT);
    plan->grammar = has_text(lsv_list_of(options, OPT_GRAMMAR));
    plan->lazy_grammar = plan->grammar && lsv_flag(options, OPT_GRAMMAR_LAZY);
    /* A lazy grammar must know the blocks, because it is suspended inside them. */
    plan->wants_reasoning_blocks = lsv_integer(options, OPT_REASONING_BUDGET_TOKENS) >= 0 ||
                                   lsv_flag(options, OPT_REASONING_CONTROL) || plan->lazy_grammar;
    plan->has_reasoning_tags = has_text(lsv_list_of(options, OPT_REASONING_BUDGET_START_TAG)) &&
                               has_text(lsv_list_of(options, OPT_REASONING_BUDGET_END_TAGS));
}
