#include "sieve/record.h"

#include "sieve/contradictions.h"
#include "sieve/logprobs.h"
#include "sieve/shortlist.h"
#include "stages/edits.h"

/* ---- The list ---- */

/* Puts the tokens in work->listed, and their logits in the table by token in work->weights. */
static lsv_status table_listed(const lsv_device_record *record, lsv_workspace *work) {
    const lsv_logits values = {record->logits, NULL, (int32_t)record->n_ids, record->type};
    LSV_TRY(lsv_logits_check(&values, NULL, &work->error));
    memset(work->listed, 0, LSV_MASK_WORDS(work->n_vocab) * sizeof *work->listed);
    for (int32_t i = 0; i < values.n; i++) {
        const int64_t id = lsv_record_id(record, (size_t)i);
        if (id < 0 || id >= work->n_vocab)
            return LSV_FAIL(&work->error, LSV_ERROR_TOKEN,
                            "the record's id at index %d is %lld, but the vocabulary has %d tokens",
                            i, (long long)id, work->n_vocab);
        const float z = lsv_logits_read(&values, i);
        if (lsv_mask_has(work->listed, (lsv_token)id) && work->weights[id] != z)
            return LSV_FAIL_CONTRADICTION(work, "it lists token %d with two logits", (int)id);
        lsv_mask_add(work->listed, (lsv_token)id);
        work->weights[id] = z;
    }
    return LSV_OK;
}

/* The tabled list as the model gave it. Its bound may be loose, or may never have been set. */
static void gather_raw_list(lsv_sieve *sieve) {
    const lsv_device_record *record = &sieve->report->record;
    const float bound = record->raw_omitted_max < FLT_MAX ? record->raw_omitted_max : FLT_MAX;
    lsv_shortlist_gather(sieve, sieve->step->work->listed, NULL, bound);
}

typedef struct listed_editor {
    lsv_candidates *candidates;
    uint64_t *ticket;
} listed_editor;

static void edit_listed(void *target, lsv_token token, lsv_edit_op op, float value) {
    const listed_editor *editor = target;
    lsv_candidates *candidates = editor->candidates;
    lsv_ticket_add_edit(editor->ticket, token, op, value);
    const int32_t i =
        lsv_mask_has(candidates->work->listed, token) ? lsv_index_of(candidates, token) : -1;
    if (i >= 0)
        candidates->z[i] = lsv_edited(candidates->z[i], op, value);
}

/* ---- Starting ---- */

/* It leaves the table as it was. */
static lsv_status check_raw_list(lsv_sieve *sieve, const uint32_t **mask) {
    lsv_workspace *work = sieve->step->work;
    /* Gathering writes over work->mask. */
    if (*mask)
        *mask = lsv_mask_copy(work->sets, *mask, work->n_vocab);
    gather_raw_list(sieve);
    return lsv_check_raw_sums(sieve);
}

static lsv_status check_ticket(const lsv_device_step *at, uint64_t ticket) {
    lsv_workspace *work = at->step->work;
    if (ticket == lsv_ticket_of_unfit_edits(at->ticket))
        return LSV_FAIL(&work->error, LSV_ERROR_INEXACT,
                        "the plan could not hold this step's edits: pass the whole row");
    if (ticket != at->ticket)
        return LSV_FAIL(&work->error, LSV_ERROR_ORDER,
                        "the record was made for another step: its ticket is not that of the plan "
                        "that the chain gives now");
    return LSV_OK;
}

/* A stage that yields does so only if no other token is left. So if a real token has come through
 * every edit, none yielded, as the device took it. If none has, the row must say why, and sums over
 * no token may well be NaN. */
static lsv_status check_edited_list(const lsv_sieve *sieve, lsv_device_record *record) {
    lsv_workspace *work = sieve->step->work;
    const float greatest = lsv_real_range(&sieve->candidates).high;
    const float bound = sieve->has_stand_ins ? record->omitted_max : -INFINITY;
    if (bound > lsv_saturate(greatest) + lsv_device_rounding(lsv_saturate(greatest), 1.0))
        return LSV_FAIL_CONTRADICTION(work,
                                      "omitted_max is %s, but the greatest that it lists is %s",
                                      lsv_show_number(bound).text, lsv_show_number(greatest).text);
    if (greatest < LSV_LOWEST)
        return lsv_fail_inexact(work);
    LSV_TRY(lsv_report_adopt_sums(record, ~(uint32_t)LSV_SUM_RAW, &work->error));
    return lsv_check_edited_sums(sieve);
}

