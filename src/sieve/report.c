#include "sieve/report.h"

#include "base/structs.h"
#include "sieve/input.h"

/* ---- Checking ---- */

enum {
    ALL_SUMS = LSV_SUM_TOTAL | LSV_SUM_ENTROPY | LSV_SUM_SIGMA | LSV_SUM_AHEAD | LSV_SUM_RAW
};

static float log_ahead_at(const lsv_device_record *record, size_t i) {
    float value;
    memcpy(&value, (const char *)record->log_ahead + i * sizeof value, sizeof value);
    return value;
}

static lsv_status check_lists(const lsv_device_record *record, lsv_error *error) {
    if (!record->ids || !record->logits)
        return LSV_FAIL_NULL(error, record->ids ? "logits" : "ids");
    if (record->id_size != sizeof(int32_t) && record->id_size != sizeof(int64_t))
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "id_size is %d; it must be 4 or 8",
                        record->id_size);
    if (record->n_ids == 0 || record->n_ids > LSV_MAX_HISTORY)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "the record lists %zu tokens; it must list from 1 to %d", record->n_ids,
                        LSV_MAX_HISTORY);
    if (record->n_ahead > record->n_ids)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "n_ahead is %zu, but the record lists %zu tokens", record->n_ahead,
                        record->n_ids);
    if (record->n_ahead > 0 && !record->log_ahead)
        return LSV_FAIL_NULL(error, "log_ahead");
    return lsv_check_logit_type(record->type, error);
}

static lsv_status check_number(const char *name, float value, lsv_error *error) {
    return isnan(value) ? LSV_FAIL(error, LSV_ERROR_ARGUMENT, "the record's %s is NaN", name)
                        : LSV_OK;
}

lsv_status lsv_report_adopt_sums(lsv_device_record *record, uint32_t which, lsv_error *error) {
    const struct {
        const char *name;
        float value;
        uint32_t sum;
    } sums[] = {
        {"log_total", record->log_total, LSV_SUM_TOTAL},
        {"entropy", record->entropy, LSV_SUM_ENTROPY},
        {"sigma", record->sigma, LSV_SUM_SIGMA},
        {"raw_log_total", record->raw_log_total, LSV_SUM_RAW},
        {"raw_entropy", record->raw_entropy, LSV_SUM_RAW},
    };
    const uint32_t taken = record->sums & which;
    for (size_t i = 0; i < sizeof sums / sizeof *sums; i++) {
        if (!(taken & sums[i].sum))
            continue;
        LSV_TRY(check_number(sums[i].name, sums[i].value, error));
        if (sums[i].value > FLT_MAX)
            record->sums &= ~sums[i].sum;
    }
    for (size_t i = 0; taken & LSV_SUM_AHEAD && i < record->n_ahead; i++)
        if (isnan(log_ahead_at(record, i)))
            return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "the record's log_ahead[%zu] is NaN", i);
    return LSV_OK;
}

lsv_status lsv_report_adopt(const lsv_device_record *given, lsv_device_report *report,
                            lsv_error *error) {
    lsv_device_record *record = &report->record;
    LSV_TRY(LSV_READ_STRUCT(lsv_device_record, raw_entropy, record, given, error));
    LSV_TRY(lsv_check_reserved(record->reserved, "lsv_device_record", error));
    if (record->sums & ~(uint32_t)ALL_SUMS)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "the record's sums are %#x, and this version knows only %#x",
                        (unsigned)record->sums, (unsigned)ALL_SUMS);
    if (!(record->sums & LSV_SUM_AHEAD))
        record->n_ahead = 0;
    LSV_TRY(check_lists(record, error));
    LSV_TRY(check_number("omitted_max", record->omitted_max, error));
    LSV_TRY(check_number("omitted_score", record->omitted_score, error));
    LSV_TRY(check_number("raw_omitted_max", record->raw_omitted_max, error));
    return lsv_report_adopt_sums(record, LSV_SUM_RAW, error);
}

/* ---- Tolerances ---- */

/* A device may fuse, or divide to 2 units in the last place. Eight such units of a value, and of
 * penalties of up to 64 that went into it, cover each edit, the division and the sum's rounding. */
double lsv_device_rounding(double value, double temperature) {
    return 0x1p-20 * (fabs(value) + 64.0 / temperature);
}

/* The second term is for the exact sums themselves: z - max is rounded to a float where it is at
 * most 87, and a weight is off by 2e-7. */
double lsv_device_tolerance(double value, double temperature) {
    return LSV_DEVICE_TOLERANCE + 1e-5 + lsv_device_rounding(value, temperature);
}

/* The last term is for squares that underflow, as after a huge temperature. */
lsv_interval lsv_device_sigma(float sigma, float max, float temperature) {
    const double error = sigma * LSV_DEVICE_TOLERANCE +
                         lsv_device_rounding(fabs((double)max) + sigma, temperature) + 0x1p-60;
    return (lsv_interval){sigma > error ? sigma - error : 0.0, sigma + error};
}

