/* Logits that stay on a device. At each step the chain gives a plan, the device follows it and
 * sends back a small record, and the chain proves from that the token which the whole row gives.
 *
 * Below, z is the row as floats after the plan's mask and edits, and y is z / sum_temperature.
 * The plan only recommends. A record may list more or fewer tokens and take other sums: if it is
 * true, the answer is right or LSV_ERROR_INEXACT. chain.h has the calls, and docs/devices.md
 * the recipe. */
#ifndef LOGITSIEVE_DEVICE_H
#define LOGITSIEVE_DEVICE_H

#include <logitsieve/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How far a record's sums and score may be from the truth: in nats, and for sigma as a share of it.
 * A float's rounding of the logits themselves is allowed on top. A log-probability or entropy that
 * comes from a record is within twice this of the whole row's. */
#define LSV_DEVICE_TOLERANCE 1e-4

/* All of one token's edits, as float operations in this order. A ban has `before` at -INFINITY.
 *     z += before;  z = z > 0 ? z / scale : z * scale;  z += after;  z += last;
 * A result that overflows stays at FLT_MAX or -FLT_MAX. */
typedef struct lsv_token_edit {
    lsv_token token;
    float before;
    float scale;
    float after;
    float last;
} lsv_token_edit;

/* Sums over all the tokens that are not -INFINITY, the listed ones too. */
typedef enum lsv_device_sum {
    LSV_SUM_TOTAL = 1,   /* log_total */
    LSV_SUM_ENTROPY = 2, /* entropy, which needs the total too */
    LSV_SUM_SIGMA = 4,   /* sigma */
    LSV_SUM_AHEAD = 8,   /* log_ahead, for the racers */
    LSV_SUM_RAW = 16     /* raw_log_total and raw_entropy */
} lsv_device_sum;

typedef struct lsv_device_plan {
    size_t size;

    /* Your arrays, which the call fills. */
    uint32_t *mask;
    size_t n_mask_words; /* at least LSV_MASK_WORDS(n_vocab) */
    lsv_token_edit *edits;
    size_t edits_capacity; /* n_vocab is always enough */
    lsv_token *ids;        /* null if the device can compute the draw's scores from `noise` */
    size_t ids_capacity;   /* more ids prove more steps */

    /* The rest is output. */
    uint64_t ticket;    /* names this step: copy it into the record */
    uint64_t noise;     /* the key of the draw's variates: see docs/draw.md */
    size_t n_edits;     /* no token has two */
    size_t n_ids;       /* list these tokens too: they have the least variates */
    int32_t has_mask;   /* if 0, every token is allowed, and `mask` was not written */
    int32_t length;     /* list this many of the greatest z; 0 if the step needs the whole row */
    int32_t raw_length; /* and this many of the greatest logits from before the mask and edits */
    int32_t n_racers;   /* and this many with the greatest scores, of z up to omitted_max */
    uint32_t sums;      /* the lsv_device_sum values to take */
    float sum_temperature;
    float draw_temperature; /* a token's score is z / draw_temperature - ln E */
    int32_t reserved;       /* 0 */
} lsv_device_plan;

#define LSV_DEVICE_PLAN_INIT                                                                       \
    { sizeof(lsv_device_plan), NULL, 0, NULL, 0, NULL, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.0f, 0.0f, 0 }

typedef struct lsv_device_record {
    size_t size;
    uint64_t ticket;    /* the plan's */
    const void *ids;    /* in any order. A token may be listed twice, or be masked */
    const void *logits; /* theirs, as the model gave them: before the mask and the edits */
    size_t n_ids;
    /* For each of the last n_ahead ids, ln of the sum of exp(y) over the tokens ahead of it: those
     * with a greater y, or the same y and a lower id. The order must be that of IEEE arithmetic. */
    const float *log_ahead;
    size_t n_ahead;
    int32_t id_size;   /* 4 or 8 bytes */
    int32_t type;      /* an lsv_logit_type */
    float omitted_max; /* no z outside the list exceeds this, and the greatest listed is no less */
    float omitted_score;   /* nor does any score exceed this; leave it if you have no racers */
    float raw_omitted_max; /* nor any logit this; leave it if raw_length is 0 */
    uint32_t sums;         /* the lsv_device_sum values that were taken */
    float log_total;       /* ln of the sum of exp(y) */
    float entropy;         /* of the softmax of y, in nats */
    float sigma;           /* the population standard deviation of y */
    float raw_log_total;   /* these two are of the logits as the model gave them */
    float raw_entropy;
    int32_t reserved; /* 0 */
} lsv_device_record;

/* omitted_max starts so high that a record is refused until you set it. The other two bounds start
 * by saying nothing. */
#define LSV_DEVICE_RECORD_INIT                                                                     \
    {                                                                                              \
        sizeof(lsv_device_record), 0, NULL, NULL, 0, NULL, 0, 4, LSV_F32, 3.402823466e38f,         \
            3.402823466e38f, 3.402823466e38f, 0, 0.0f, 0.0f, 0.0f, 0.0f, 0.0f, 0                   \
    }

#ifdef __cplusplus
}
#endif

#endif