static float widened(float bound) {
    if (bound < LSV_LOWEST)
        return bound;
    const double finite = lsv_saturate(bound);
    return lsv_saturate(finite + lsv_device_rounding(finite, 1.0));
}

lsv_status lsv_record_start(lsv_sieve *sieve, lsv_device_step *at, lsv_device_report *report) {
    lsv_workspace *work = at->step->work;
    lsv_device_record *record = &report->record;
    *sieve = (lsv_sieve){.step = at->step, .token_only = true, .report = report};
    lsv_report_place(report, &at->outlook);
    LSV_TRY(table_listed(record, work));
    const uint32_t *mask = at->mask;
    if (record->sums & LSV_SUM_RAW)
        LSV_TRY(check_raw_list(sieve, &mask));

    lsv_shortlist_gather(sieve, work->listed, mask, widened(record->omitted_max));
    listed_editor editor = {&sieve->candidates, &at->ticket};
    lsv_plan_send_edits(at->plan, 0, at->step, (lsv_editor){edit_listed, &editor});
    LSV_TRY(check_ticket(at, record->ticket));
    lsv_candidates_thinned(&sieve->candidates);
    if (at->forced < 0 || sieve->candidates.n > 0)
        LSV_TRY(check_edited_list(sieve, record));
    if (at->forced >= 0)
        lsv_sieve_force(sieve, at->forced);
    return LSV_OK;
}

/* ---- Log-probabilities ---- */

/* This many nats under the greatest, all tokens together move no sum by 2e-6. */
#define NEGLIGIBLE_DEPTH 32.0

/* Up to here a float holds a total, and the logits that went into it, to within the tolerance. A
 * low temperature goes far beyond, but then the list holds all that counts. */
#define LARGEST_FINE_TOTAL 512.0f

/* The alternatives must lie above every omitted token. */
static lsv_status describe_listed(lsv_sieve *sieve, float drawn_z, float log_total, float entropy,
                                  lsv_logprobs *out) {
    lsv_candidates *listed = &sieve->candidates;
    const float ceiling = sieve->stand_ins.ceiling;
    if (ceiling >= LSV_LOWEST && out->n_top > 0 &&
        listed->work->kernels->tally(listed->z, NULL, listed->n, lsv_above(ceiling)).count <
            out->n_top)
        return lsv_fail_inexact(listed->work);
    const float greatest = lsv_real_range(listed).high;
    if (ceiling < greatest - NEGLIGIBLE_DEPTH) {
        lsv_describe_candidates(listed, drawn_z, out);
        return LSV_OK;
    }
    if (fabsf(log_total) > LARGEST_FINE_TOTAL)
        return lsv_fail_inexact(listed->work);
    /* Within its tolerance, a total may be a little under the greatest logit. */
    lsv_describe_by_total(listed, drawn_z, log_total > greatest ? log_total : greatest, out);
    out->entropy = entropy > 0.0f ? entropy : 0.0f;
    return LSV_OK;
}

lsv_status lsv_record_describe_final(lsv_sieve *sieve, int32_t drawn, lsv_logprobs *out) {
    const lsv_device_record *record = &sieve->report->record;
    const uint32_t both = LSV_SUM_TOTAL | LSV_SUM_ENTROPY;
    const float drawn_z = sieve->candidates.z[drawn];
    if (!sieve->has_stand_ins) {
        lsv_describe_candidates(&sieve->candidates, drawn_z, out);
        return LSV_OK;
    }
    if (sieve->report->summed || (record->sums & both) != both)
        return lsv_fail_inexact(sieve->step->work);
    return describe_listed(sieve, drawn_z, record->log_total, record->entropy, out);
}

lsv_status lsv_record_describe_raw(lsv_sieve *sieve, lsv_token drawn, lsv_logprobs *out) {
    lsv_workspace *work = sieve->step->work;
    const lsv_device_record *record = &sieve->report->record;
    if (!(record->sums & LSV_SUM_RAW))
        return LSV_FAIL(&work->error, LSV_ERROR_INEXACT,
                        "raw log-probabilities need a record with LSV_SUM_RAW, or the whole row");
    LSV_TRY(table_listed(record, work));
    gather_raw_list(sieve);
    if (!lsv_mask_has(work->listed, drawn))
        return lsv_fail_inexact(work);
    return describe_listed(sieve, work->weights[drawn], record->raw_log_total, record->raw_entropy,
                           out);
}