void lsv_report_place(lsv_device_report *report, const lsv_sieve_outlook *outlook) {
    report->summed = outlook->summed;
    report->sum_temperature = outlook->sum_temperature;
    report->omitted_score = INFINITY;
    if (outlook->draw_temperature == 0.0f || !outlook->reaches_draw)
        return;
    /* The device divides once, where the stages may round many times. */
    const double score = lsv_saturate(report->record.omitted_score);
    const double each = lsv_device_tolerance(score, outlook->draw_temperature);
    report->omitted_score = score + each * (outlook->n_divisions > 1 ? outlook->n_divisions : 1);
}

/* No total comes near the greatest that this gives, and an integer still holds that. */
static double units_of(double offset) {
    const double most = 15.9;
    return LSV_UNIT_MASS * lsv_exp(offset < most ? offset : most);
}

/* The exact sum rounds each token's weight to a unit. */
lsv_interval lsv_device_mass(float log_total, float max, float temperature, int32_t n_vocab) {
    const double offset = (double)lsv_saturate(log_total) - max;
    const double tolerance = lsv_device_tolerance(lsv_saturate(log_total), temperature);
    const double low = units_of(offset - tolerance) - n_vocab;
    return (lsv_interval){low > 0.0 ? low : 0.0, units_of(offset + tolerance) + n_vocab};
}

/* ---- Narrowing ---- */

static void narrow_to(uint64_t *low, uint64_t *high, lsv_interval found) {
    if (found.low > (double)*low && found.low <= (double)*high)
        *low = (uint64_t)found.low;
    if (found.high < (double)*high && found.high >= (double)*low)
        *high = (uint64_t)found.high + 1;
}

/* The entropy is ln(total) plus the mean depth, and the moment is that depth times the total. */
static lsv_interval moment_of(const lsv_device_report *report, const lsv_estimate *estimate,
                              int32_t n_vocab) {
    const double entropy = report->record.entropy;
    /* Moving each logit by e moves the entropy by at most e times their spread, which is under
     * ln(n_vocab). */
    const double tolerance =
        LSV_DEVICE_TOLERANCE +
        16.0 * (1e-5 + lsv_device_rounding(estimate->low.max, report->sum_temperature));
    const double least = entropy - tolerance - lsv_log_total(&estimate->high);
    const double most = entropy + tolerance - lsv_log_total(&estimate->low);
    return (lsv_interval){least * (double)estimate->low.sums.mass - n_vocab,
                          most * (double)estimate->high.sums.mass + n_vocab};
}

void lsv_report_narrow(const lsv_device_report *report, lsv_estimate *estimate,
                       lsv_listed_mass *mass) {
    const lsv_device_record *record = &report->record;
    const int32_t n_vocab = mass->candidates->n_vocab;
    const float max = estimate->low.max;
    lsv_weight_sums *low = &estimate->low.sums;
    lsv_weight_sums *high = &estimate->high.sums;
    if (record->sums & LSV_SUM_TOTAL) {
        narrow_to(&low->mass, &high->mass,
                  lsv_device_mass(record->log_total, max, report->sum_temperature, n_vocab));
        mass->most_unknown = (double)(high->mass - mass->real);
    }
    if (record->sums & LSV_SUM_ENTROPY)
        narrow_to(&low->moment, &high->moment, moment_of(report, estimate, n_vocab));
    if (record->sums & LSV_SUM_SIGMA) {
        const lsv_interval sigma = lsv_device_sigma(record->sigma, max, report->sum_temperature);
        estimate->low.sigma = sigma.low;
        estimate->high.sigma = sigma.high;
    }
}

const float *lsv_report_ahead(const lsv_device_report *report, const lsv_candidates *candidates,
                              float *table) {
    for (int32_t i = 0; i < candidates->n; i++)
        table[candidates->ids[i]] = INFINITY;
    const lsv_device_record *record = report ? &report->record : NULL;
    for (size_t i = 0; record && i < record->n_ahead; i++)
        table[lsv_record_id(record, record->n_ids - record->n_ahead + i)] = log_ahead_at(record, i);
    return table;
}

lsv_status lsv_report_narrow_ahead(const lsv_device_report *report, lsv_token token,
                                   float log_ahead, const lsv_candidates *candidates,
                                   lsv_interval *mass) {
    const lsv_interval said = lsv_device_mass(log_ahead, candidates->summary.max,
                                              report->sum_temperature, candidates->n_vocab);
    if (said.low > mass->high || said.high < mass->low)
        return LSV_FAIL_CONTRADICTION(
            candidates->work, "token %d's log_ahead is %s, which is too %s for the rest of it",
            token, lsv_show_number(log_ahead).text, said.low > mass->high ? "high" : "low");
    mass->low = said.low > mass->low ? said.low : mass->low;
    mass->high = said.high < mass->high ? said.high : mass->high;
    return LSV_OK;
}
