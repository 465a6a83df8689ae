#include "sieve/contradictions.h"

#include "sieve/report.h"

/* What the list shows of y. Masses are in units, where `max` weighs 1. */
typedef struct list_weight {
    lsv_workspace *work;
    float temperature;
    float max; /* infinite if there is none, or it overflows, and then the rest is not set */
    float least;
    lsv_weight_sums real;
    double most_omitted;
} list_weight;

/* The logits are divided apart, so that the candidates stay as they are. */
static list_weight weigh_list(const lsv_sieve *sieve, float temperature) {
    const lsv_candidates *listed = &sieve->candidates;
    lsv_workspace *work = listed->work;
    const lsv_band range = lsv_real_range(listed);
    list_weight list = {.work = work,
                        .temperature = temperature,
                        .max = range.high / temperature,
                        .least = lsv_saturate(range.low / temperature)};
    if (fabsf(list.max) > FLT_MAX)
        return list;
    float *y = work->spare.keys;
    work->kernels->divide(listed->z, listed->n, 0.0f, temperature, y);
    if (sieve->stand_ins.proxy >= 0) {
        float *bound = &y[lsv_index_of(listed, sieve->stand_ins.proxy)];
        const double each = lsv_device_mass(*bound, list.max, temperature, 1).high;
        list.most_omitted = *bound > list.max ? INFINITY : each * sieve->stand_ins.n_omitted;
        *bound = -INFINITY;
    }
    list.real = work->kernels->weigh(y, listed->n, list.max, true, NULL);
    return list;
}

static lsv_status check_within(const list_weight *list, const char *name, float value,
                               lsv_interval said, lsv_interval possible) {
    if (said.high >= possible.low && said.low <= possible.high)
        return LSV_OK;
    return LSV_FAIL_CONTRADICTION(
        list->work, "%s is %s, which is %s", name, lsv_show_number(value).text,
        said.high < possible.low ? "less than its listed tokens alone give"
                                 : "more than the rest of it allows");
}

/* A total lies between the listed tokens' own, and that with all the others at their bound. */
static lsv_status check_total(const list_weight *list, const char *name, float log_total) {
    const double own = (double)list->real.mass;
    return check_within(
        list, name, log_total,
        lsv_device_mass(log_total, list->max, list->temperature, list->work->n_vocab),
        (lsv_interval){own, own + list->most_omitted});
}

/* The total gives the listed tokens' terms. The others add most if they share the rest evenly. */
static lsv_interval entropy_by_total(const list_weight *list, float log_total) {
    const double mass = (double)list->real.mass / LSV_UNIT_MASS;
    const double moment = (double)list->real.moment / LSV_UNIT_MASS;
    const double depth = fmax((double)log_total - list->max, lsv_log(mass));
    const double share = lsv_exp(-depth);
    const double own = share * (mass * depth + moment);
    const double rest = 1.0 - share * mass;
    return (lsv_interval){own, own + (rest > 0.0 ? rest * lsv_log(list->work->n_vocab / rest) : 0)};
}

/* An error in the total or in the logits moves the entropy and each of its two parts by under 20
 * times as much, since no logarithm of a count is above 16. `log_total` may be null. */
static lsv_status check_entropy(const list_weight *list, const char *name, float entropy,
                                const float *log_total) {
    const double error =
        64.0 * lsv_device_tolerance(log_total ? *log_total : list->max, list->temperature);
    const lsv_interval any = {0.0, lsv_log(list->work->n_vocab)};
    return check_within(list, name, entropy, (lsv_interval){entropy - error, entropy + error},
                        log_total ? entropy_by_total(list, *log_total) : any);
}

/* Wherever the mean is, the squared deviations of two tokens add up to half their squared gap. */
static lsv_status check_sigma(const list_weight *list, float sigma) {
    const double least = ((double)list->max - list->least) / sqrt(2.0 * list->work->n_vocab);
    return check_within(list, "sigma", sigma, lsv_device_sigma(sigma, list->max, list->temperature),
                        (lsv_interval){least, INFINITY});
}

lsv_status lsv_check_raw_sums(const lsv_sieve *sieve) {
    const lsv_device_record *record = &sieve->report->record;
    const list_weight list = weigh_list(sieve, 1.0f);
    if (fabsf(list.max) > FLT_MAX)
        return LSV_OK;
    LSV_TRY(check_total(&list, "raw_log_total", record->raw_log_total));
    return check_entropy(&list, "raw_entropy", record->raw_entropy, &record->raw_log_total);
}

lsv_status lsv_check_edited_sums(const lsv_sieve *sieve) {
    const lsv_device_record *record = &sieve->report->record;
    if (!(record->sums & (LSV_SUM_TOTAL | LSV_SUM_ENTROPY | LSV_SUM_SIGMA)))
        return LSV_OK;
    const list_weight list = weigh_list(sieve, sieve->report->sum_temperature);
    if (fabsf(list.max) > FLT_MAX)
        return LSV_OK;
    const float *log_total = record->sums & LSV_SUM_TOTAL ? &record->log_total : NULL;
    if (log_total)
        LSV_TRY(check_total(&list, "log_total", *log_total));
    if (record->sums & LSV_SUM_ENTROPY)
        LSV_TRY(check_entropy(&list, "entropy", record->entropy, log_total));
    return record->sums & LSV_SUM_SIGMA ? check_sigma(&list, record->sigma) : LSV_OK;
}
