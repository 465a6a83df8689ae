/* What a device should send back: a plan's recommendation, and a plain shortlist's promise. */
#include "sieve/device.h"

#include "kernels/noise.h"
#include "sieve/shortlist.h"
#include "stages/draw.h"

/* ---- The step and its ticket ---- */

static uint64_t hash_of_mask(const uint32_t *mask, int32_t n_vocab) {
    const size_t n_words = LSV_MASK_WORDS(n_vocab);
    uint64_t hash = lsv_scramble(mask[n_words - 1]);
    for (size_t i = 1; i < n_words; i += 2)
        hash += lsv_scramble(((uint64_t)mask[i] << 32 | mask[i - 1]) + i * 0x9e3779b97f4a7c15);
    return hash;
}

/* The last tokens tell apart two steps at one position, as after a rewind. */
static uint64_t ticket_of(const lsv_device_step *at) {
    enum {
        N_RECENT = 16
    };
    const lsv_step *step = at->step;
    uint64_t ticket = lsv_scramble(step->noise ^ step->n_total);
    for (size_t i = 0; i < N_RECENT && i < step->n_history; i++)
        ticket = lsv_scramble(ticket ^ (uint64_t)step->history[step->n_history - 1 - i]);
    ticket = lsv_scramble(ticket ^ lsv_bits_of(at->outlook.sum_temperature));
    ticket = lsv_scramble(ticket ^ lsv_bits_of(at->outlook.draw_temperature));
    return at->mask ? ticket + hash_of_mask(at->mask, step->work->n_vocab) : ticket;
}

/* A sum, since the tokens may come in any order. */
void lsv_ticket_add_edit(uint64_t *ticket, lsv_token token, lsv_edit_op op, float value) {
    *ticket += lsv_scramble(((uint64_t)token * 4 + op + 1) << 32 | lsv_bits_of(value));
}

/* Engines turn top-k off by setting k to the vocabulary's size, and no list is that long. */
static void drop_counts_of_all(lsv_stage_run *stages, const lsv_step *step) {
    size_t n = 0;
    for (size_t i = 0; i < stages->count; i++) {
        const lsv_stage *stage = stages->items[i];
        lsv_reach reach;
        const bool only_counts = lsv_way_of(stage, step, &reach) == LSV_WAY_CLOSES &&
                                 !stage->kind->apply && !stage->kind->selects;
        if (!only_counts || reach.count < step->work->n_vocab)
            stages->items[n++] = stage;
    }
    stages->count = n;
}

lsv_device_step lsv_device_step_of(const lsv_step *step, lsv_plan *plan, const uint32_t *allowed,
                                   lsv_token forced) {
    lsv_workspace *work = step->work;
    lsv_device_step at = {.step = step, .plan = plan, .forced = forced};
    if (forced >= 0) {
        plan->masks.count = plan->edits.count = plan->others.count = 0;
        allowed = memset(work->mask, 0, LSV_MASK_WORDS(work->n_vocab) * sizeof *work->mask);
        lsv_mask_add(work->mask, forced);
    }
    allowed = lsv_plan_mask(plan, allowed, work);
    at.mask = allowed ? lsv_mask_copy(work->mask, allowed, work->n_vocab) : NULL;
    drop_counts_of_all(&plan->others, step);
    lsv_plan_join_edits(plan);
    at.outlook = lsv_outlook_of(plan, step);
    at.ticket = ticket_of(&at);
    return at;
}

/* ---- The recommendation ---- */

enum {
    USUAL_LENGTH = 256,
    FEW_RACERS = 4, /* each costs the device a sum over the row */
    MANY_RACERS = 32
};

/* bf16 has 8 bits, so many logits can tie with the last one that counts. */
static int64_t with_ties(int64_t count) {
    return 2 * count + 16;
}

static int32_t at_most(int64_t length, int32_t most) {
    return length < most ? (int32_t)length : most;
}

/* 0 if no length is likely to be enough. */
static int64_t length_likely_enough(const lsv_sieve_outlook *outlook, int32_t n_final) {
    const int64_t by_count = outlook->count.count > 0 ? with_ties(outlook->count.count) : 0;
    if (outlook->has_cut)
        return by_count > 0 && by_count < USUAL_LENGTH ? by_count : USUAL_LENGTH;
    if (!outlook->reaches_draw || (n_final >= 0 && outlook->summed))
        return by_count;
    return with_ties(n_final) > USUAL_LENGTH ? with_ties(n_final) : USUAL_LENGTH;
}

/* Any stage can run once every token that the mask allows is listed. A list of a large part of the
 * row takes more bytes than the row, and a sort too. */
static int32_t length_for(const lsv_device_step *at, int32_t n_allowed, int32_t n_final) {
    const int64_t enough = length_likely_enough(&at->outlook, n_final);
    if (enough == 0)
        return n_allowed <= USUAL_LENGTH ? n_allowed : 0;
    const int32_t length = at_most(enough, n_allowed);
    return length <= USUAL_LENGTH || length <= at->step->work->n_vocab / 4 ? length : 0;
}

static bool goes_by_rank(const lsv_stage *stage) {
    return stage && stage->kind->judge && !stage->kind->may_remove_max;
}

