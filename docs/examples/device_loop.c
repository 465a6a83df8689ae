/* The logits stay on a device, and only a small record comes back. This device is the simplest: it
 * has no integer hash, and of the sums it takes only the total. */
#include "toy_model.h"

#include <math.h>

enum {
    MOST_NAMED = 448
};

/* ---- What the device's kernels would do ---- */

static float model_row[N_VOCAB];
static float z[N_VOCAB];

static void mask_and_edit(const lsv_device_plan *plan) {
    for (lsv_token t = 0; t < N_VOCAB; t++)
        z[t] = !plan->has_mask || plan->mask[t / 32] >> t % 32 & 1 ? model_row[t] : -INFINITY;
    for (const lsv_token_edit *edit = plan->edits; edit < plan->edits + plan->n_edits; edit++) {
        float value = z[edit->token] + edit->before;
        value = value > 0 ? value / edit->scale : value * edit->scale;
        value += edit->after;
        z[edit->token] = value + edit->last;
    }
}

static void take_greatest(int32_t length, lsv_token *ids) {
    bool taken[N_VOCAB] = {false};
    for (int32_t i = 0; i < length; i++) {
        lsv_token best = -1;
        for (lsv_token t = 0; t < N_VOCAB; t++)
            if (!taken[t] && (best < 0 || z[t] > z[best]))
                best = t;
        taken[best] = true;
        ids[i] = best;
    }
}

static float log_total(float greatest, float temperature) {
    double total = 0;
    for (lsv_token t = 0; t < N_VOCAB; t++)
        total += expf((z[t] - greatest) / temperature);
    return greatest / temperature + logf((float)total);
}

static lsv_device_record follow(const lsv_device_plan *plan) {
    static lsv_token ids[N_VOCAB + MOST_NAMED];
    static float logits[N_VOCAB + MOST_NAMED];
    lsv_device_record record = LSV_DEVICE_RECORD_INIT;
    record.ticket = plan->ticket;
    record.ids = ids;
    record.logits = logits;
    record.n_ids = (size_t)plan->length + plan->n_ids;

    mask_and_edit(plan);
    take_greatest(plan->length, ids);
    record.omitted_max = z[ids[plan->length - 1]];
    memcpy(ids + plan->length, plan->ids, plan->n_ids * sizeof *ids);
    for (size_t i = 0; i < record.n_ids; i++)
        logits[i] = model_row[ids[i]];
    record.sums = plan->sums & LSV_SUM_TOTAL;
    if (record.sums)
        record.log_total = log_total(z[ids[0]], plan->sum_temperature);
    return record;
}

/* ---- The host ---- */

/* Returns how many logits had to come back. */
static size_t step(lsv_chain *chain, lsv_device_plan *plan) {
    forward(last_token(chain), model_row);
    check(chain, lsv_chain_plan(chain, plan, NULL, NULL));

    lsv_token token = 0;
    lsv_status status = LSV_ERROR_INEXACT;
    size_t n_copied = 0;
    if (plan->length > 0) {
        const lsv_device_record record = follow(plan);
        n_copied += record.n_ids;
        status = lsv_chain_next_record(chain, &record, &token, NULL, NULL);
    }
    if (status == LSV_ERROR_INEXACT) {
        n_copied += N_VOCAB;
        status = lsv_chain_next(chain, model_row, &token);
    }
    check(chain, status);
    return n_copied;
}

int main(void) {
    static uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
    static lsv_token_edit edits[N_VOCAB];
    static lsv_token named[MOST_NAMED];
    lsv_device_plan plan = LSV_DEVICE_PLAN_INIT;
    plan.mask = mask;
    plan.n_mask_words = LSV_MASK_WORDS(N_VOCAB);
    plan.edits = edits;
    plan.edits_capacity = N_VOCAB;
    plan.ids = named;
    plan.ids_capacity = MOST_NAMED;

    lsv_chain *chain = new_chain();
    size_t n_copied = 0;
    while (!is_finished(chain))
        n_copied += step(chain, &plan);
    printf("copied %zu of %d logits: ", n_copied, N_OUTPUT * N_VOCAB);
    compare_with_plain_loop(chain);
    lsv_chain_free(chain);
    return 0;
}
