/* The stages that `samplers` can list. */
#ifndef LSV_OPTIONS_ORDER_H
#define LSV_OPTIONS_ORDER_H

#include "base/error.h"
#include "options/table.h"

typedef enum lsv_sampler {
    SAMPLER_PENALTIES,
    SAMPLER_DRY,
    SAMPLER_TOP_N_SIGMA,
    SAMPLER_TOP_K,
    SAMPLER_TYPICAL_P,
    SAMPLER_TOP_P,
    SAMPLER_MIN_P,
    SAMPLER_EPSILON_CUTOFF,
    SAMPLER_ETA_CUTOFF,
    SAMPLER_XTC,
    SAMPLER_TEMPERATURE,
    SAMPLER_ADAPTIVE_P,
    SAMPLER_MIROSTAT, /* set by its option, never listed */

    N_SAMPLERS,
    /* We lack these. Their options accept only "off", so listing them is harmless. */
    SAMPLER_TFS_Z = N_SAMPLERS,
    SAMPLER_TOP_A,
    SAMPLER_SMOOTHING,
    SAMPLER_TOP_H,

    SAMPLER_INFILL, /* we lack it, and to list it is to turn it on */
    N_SAMPLER_NAMES
} lsv_sampler;

#define LSV_MAX_ORDER 64

typedef struct lsv_sampler_row {
    char letter;          /* 0 if it has none */
    const char *names[7]; /* the name, then its aliases, then null */
} lsv_sampler_row;

extern const lsv_sampler_row lsv_sampler_rows[N_SAMPLER_NAMES];

/* Ignores case, and takes '-' for '_'. N_SAMPLER_NAMES if there is no such stage. */
lsv_sampler lsv_find_sampler(const lsv_item *name);

/* An order with each stage under its own name, which is static text. */
typedef struct lsv_order {
    lsv_item items[LSV_MAX_ORDER];
    size_t n;
} lsv_order;

lsv_status lsv_order_from_names(const lsv_item *names, size_t n, lsv_order *order,
                                lsv_error *error);

/* Letters, or else names between semicolons, commas or spaces. */
lsv_status lsv_order_from_text(const char *text, lsv_order *order, lsv_error *error);

#endif