static uint32_t sums_for(const lsv_sieve_outlook *outlook, bool wants_final, bool has_racers) {
    if (!outlook->summed)
        return wants_final ? LSV_SUM_TOTAL | LSV_SUM_ENTROPY : 0;
    const lsv_stage_kind *kind = outlook->summed->kind;
    return (kind->needs & LSV_KNOW_MASS ? LSV_SUM_TOTAL : 0U) |
           (kind->needs & LSV_KNOW_MOMENT ? LSV_SUM_ENTROPY : 0U) |
           (kind->needs & LSV_KNOW_SIGMA ? LSV_SUM_SIGMA : 0U) |
           (goes_by_rank(outlook->summed) && has_racers ? LSV_SUM_AHEAD : 0U);
}

/* With no racers, only the list tells a token's rank. So for a cut by rank a quarter of the ids
 * give way to half as many more of the greatest, whose ids have to come back too. */
static void name_ids(const lsv_device_step *at, int32_t n_others, lsv_device_plan *out) {
    lsv_workspace *work = at->step->work;
    const size_t most = (size_t)work->n_vocab;
    const int32_t room = (int32_t)(out->ids_capacity < most ? out->ids_capacity : most);
    const int32_t traded = goes_by_rank(at->outlook.summed) ? room / 4 : 0;
    out->length += lsv_smaller(traded / 2, n_others);
    out->n_ids = (size_t)lsv_least_variates(work, out->noise, at->mask, room - traded, out->ids);
}

/* For a list that leaves out `n_others` tokens, one of which may win the draw. */
static void recommend_for_omitted(const lsv_device_step *at, int32_t n_others, bool wants_final,
                                  lsv_device_plan *out) {
    const lsv_sieve_outlook *outlook = &at->outlook;
    const bool races = outlook->reaches_draw && !(wants_final && outlook->summed);
    const bool has_racers = races && !out->ids && outlook->draw_temperature > 0.0f;
    out->sums |= sums_for(outlook, wants_final, has_racers);
    if (has_racers)
        out->n_racers = lsv_smaller(out->sums & LSV_SUM_AHEAD ? FEW_RACERS : MANY_RACERS, n_others);
    if (races && out->ids && out->ids_capacity > 0)
        name_ids(at, n_others, out);
}

lsv_status lsv_device_recommend(lsv_device_step *at, int32_t n_raw, int32_t n_final,
                                lsv_device_plan *out) {
    lsv_workspace *work = at->step->work;
    const bool edits_fit = lsv_device_merge_edits(at, out);
    if (out->n_edits > out->edits_capacity)
        return LSV_FAIL(&work->error, LSV_ERROR_BUFFER,
                        "this step edits %zu tokens, but there is room for %zu", out->n_edits,
                        out->edits_capacity);
    out->ticket = edits_fit ? at->ticket : lsv_ticket_of_unfit_edits(at->ticket);
    out->noise = at->step->noise;
    out->has_mask = at->mask != NULL;
    if (at->mask) {
        memset(out->mask, 0, out->n_mask_words * sizeof *out->mask);
        lsv_mask_copy(out->mask, at->mask, work->n_vocab);
    }
    out->sum_temperature = at->outlook.sum_temperature;
    out->draw_temperature = at->outlook.draw_temperature > 0.0f ? at->outlook.draw_temperature : 1;
    out->length = out->raw_length = out->n_racers = 0;
    out->n_ids = out->sums = 0;

    const int32_t n_allowed = lsv_count_allowed(at->mask, work->n_vocab);
    out->length = edits_fit ? length_for(at, n_allowed, n_final) : 0;
    if (out->length == 0)
        return LSV_OK;
    out->raw_length = n_raw > 0 ? at_most(with_ties(n_raw), work->n_vocab) : 0;
    out->sums = n_raw >= 0 ? LSV_SUM_RAW : 0;
    if (out->length < n_allowed)
        recommend_for_omitted(at, n_allowed - out->length, n_final >= 0, out);
    return LSV_OK;
}

/* ---- The promise ---- */

typedef struct edit_count {
    int64_t lowered; /* at least the number of distinct tokens */
    lsv_token last;
    bool raises;
} edit_count;

static void count_edit(void *target, lsv_token token, lsv_edit_op op, float value) {
    edit_count *count = target;
    count->raises |= (op == LSV_EDIT_ADD && value > 0.0f) || (op == LSV_EDIT_SCALE && value < 1.0f);
    count->lowered += token != count->last;
    count->last = token;
}

/* Only a count can promise, and only if no sum is needed on the way to it. Each lowered token may
 * give way to one more, and the last on the list ties with the bound on those left out. Dividing
 * can make the runner-up tie with the greatest. */
int64_t lsv_device_greatest_needed(lsv_plan *plan, const lsv_step *step, bool edits_applied) {
    const size_t first_edit = edits_applied ? plan->edits.count : 0;
    lsv_plan_join_edits(plan);
    const lsv_sieve_outlook outlook = lsv_outlook_of(plan, step);
    edit_count edits = {0, -1, false};
    lsv_plan_send_edits(plan, first_edit, step, (lsv_editor){count_edit, &edits});
    const lsv_reach reach = outlook.count;
    if (reach.count == 0 || outlook.needs_sums || outlook.has_curve || edits.raises)
        return 0;
    const bool is_argmax = reach.count == 1 && !reach.with_ties && outlook.n_divisions == 0;
    return is_argmax && edits.lowered == 0 ? 1 : reach.count + edits.lowered + 1;
}
