/* Creating options, and moving checked values into their layers. */
#include "options/store.h"

#include "base/memory.h"

#include <stdio.h>
#include <string.h>

/* ---- Values and layers ---- */

static void replace_value(lsv_options *options, lsv_value *slot, lsv_value value) {
    lsv_release(&options->allocator, (void *)slot->list.items);
    *slot = value.state == VALUE_UNSET ? (lsv_value){0} : value;
}

static void clear_settings(lsv_options *options, lsv_settings *settings) {
    for (lsv_option option = 0; option < N_OPTIONS; option++)
        if (settings->values[option].state != VALUE_ABSENT)
            replace_value(options, &settings->values[option], (lsv_value){0});
    lsv_release(&options->allocator, settings->remarks);
    settings->remarks = NULL;
    settings->n_remarks = 0;
}

static size_t count_kept_remarks(const lsv_settings *settings) {
    return settings->n_remarks < MOST_REMARKS ? settings->n_remarks : MOST_REMARKS;
}

static bool make_room_for_remarks(lsv_options *options, lsv_settings *settings) {
    if (!settings->remarks)
        settings->remarks =
            lsv_allocate(&options->allocator, MOST_REMARKS, sizeof *settings->remarks);
    return settings->remarks != NULL;
}

static lsv_remark_on_key *find_remark(const lsv_settings *settings, const char *key) {
    for (size_t i = 0; i < count_kept_remarks(settings); i++)
        if (strcmp(settings->remarks[i].key.text, key) == 0)
            return &settings->remarks[i];
    return NULL;
}

static void add_remark(lsv_settings *settings, const lsv_remark_on_key *remark) {
    lsv_remark_on_key *earlier = find_remark(settings, remark->key.text);
    if (earlier) {
        earlier->words = remark->words;
        return;
    }
    if (settings->n_remarks < MOST_REMARKS)
        settings->remarks[settings->n_remarks] = *remark;
    settings->n_remarks++;
}

static bool add_remarks(lsv_options *options, lsv_settings *to, const lsv_settings *from) {
    if (from->n_remarks == 0)
        return true;
    if (!make_room_for_remarks(options, to))
        return false;
    for (size_t i = 0; i < count_kept_remarks(from); i++)
        add_remark(to, &from->remarks[i]);
    to->n_remarks += from->n_remarks - count_kept_remarks(from);
    return true;
}

static bool copy_settings(lsv_options *options, lsv_settings *to, const lsv_settings *from) {
    for (lsv_option option = 0; option < N_OPTIONS; option++) {
        const lsv_value *value = &from->values[option];
        if (value->state == VALUE_ABSENT)
            continue;
        to->values[option] = *value;
        if (!lsv_copy_items(&options->allocator, value->list, &to->values[option].list))
            return false;
    }
    return add_remarks(options, to, from);
}

/* ---- The handle ---- */

lsv_status lsv_options_new(const char *dialect, lsv_options **out) {
    return lsv_options_new_with(dialect, NULL, out);
}

lsv_status lsv_options_new_with(const char *dialect, const lsv_allocator *allocator,
                                lsv_options **out) {
    if (!out)
        return LSV_ERROR_NULL;
    *out = NULL;
    if (!dialect)
        return LSV_ERROR_NULL;
    lsv_dialect found = 0;
    while (strcmp(dialect, lsv_dialect_names[found]) != 0)
        if (++found == N_DIALECTS)
            return LSV_ERROR_NAME;
    lsv_allocator kept;
    LSV_TRY(lsv_allocator_adopt(allocator, &kept));
    lsv_options *options = lsv_allocate(&kept, 1, sizeof *options);
    if (!options)
        return LSV_ERROR_MEMORY;
    memset(options, 0, sizeof *options);
    options->allocator = kept;
    options->dialect = found;
    options->n_default_order = lsv_default_order(found, options->default_order);
    *out = options;
    return LSV_OK;
}

lsv_status lsv_options_clone(const lsv_options *options, lsv_options **out) {
    if (out)
        *out = NULL;
    if (!options)
        return LSV_ERROR_NULL;
    LSV_TRY(lsv_options_new_with(lsv_dialect_names[options->dialect], &options->allocator, out));
    lsv_options *clone = *out;
    clone->strict = options->strict;
    clone->compiler = options->compiler;
    for (size_t layer = 0; layer < N_LAYERS; layer++) {
        if (!copy_settings(clone, &clone->layers[layer], &options->layers[layer])) {
            lsv_options_free(clone);
            *out = NULL;
            return LSV_ERROR_MEMORY;
        }
    }
    return LSV_OK;
}

void lsv_options_free(lsv_options *options) {
    if (!options)
        return;
    lsv_options_cancel(options);
    for (size_t layer = 0; layer < N_LAYERS; layer++)
        clear_settings(options, &options->layers[layer]);
    lsv_release(&options->allocator, options);
}

const char *lsv_options_error(const lsv_options *options) {
    return options ? options->error.text : "";
}

void lsv_options_set_error(lsv_options *options, const char *message) {
    if (options && message)
        lsv_error_write(&options->error, "%s", message);
}

