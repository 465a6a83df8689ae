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

lsv_item lsv_sampler_item(size_t sampler) {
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
        items[at] = lsv_sampler_item(sampler);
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

/* The table's copy of the name or alias, or null. */
static const char *find_spelling(const lsv_item *name, size_t sampler) {
    const char *const *spelling = lsv_sampler_rows[sampler].names;
    while (*spelling && !is_spelled(name, *spelling))
        spelling++;
    return *spelling;
}

size_t lsv_find_sampler(const lsv_item *name) {
    size_t sampler = 0;
    while (sampler < N_SAMPLERS && !find_spelling(name, sampler))
        sampler++;
    return sampler;
}

static size_t find_letter(char letter) {
    size_t sampler = 0;
    while (sampler < N_SAMPLERS && lsv_sampler_rows[sampler].letter != letter)
        sampler++;
    return sampler;
}

static lsv_status fail_too_long(lsv_error *error) {
    return LSV_FAIL(error, LSV_ERROR_LIMIT, "samplers lists more than %d stages", LSV_MAX_ORDER);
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

lsv_status lsv_order_from_names(const lsv_item *names, size_t n, lsv_order *order,
                                lsv_error *error) {
    if (n > LSV_MAX_ORDER)
        return fail_too_long(error);
    const char *counted[N_SAMPLERS] = {0};
    for (size_t i = 0; i < n; i++) {
        const size_t sampler = lsv_find_sampler(&names[i]);
        if (sampler == N_SAMPLERS)
            return fail_unknown_stage(&names[i], error);
        const char *spelling = find_spelling(&names[i], sampler);
        if (!counted[sampler] || spelling == lsv_sampler_rows[sampler].names[0])
            counted[sampler] = spelling;
    }
    order->n = 0;
    for (size_t i = 0; i < n; i++) {
        const size_t sampler = lsv_find_sampler(&names[i]);
        if (find_spelling(&names[i], sampler) == counted[sampler])
            order->items[order->n++] = lsv_sampler_item(sampler);
    }
    return LSV_OK;
}

static bool is_all_letters(const char *text) {
    while (*text && find_letter(*text) != N_SAMPLERS)
        text++;
    return !*text;
}

static lsv_status read_letters(const char *text, lsv_order *order, lsv_error *error) {
    if (strlen(text) > LSV_MAX_ORDER)
        return fail_too_long(error);
    for (order->n = 0; *text; text++)
        order->items[order->n++] = lsv_sampler_item(find_letter(*text));
    return LSV_OK;
}

bool lsv_split_names(const char *text, lsv_order *names) {
    static const char separators[] = ";, \t\r\n";
    names->n = 0;
    for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
        if (names->n == LSV_MAX_ORDER)
            return false;
        const lsv_item name = {.text = text, .length = strcspn(text, separators)};
        names->items[names->n++] = name;
        text += name.length;
    }
    return true;
}

lsv_status lsv_order_from_text(const char *text, bool prefers_letters, lsv_order *order,
                               lsv_error *error) {
    /* "typ" is also a likely order, and llama-server reads it as one. */
    const bool is_name =
        strcmp(text, "typ") != 0 &&
        lsv_find_sampler(&(lsv_item){.text = text, .length = strlen(text)}) != N_SAMPLERS;
    if (is_all_letters(text) && (prefers_letters || !is_name))
        return read_letters(text, order, error);
    lsv_order names;
    if (!lsv_split_names(text, &names))
        return fail_too_long(error);
    return lsv_order_from_names(names.items, names.n, order, error);
}
