#include "options/order.h"

#include "options/names.h"

#include <string.h>

const lsv_sampler_row lsv_sampler_rows[N_SAMPLER_NAMES] = {
    [SAMPLER_PENALTIES] = {'e', {"penalties"}},
    [SAMPLER_DRY] = {'d', {"dry"}},
    [SAMPLER_TOP_N_SIGMA] = {'s', {"top_n_sigma", "topnsigma"}},
    [SAMPLER_TOP_K] = {'k', {"top_k", "topk"}},
    [SAMPLER_TYPICAL_P] = {'y', {"typ_p", "typp", "typ", "typical_p", "typical"}},
    [SAMPLER_TOP_P] = {'p', {"top_p", "topp", "nucleus"}},
    [SAMPLER_MIN_P] = {'m', {"min_p", "minp"}},
    [SAMPLER_EPSILON_CUTOFF] = {0, {"epsilon_cutoff"}},
    [SAMPLER_ETA_CUTOFF] = {0, {"eta_cutoff"}},
    [SAMPLER_XTC] = {'x', {"xtc"}},
    [SAMPLER_TEMPERATURE] = {'t', {"temperature", "temp"}},
    [SAMPLER_ADAPTIVE_P] = {'a', {"adaptive_p", "adaptivep"}},
    [SAMPLER_TFS_Z] = {'f', {"tfs_z", "tfs"}},
    [SAMPLER_TOP_A] = {0, {"top_a"}},
    [SAMPLER_SMOOTHING] = {0, {"smoothing_factor", "smoothing", "quadratic_sampling", "quadratic"}},
    [SAMPLER_TOP_H] = {0, {"top_h"}},
    [SAMPLER_INFILL] = {'i', {"infill"}},
};

static bool is_spelled(const lsv_item *given, const char *name) {
    for (size_t i = 0; i < given->length; i++) {
        const char c = given->text[i];
        if (!name[i] || name[i] != (c == '-' ? '_' : lsv_lower(c)))
            return false;
    }
    return !name[given->length];
}

lsv_sampler lsv_find_sampler(const lsv_item *name) {
    for (lsv_sampler sampler = 0; sampler < N_SAMPLER_NAMES; sampler++)
        for (const char *const *spelling = lsv_sampler_rows[sampler].names; *spelling; spelling++)
            if (is_spelled(name, *spelling))
                return sampler;
    return N_SAMPLER_NAMES;
}

static lsv_sampler find_letter(char letter) {
    lsv_sampler sampler = 0;
    while (sampler < N_SAMPLER_NAMES && lsv_sampler_rows[sampler].letter != letter)
        sampler++;
    return sampler;
}

static lsv_status append(lsv_order *order, lsv_sampler sampler, lsv_error *error) {
    if (sampler == SAMPLER_INFILL)
        return LSV_FAIL(error, LSV_ERROR_UNSUPPORTED,
                        "samplers lists infill, a sampler that logitsieve lacks: leave it out");
    if (order->n == LSV_MAX_ORDER)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "samplers lists more than %d stages",
                        LSV_MAX_ORDER);
    const char *name = lsv_sampler_rows[sampler].names[0];
    order->items[order->n++] = (lsv_item){sizeof(lsv_item), name, strlen(name), NULL, 0, 0};
    return LSV_OK;
}

static lsv_status append_named(lsv_order *order, const lsv_item *name, lsv_error *error) {
    const lsv_sampler sampler = lsv_find_sampler(name);
    if (sampler == N_SAMPLER_NAMES)
        return LSV_FAIL(error, LSV_ERROR_NAME,
                        "samplers cannot take %s: the stages are penalties, dry, top_n_sigma, "
                        "top_k, typ_p, top_p, min_p, epsilon_cutoff, eta_cutoff, xtc, temperature "
                        "and adaptive_p, and the letters are edskypmxta",
                        lsv_show_text(name->text, name->length).text);
    return append(order, sampler, error);
}

lsv_status lsv_order_from_names(const lsv_item *names, size_t n, lsv_order *order,
                                lsv_error *error) {
    order->n = 0;
    for (size_t i = 0; i < n; i++)
        LSV_TRY(append_named(order, &names[i], error));
    return LSV_OK;
}

static bool is_all_letters(const char *text) {
    while (*text && find_letter(*text) != N_SAMPLER_NAMES)
        text++;
    return !*text;
}

lsv_status lsv_order_from_text(const char *text, lsv_order *order, lsv_error *error) {
    static const char separators[] = ";, \t\r\n";
    order->n = 0;
    if (is_all_letters(text)) {
        for (; *text; text++)
            LSV_TRY(append(order, find_letter(*text), error));
        return LSV_OK;
    }
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        const lsv_item name = {.text = text, .length = strcspn(text, separators)};
        LSV_TRY(append_named(order, &name, error));
        text += name.length;
    }
    return LSV_OK;
}