const char *lsv_options_dialect(const lsv_options *options) {
    return options ? lsv_dialect_names[options->dialect] : "";
}

lsv_status lsv_options_set_strict(lsv_options *options, bool strict) {
    if (!options)
        return LSV_ERROR_NULL;
    options->strict = strict;
    return LSV_OK;
}

lsv_status lsv_options_set_compiler(lsv_options *options, lsv_format_compiler compiler) {
    if (!options)
        return LSV_ERROR_NULL;
    options->compiler = compiler;
    return LSV_OK;
}

lsv_status lsv_check_layer(lsv_options *options, lsv_layer layer) {
    if (!options)
        return LSV_ERROR_NULL;
    if ((unsigned)layer >= N_LAYERS)
        return LSV_FAIL(&options->error, LSV_ERROR_ARGUMENT, "layer %d is not an lsv_layer",
                        (int)layer);
    if (options->in_document && layer != options->document_layer)
        return LSV_FAIL(&options->error, LSV_ERROR_ORDER,
                        "a document is open for another layer: commit or cancel it first");
    return LSV_OK;
}

static lsv_status check_no_document(lsv_options *options, lsv_layer layer) {
    LSV_TRY(lsv_check_layer(options, layer));
    if (options->in_document)
        return LSV_FAIL(&options->error, LSV_ERROR_ORDER,
                        "a document is open: commit or cancel it first");
    return LSV_OK;
}

lsv_status lsv_options_clear(lsv_options *options, lsv_layer layer) {
    LSV_TRY(check_no_document(options, layer));
    clear_settings(options, &options->layers[layer]);
    return LSV_OK;
}

/* ---- Documents ---- */

lsv_status lsv_options_begin(lsv_options *options, lsv_layer layer) {
    LSV_TRY(check_no_document(options, layer));
    options->in_document = true;
    options->document_layer = layer;
    return LSV_OK;
}

lsv_status lsv_options_commit(lsv_options *options) {
    if (!options)
        return LSV_ERROR_NULL;
    if (!options->in_document)
        return LSV_FAIL(&options->error, LSV_ERROR_ORDER, "no document is open");
    lsv_settings *layer = &options->layers[options->document_layer];
    if (!add_remarks(options, layer, &options->document))
        return LSV_FAIL_MEMORY(&options->error);
    for (lsv_option option = 0; option < N_OPTIONS; option++) {
        lsv_value *value = &options->document.values[option];
        if (value->state != VALUE_ABSENT) {
            replace_value(options, &layer->values[option], *value);
            *value = (lsv_value){0};
        }
    }
    lsv_options_cancel(options);
    return LSV_OK;
}

void lsv_options_cancel(lsv_options *options) {
    if (options && options->in_document) {
        clear_settings(options, &options->document);
        options->in_document = false;
    }
}

lsv_status lsv_store_value(lsv_options *options, lsv_layer layer, lsv_key key, lsv_value value) {
    value.spelling = key.spelling;
    value.yields = key.later != NULL;
    if (key.row->is_engines_own && layer == LSV_LAYER_REQUEST && value.state != VALUE_UNSET)
        value.state = VALUE_BARRED;
    if (options->in_document)
        return lsv_merge_value(options, key.row, &options->document.values[lsv_key_option(key)],
                               value);
    replace_value(options, &options->layers[layer].values[lsv_key_option(key)], value);
    return LSV_OK;
}

lsv_status lsv_store_remark(lsv_options *options, lsv_layer layer, const char *key,
                            const char *words) {
    lsv_settings *settings = options->in_document ? &options->document : &options->layers[layer];
    if (!make_room_for_remarks(options, settings))
        return LSV_FAIL_MEMORY(&options->error);
    lsv_remark_on_key remark = {.words = words};
    (void)snprintf(remark.key.text, sizeof remark.key.text, "%s", key);
    add_remark(settings, &remark);
    return LSV_OK;
}

void lsv_withdraw_remark(lsv_options *options, lsv_layer layer, const char *key) {
    lsv_remark_on_key *remark = find_remark(&options->layers[layer], key);
    if (remark && !options->in_document)
        remark->words = NULL;
}

lsv_status lsv_options_skip(lsv_options *options, lsv_layer layer, const char *key) {
    LSV_TRY(lsv_check_layer(options, layer));
    if (!key)
        return LSV_FAIL_NULL(&options->error, "key");
    const lsv_key found = lsv_find_option(key);
    if (found.row ? lsv_was_passed_over(found) : lsv_is_known_field(key))
        return LSV_OK;
    if (found.row)
        return LSV_FAIL(&options->error, LSV_ERROR_ARGUMENT, "%s is an option: set it", key);
    /* The search for a near miss is the dear part, so keys that are only counted are spared it. */
    const bool is_counted = options->in_document && options->document.n_remarks >= MOST_REMARKS;
    if (options->strict || (!is_counted && lsv_is_typo(key)))
        return lsv_fail_unknown_name(key, &options->error);
    return lsv_store_remark(options, layer, lsv_show_text(key, strlen(key)).text,
                            "has no effect: it is not an option");
}
