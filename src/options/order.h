/* The stages that `samplers` can list. */
#ifndef LSV_OPTIONS_ORDER_H
#define LSV_OPTIONS_ORDER_H

#include "base/error.h"
#include "options/table.h"

typedef enum lsv_step {
    STEP_PENALTIES,
    STEP_DRY,
    STEP_TOP_N_SIGMA,
    STEP_TOP_K,
    STEP_TYPICAL_P,
    STEP_TOP_P,
    STEP_MIN_P,
    STEP_EPSILON_CUTOFF,
    STEP_ETA_CUTOFF,
    STEP_XTC,
    STEP_TEMPERATURE,
    STEP_ADAPTIVE_P,
    STEP_MIROSTAT, /* set by its option, never listed */

    N_STEPS,
    /* We lack these. Their options accept only "off", so listing them is harmless. */
    STEP_TFS_Z = N_STEPS,
    STEP_TOP_A,
    STEP_SMOOTHING,
    STEP_TOP_H,

    STEP_INFILL, /* we lack it, and to list it is to turn it on */
    N_STEP_NAMES
} lsv_step;

#define LSV_MAX_ORDER 64

typedef struct lsv_step_row {
    char letter;          /* 0 if it has none */
    const char *names[7]; /* the name, then its aliases, then null */
} lsv_step_row;

extern const lsv_step_row lsv_step_rows[N_STEP_NAMES];

/* Ignores case, and takes '-' for '_'. N_STEP_NAMES if there is no such stage. */
lsv_step lsv_find_step(const lsv_item *name);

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
