/* The options handle: its layers, and the value in force. */
#ifndef LSV_OPTIONS_STORE_H
#define LSV_OPTIONS_STORE_H

#include "base/error.h"
#include "options/names.h"
#include "options/order.h"

enum {
    N_LAYERS = LSV_LAYER_REQUEST + 1,
    MOST_REMARKS = 64 /* that a layer keeps; it counts the rest */
};

typedef enum lsv_value_state {
    VALUE_ABSENT,
    VALUE_SET,
    VALUE_ADJUSTED, /* the dialect moved `given` into its range */
    VALUE_IGNORED,  /* the dialect passes over `given` */
    VALUE_BARRED,   /* a request may not set it */
    VALUE_FAULTY,   /* the list's one item is a message, for configuring to report */
    VALUE_UNSET     /* a document's null, until the commit */
} lsv_value_state;

typedef struct lsv_value {
    lsv_value_state state;
    lsv_status fault;
    int n_joins;
    bool yields; /* it came under a later alias */
    const char *spelling;
    double given;
    double number; /* of a seed, -1 if it asks for a fresh one */
    uint64_t seed;
    lsv_items list; /* one block, which the value owns */
} lsv_value;

/* A note that no stored value could tell, as about a key that is no option. */
typedef struct lsv_remark_on_key {
    lsv_shown key;
    const char *words; /* static text, which follows the key; null once it is withdrawn */
} lsv_remark_on_key;

typedef struct lsv_settings {
    lsv_value values[N_OPTIONS];
    lsv_remark_on_key *remarks; /* null, or room for MOST_REMARKS */
    size_t n_remarks;
} lsv_settings;

struct lsv_options {
    lsv_allocator allocator;
    lsv_dialect dialect;
    lsv_item default_order[N_SAMPLERS];
    size_t n_default_order;
    lsv_format_compiler compiler;
    bool strict;
    bool in_document;
    lsv_layer document_layer;
    lsv_settings layers[N_LAYERS];
    lsv_settings document;
    lsv_error error;
};

/* ---- Changing ---- */

/* Checks what every call that changes a layer takes. */
lsv_status lsv_check_layer(lsv_options *options, lsv_layer layer);

/* Takes over the value's list, even on failure. */
lsv_status lsv_store_value(lsv_options *options, lsv_layer layer, lsv_key key, lsv_value value);

/* Leaves a remark in the open document, or else in the layer. */
lsv_status lsv_store_remark(lsv_options *options, lsv_layer layer, const char *key,
                            const char *words);

/* For a key that is set again. It does nothing in a document, which may yet be cancelled. */
void lsv_withdraw_remark(lsv_options *options, lsv_layer layer, const char *key);

/* Like lsv_store_value, into a document's slot. Two values must agree, unless their lists are
 * joined. */
lsv_status lsv_merge_value(lsv_options *options, const lsv_option_row *row, lsv_value *earlier,
                           lsv_value value);

/* Copies the items and what they point to into one block. False if there is no memory. */
bool lsv_copy_items(const lsv_allocator *allocator, lsv_items from, lsv_items *to);

/* ---- Reading ---- */

/* The last layer that sets the option, or LSV_FROM_DIALECT. */
int32_t lsv_last_layer(const lsv_options *options, lsv_option option);

/* The same, unless another option drops that value: one that chooses between greedy and sampling,
 * or gives the order or the temperature in another form. */
int32_t lsv_layer_in_force(const lsv_options *options, lsv_option option);

#define NO_ORDER N_OPTIONS

/* The option that gives the order: the latest layer's, and there the first of the three. */
lsv_option lsv_order_source(const lsv_options *options);

/* Whether dynatemp_low and dynatemp_high give the temperature and its range. */
bool lsv_has_temperature_bounds(const lsv_options *options);

/* The last layer that sets the option or has a fault in it, and that layer's value if it is the
 * latter. The other calls see through a fault to the layers below. */
int32_t lsv_last_layer_or_fault(const lsv_options *options, lsv_option option);
const lsv_value *lsv_fault_in(const lsv_options *options, lsv_option option);

/* Whether the value in force came under a later alias. */
bool lsv_is_by_later_alias(const lsv_options *options, lsv_option option);

/* The name or alias under which the option was set. */
const char *lsv_spelling(const lsv_options *options, lsv_option option);

double lsv_number(const lsv_options *options, lsv_option option);
lsv_items lsv_items_of(const lsv_options *options, lsv_option option);
lsv_items lsv_default_items(const lsv_options *options, lsv_option option);

/* The one item of a string or a list of tokens, which may be empty. */
const lsv_item *lsv_sole_item(const lsv_options *options, lsv_option option);

static inline float lsv_float(const lsv_options *options, lsv_option option) {
    return (float)lsv_number(options, option);
}

static inline int32_t lsv_integer(const lsv_options *options, lsv_option option) {
    return (int32_t)lsv_number(options, option);
}

static inline bool lsv_flag(const lsv_options *options, lsv_option option) {
    return lsv_number(options, option) != 0;
}

/* As samplers.h reads an option, where `options` is in scope. */
#define REAL(id) lsv_float(options, OPT_##id)
#define INT(id) lsv_integer(options, OPT_##id)

#endif
