/* The sieve on a device's record: a shortlist whose bound and sums are from after the edits. */
#ifndef LSV_SIEVE_RECORD_H
#define LSV_SIEVE_RECORD_H

#include "sieve/device.h"
#include "sieve/report.h"
#include "sieve/sieve.h"

/* As lsv_sieve_start. It refuses a record that is of another step, or that contradicts itself. */
lsv_status lsv_record_start(lsv_sieve *sieve, lsv_device_step *at, lsv_device_report *report);

/* Describes the distribution that the drawn candidate came from, or is LSV_ERROR_INEXACT. */
lsv_status lsv_record_describe_final(lsv_sieve *sieve, int32_t drawn, lsv_logprobs *out);

/* The same for the model's own. This uses up the candidates. */
lsv_status lsv_record_describe_raw(lsv_sieve *sieve, lsv_token drawn, lsv_logprobs *out);

#endif
