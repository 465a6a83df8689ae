/* What a device says of the tokens that it omits, as intervals that hold the exact values. */
#ifndef LSV_SIEVE_REPORT_H
#define LSV_SIEVE_REPORT_H

#include "candidates/stand_ins.h"
#include "sieve/outlook.h"

#include <logitsieve/device.h>

typedef struct lsv_device_report {
    lsv_device_record record; /* a checked copy */
    const lsv_stage *summed;  /* the stage that its sums are good for */
    float sum_temperature;
    double omitted_score; /* no omitted token's z - ln E exceeds this at the draw */
} lsv_device_report;

#define LSV_FAIL_CONTRADICTION(work, format, ...)                                                  \
    LSV_FAIL(&(work)->error, LSV_ERROR_ARGUMENT, "the record contradicts itself: " format,         \
             __VA_ARGS__)

/* Copies a caller's record, and checks each field by itself, but for the sums of y. */
lsv_status lsv_report_adopt(const lsv_device_record *given, lsv_device_report *report,
                            lsv_error *error);

/* Refuses NaN in those sums, and drops any that overflowed on the device, since it says nothing. */
lsv_status lsv_report_adopt_sums(lsv_device_record *record, uint32_t which, lsv_error *error);

/* Says where in the step the record's sums and score were taken. */
void lsv_report_place(lsv_device_report *report, const lsv_sieve_outlook *outlook);

static inline int64_t lsv_record_id(const lsv_device_record *record, size_t i) {
    const char *at = (const char *)record->ids + i * (size_t)record->id_size;
    int32_t narrow;
    int64_t wide;
    if (record->id_size == sizeof wide) {
        memcpy(&wide, at, sizeof wide);
        return wide;
    }
    memcpy(&narrow, at, sizeof narrow);
    return narrow;
}

/* How far a float's rounding may have moved an edited logit, once divided. */
double lsv_device_rounding(double value, double temperature);

/* How far from the exact value a device's total or score may be. */
double lsv_device_tolerance(double value, double temperature);

lsv_interval lsv_device_sigma(float sigma, float max, float temperature);

/* The exact mass, where `max` weighs 1, of tokens whose total a device gives as a logarithm. */
lsv_interval lsv_device_mass(float log_total, float max, float temperature, int32_t n_vocab);

/* Tightens what a shortlist's bounds say with the record's sums. */
void lsv_report_narrow(const lsv_device_report *report, lsv_estimate *estimate,
                       lsv_listed_mass *mass);

/* Fills in a table by token of the candidates' log_ahead, with +infinity where there is none.
 * `report` may be null. */
const float *lsv_report_ahead(const lsv_device_report *report, const lsv_candidates *candidates,
                              float *table);

lsv_status lsv_report_narrow_ahead(const lsv_device_report *report, lsv_token token,
                                   float log_ahead, const lsv_candidates *candidates,
                                   lsv_interval *mass);

#endif
