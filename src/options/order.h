/* The stages that `samplers` can list. */
#ifndef LSV_OPTIONS_ORDER_H
#define LSV_OPTIONS_ORDER_H

#include "base/error.h"
#include "options/table.h"

#define LSV_SAMPLER_ID(id, names, letter, places, traits, on, add, its_options) SAMPLER_##id,

typedef enum lsv_sampler {
    LSV_SAMPLERS(LSV_SAMPLER_ID, LSV_NO_OPTION) N_SAMPLERS
} lsv_sampler;

typedef enum lsv_trait {
    READS_HISTORY = 1,   /* it edits a few logits, and so also runs when do_sample is false */
    KEEPS_LIKELIEST = 2, /* the likeliest token of lowest id stays so, and greedy can skip it */
    USES_MIN_KEEP = 4,
    SELECTS = 8 /* it comes last, wherever it is listed */
} lsv_trait;

#define LSV_MAX_ORDER 64

typedef struct lsv_sampler_row {
    const char *names[7]; /* the name, then its aliases, then null */
    char letter;          /* 0 if it has none */
    uint8_t places[N_DIALECTS];
    unsigned traits;
} lsv_sampler_row;

extern const lsv_sampler_row lsv_sampler_rows[];

static inline bool lsv_has_trait(lsv_sampler sampler, lsv_trait trait) {
    return (lsv_sampler_rows[sampler].traits & trait) != 0;
}

/* Ignores case, and takes '-' for '_'. N_SAMPLERS if there is no such stage. */
size_t lsv_find_sampler(const lsv_item *name);

/* The stage's own name. */
lsv_item lsv_sampler_item(size_t sampler);

/* A dialect's default order. Returns its length. */
size_t lsv_default_order(lsv_dialect dialect, lsv_item items[N_SAMPLERS]);

/* An order with each stage under its own name, which is static text. */
typedef struct lsv_order {
    lsv_item items[LSV_MAX_ORDER];
    size_t n;
} lsv_order;

/* Front ends list a stage under the spellings of old and new servers. So only one spelling of each
 * counts: its own name if that is listed, or else the first. */
lsv_status lsv_order_from_names(const lsv_item *names, size_t n, lsv_order *order,
                                lsv_error *error);

/* The names between semicolons, commas or white space, as they are written. False if they do
 * not fit. */
bool lsv_split_names(const char *text, lsv_order *names);

/* Letters, or else names between semicolons, commas or spaces. A few names, such as "temp", are
 * made of stages' letters. */
lsv_status lsv_order_from_text(const char *text, bool prefers_letters, lsv_order *order,
                               lsv_error *error);

#endif
