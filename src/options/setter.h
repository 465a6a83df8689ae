/* What the setters share. Each checks a value against the table and the dialect before it is
 * stored. */
#ifndef LSV_OPTIONS_SETTER_H
#define LSV_OPTIONS_SETTER_H

#include "options/store.h"

/* One call of a setter, once its layer and name are known to be good. */
typedef struct lsv_setter {
    lsv_options *options;
    lsv_layer layer;
    lsv_key key;
    lsv_option_type type;
    const lsv_range *range;
    bool is_unread;         /* by the dialect's engine, in a model's file */
    lsv_error last_failure; /* before this call */
} lsv_setter;

lsv_status lsv_setter_start(lsv_setter *set, lsv_options *options, lsv_layer layer,
                            const char *name);
lsv_status lsv_setter_store(const lsv_setter *set, lsv_value value);

/* Passes on the call's status. But if a document has a fault in a key that was once passed over,
 * it stores the fault, for configuring to report, and succeeds. A key that is unread, or
 * that asks for what we lack, leaves a remark instead. */
lsv_status lsv_setter_finish(const lsv_setter *set, lsv_status status);

/* Each fails, and says what the option takes. */
lsv_status lsv_setter_refuse(const lsv_setter *set, const char *shown);
lsv_status lsv_setter_refuse_number(const lsv_setter *set, double number);
lsv_status lsv_setter_refuse_text(const lsv_setter *set, const char *text, size_t length);

bool lsv_fits_float(double number);

/* Sets the value's number and state from its `given`. False if the range refuses that. */
bool lsv_apply_range(const lsv_range *range, lsv_value *value);

#endif
