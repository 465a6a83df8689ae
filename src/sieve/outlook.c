#include "sieve/outlook.h"

#include "sieve/shortlist.h"

/* Returns whether stand-ins can get past the stage. */
static bool look_at(lsv_sieve_outlook *outlook, const lsv_stage *stage, const lsv_step *step) {
    lsv_reach reach;
    const lsv_way way = lsv_way_of(stage, step, &reach);
    /* A selecting stage with state steers its floor, as a rule to far below any shortlist. */
    if (way == LSV_WAY_NONE || stage->kind->next_state)
        return false;
    if (way == LSV_WAY_DIVIDES) {
        const double product = (double)outlook->draw_temperature * lsv_plain_divisor(stage, 0.0f);
        outlook->draw_temperature = product >= FLT_MIN && product <= FLT_MAX ? (float)product : 0;
        outlook->n_divisions++;
        return true;
    }
    if (way == LSV_WAY_CURVES) {
        outlook->has_curve = true;
        return true;
    }
    if (!stage->kind->needs && reach.floor == INFINITY) {
        outlook->count = reach;
        return false;
    }
    outlook->needs_sums |= stage->kind->needs != 0;
    outlook->has_cut |= way != LSV_WAY_AT_TOP;
    return way != LSV_WAY_CLOSES && way != LSV_WAY_COUNTS;
}

lsv_sieve_outlook lsv_outlook_of(const lsv_plan *plan, const lsv_step *step) {
    const lsv_stage_run *stages = &plan->others;
    const float divisor = stages->count > 0 ? lsv_plain_divisor(stages->items[0], 0.0f) : 0.0f;
    const size_t first = divisor > 0.0f;
    lsv_sieve_outlook outlook = {.summed = first < stages->count ? stages->items[first] : NULL,
                                 .sum_temperature = divisor > 0.0f ? divisor : 1.0f,
                                 .draw_temperature = 1.0f};
    size_t n_passed = 0;
    while (n_passed < stages->count && look_at(&outlook, stages->items[n_passed], step))
        n_passed++;
    outlook.reaches_draw = n_passed == stages->count;
    return outlook;
}
