#include "options/order.h"

#include "options/names.h"

#include <string.h>

/* clang-format off */
#define NO_LETTER 0
#define PLACES(neutral, llama, transformers, vllm) {neutral, llama, transformers, vllm}
#define SAMPLER_ROW(id, names, letter, places, traits, on, add, its_options) \
    {{LSV_UNPACK names}, letter, places, traits},

const lsv_sampler_row lsv_sampler_rows[] = {
    LSV_SAMPLERS(SAMPLER_ROW, LSV_NO_OPTION)
};
/* clang-format on */

static lsv_item item_for(size_t sampler) {
    const char *name = lsv_sampler_rows[sampler].names[0];
    return (lsv_item){sizeof(lsv_item), name, strlen(name), NULL, 0, 0};
}

size_t lsv_default_order(lsv_dialect dialect, lsv_item items[N_SAMPLERS]) {
    uint8_t places[N_SAMPLERS];
    size_t n = 0;
    for (size_t sampler = 0; sampler < N_SAMPLERS; sampler++) {
        const uint8_t place = lsv_sampler_rows[sampler].places[dialect];
        if (place == 0)
            continue;
        size_t at = n++;
        for (; at > 0 && places[at - 1] > place; at--) {
            places[at] = places[at - 1];
            items[at] = items[at - 1];
        }
        places[at] = place;
        items[at] = item_for(sampler);
    }
    return n;
}

static bool is_spelled(const lsv_item *given, const char *name) {
    for (size_t i = 0; i < given->length; i++) {
        const char c = given->text[i];
        if (!name[i] || name[i] != (c == '-' ? '_' : lsv_lower(c)))
            return false;
    }
    return !name[given->length];
}

size_t lsv_find_sampler(const lsv_item *name) {
    for (size_t sampler = 0; sampler < N_SAMPLERS; sampler++)
        for (const char *const *spelling = lsv_sampler_rows[sampler].names; *spelling; spelling++)
            if (is_spelled(name, *spelling))
                return sampler;
    return N_SAMPLERS;
}

static size_t find_letter(char letter) {
    size_t sampler = 0;
    while (sampler < N_SAMPLERS && lsv_sampler_rows[sampler].letter != letter)
        sampler++;
    return sampler;
}

static lsv_status append(lsv_order *order, size_t sampler, lsv_error *error) {
    if (order->n == LSV_MAX_ORDER)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "samplers lists more than %d stages",
                        LSV_MAX_ORDER);
    order->items[order->n++] = item_for(sampler);
    return LSV_OK;
}

static lsv_status fail_unknown_stage(const lsv_item *name, lsv_error *error) {
    lsv_error names = {""};
    char letters[N_SAMPLERS + 1] = "";
    for (const lsv_sampler_row *row = lsv_sampler_rows; row < lsv_sampler_rows + N_SAMPLERS;
         row++) {
        if (row->names[0])
            lsv_error_write(&names, "%s%s, ", names.text, row->names[0]);
        letters[strlen(letters)] = row->letter;
    }
    return LSV_FAIL(error, LSV_ERROR_NAME,
                    "samplers cannot take %s: the stages are %sand the letters are %s",
                    lsv_show_text(name->text, name->length).text, names.text, letters);
}

static lsv_status append_named(lsv_order *order, const lsv_item *name, lsv_error *error) {
    const size_t sampler = lsv_find_sampler(name);
    return sampler == N_SAMPLERS ? fail_unknown_stage(name, error) : append(order, sampler, error);
}

lsv_status lsv_order_from_names(const lsv_item *names, size_t n, lsv_order *order,
                                lsv_error *error) {
    order->n = 0;
    for (size_t i = 0; i < n; i++)
        LSV_TRY(append_named(order, &names[i], error));
    return LSV_OK;
}

static bool is_all_letters(const char *text) {
    while (*text && find_letter(*text) != N_SAMPLERS)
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
