/* The keywords for types, constants, numbers and strings. */
#include "cases.h"
#include "decimal.h"
#include "read.h"

#include <stdlib.h>
#include <string.h>

static lsv_term *string_of(lsv_compiler *c, json_object *json) {
    return lsv_term_string(c, json_object_get_string(json),
                           (size_t)json_object_get_string_len(json));
}

static lsv_term *number_written(lsv_compiler *c, const char *text, size_t length) {
    return lsv_term_of(
        c, (lsv_term_form){LSV_TERM_VALUE, LSV_JSON_NUMBER, .bytes = text, .n = length});
}

/* Null if it is past the limits, or not finite. */
static lsv_term *number_of(lsv_compiler *c, json_object *json) {
    lsv_decimal number;
    char text[LSV_DECIMAL_TEXT_SIZE];
    const char *written = json_object_get_string(json);
    if (!written)
        lsv_rules_fail(c->rules, LSV_ERROR_MEMORY, "out of memory");
    if (!written || !lsv_spend(c, 20) || !lsv_decimal_read(written, &number))
        return NULL;
    return number_written(c, text, lsv_decimal_write(&number, text));
}

/* Why number_of gave null. json-c reads NaN and Infinity, which Python writes. */
static lsv_status fault_of(json_object *number, const char **cause) {
    const char *written = json_object_get_string(number);
    const bool has_digits = written && strpbrk(written, "0123456789");
    *cause = has_digits ? "a number has at most 400 digits, and an exponent from -400 to 400"
                        : "JSON has no NaN or Infinity";
    return has_digits ? LSV_ERROR_LIMIT : LSV_ERROR_SYNTAX;
}

static lsv_term *drop_number(lsv_compiler *c, lsv_site *keyword) {
    const char *cause;
    const lsv_status status = fault_of(keyword->json, &cause);
    return lsv_drop(c, keyword, status, cause);
}

/* ---- Types ---- */

enum {
    INTEGER = 1 << LSV_N_JSON_TYPES
};

static unsigned types_named(json_object *name) {
    static const struct {
        const char *name;
        unsigned types;
    } known[] = {{"string", 1U << LSV_JSON_STRING},
                 {"object", 1U << LSV_JSON_OBJECT},
                 {"array", 1U << LSV_JSON_ARRAY},
                 {"number", 1U << LSV_JSON_NUMBER},
                 {"integer", INTEGER},
                 {"boolean", 1U << LSV_JSON_FALSE | 1U << LSV_JSON_TRUE},
                 {"null", 1U << LSV_JSON_NULL}};
    const bool is_string = json_object_is_type(name, json_type_string);
    for (size_t i = 0; is_string && i < sizeof known / sizeof *known; i++)
        if (strcmp(json_object_get_string(name), known[i].name) == 0)
            return known[i].types;
    return 0;
}

lsv_term *lsv_read_type(lsv_compiler *c, lsv_site *keyword) {
    const bool is_list = json_object_is_type(keyword->json, json_type_array);
    unsigned types = 0;
    for (size_t i = 0; i < (is_list ? json_object_array_length(keyword->json) : 1); i++) {
        const unsigned named =
            types_named(is_list ? json_object_array_get_idx(keyword->json, i) : keyword->json);
        if (!named)
            return lsv_malformed(c, keyword,
                                 "the types are \"object\", \"array\", \"string\", \"number\", "
                                 "\"integer\", \"boolean\" and \"null\"");
        types |= named;
    }
    if (!(types & INTEGER) || types & 1U << LSV_JSON_NUMBER)
        return lsv_term_types(c, types & LSV_EVERY_TYPE);
    /* In draft 4, 1.0 is no integer. */
    c->has_draft_4_integer |= keyword->draft == 4;
    lsv_term *whole = lsv_term_test(c, LSV_TERM_MULTIPLE, LSV_JSON_NUMBER, keyword->draft == 4,
                                    number_written(c, "1", 1));
    return lsv_term_and(c, lsv_term_types(c, (types & LSV_EVERY_TYPE) | 1U << LSV_JSON_NUMBER),
                        whole);
}

/* ---- Constants. Equal values give the same term, which is how uniqueItems compares them. ---- */

typedef struct choices {
    unsigned types;
    lsv_pointers numbers, strings, containers;
} choices;

static lsv_term *constant_of(lsv_compiler *c, json_object *json);

static lsv_term *constant_array(lsv_compiler *c, json_object *json) {
    const uint32_t n = (uint32_t)json_object_array_length(json);
    lsv_pointers items = {0};
    for (uint32_t i = 0; i < n; i++)
        lsv_push(c, &items, constant_of(c, json_object_array_get_idx(json, i)));
    void *parts[] = {lsv_term_types(c, 1U << LSV_JSON_ARRAY), NULL, NULL};
    parts[1] = lsv_term_count(c, LSV_JSON_ARRAY, n, n);
    parts[2] = lsv_term_list(c, LSV_TERM_PREFIX, LSV_JSON_ARRAY, true, &items);
    return lsv_term_all(c, &(lsv_pointers){parts, 3, 3});
}

static lsv_term *constant_object(lsv_compiler *c, json_object *json) {
    lsv_pointers keys = {0}, pairs = {0}, parts = {0};
    LSV_EACH_MEMBER (at, json) {
        const char *key = json_object_iter_peek_name(&at);
        lsv_push(c, &keys, lsv_term_string(c, key, strlen(key)));
    }
    lsv_term *others = lsv_term_not(c, lsv_term_among(c, LSV_JSON_STRING, &keys));
    for (size_t i = 0; i < keys.n && lsv_spend(c, 1); i++) {
        lsv_term *key = keys.at[i];
        lsv_push(c, &pairs, key);
        lsv_push(c, &pairs, constant_of(c, json_object_object_get(json, key->is.bytes)));
    }
    lsv_push(c, &parts, lsv_term_types(c, 1U << LSV_JSON_OBJECT));
    lsv_push(c, &parts,
             lsv_term_list(c, LSV_TERM_PROPERTIES, LSV_JSON_OBJECT, LSV_MENTION_NAMED, &pairs));
    lsv_push(c, &parts,
             lsv_term_list(c, LSV_TERM_REQUIRED, LSV_JSON_OBJECT, LSV_MENTION_NAMED, &keys));
    lsv_push(c, &parts, lsv_term_each(c, LSV_EACH_OTHER, others, c->never));
    return lsv_term_all(c, &parts);
}

static void add_choice(lsv_compiler *c, choices *all, json_object *json) {
    const json_type type = json_object_get_type(json);
    if (type == json_type_null) {
        all->types |= 1U << LSV_JSON_NULL;
    } else if (type == json_type_boolean) {
        all->types |= 1U << (json_object_get_boolean(json) ? LSV_JSON_TRUE : LSV_JSON_FALSE);
    } else if (type == json_type_string) {
        all->types |= 1U << LSV_JSON_STRING;
        lsv_push(c, &all->strings, string_of(c, json));
    } else if (type == json_type_array || type == json_type_object) {
        lsv_push(c, &all->containers,
                 type == json_type_array ? constant_array(c, json) : constant_object(c, json));
    } else {
        lsv_term *number = number_of(c, json);
        if (!number) {
            const char *cause;
            const lsv_status status = fault_of(json, &cause);
            lsv_refuse(c, c->site, status, cause);
        }
        all->types |= 1U << LSV_JSON_NUMBER;
        lsv_push(c, &all->numbers, number);
    }
}

static lsv_term *join_choices(lsv_compiler *c, choices *all) {
    lsv_term *scalars = lsv_term_types(c, all->types);
    if (all->numbers.n > 0)
        scalars = lsv_term_and(c, scalars, lsv_term_among(c, LSV_JSON_NUMBER, &all->numbers));
    if (all->strings.n > 0)
        scalars = lsv_term_and(c, scalars, lsv_term_among(c, LSV_JSON_STRING, &all->strings));
    return lsv_term_or(c, scalars, lsv_term_any(c, &all->containers));
}

static lsv_term *constant_of(lsv_compiler *c, json_object *json) {
    choices all = {0};
    add_choice(c, &all, json);
    return join_choices(c, &all);
}

lsv_term *lsv_read_const(lsv_compiler *c, lsv_site *keyword) {
    return constant_of(c, keyword->json);
}

lsv_term *lsv_read_enum(lsv_compiler *c, lsv_site *keyword) {
    choices all = {0};
    for (size_t i = 0; i < json_object_array_length(keyword->json) && lsv_spend(c, 1); i++)
        add_choice(c, &all, json_object_array_get_idx(keyword->json, i));
    return join_choices(c, &all);
}

/* ---- Numbers and counts ---- */

/* In draft 4, "exclusiveMinimum" is a switch on "minimum". */
lsv_term *lsv_read_bound(lsv_compiler *c, lsv_site *keyword) {
    if (json_object_is_type(keyword->json, json_type_boolean))
        return c->always;
    const bool is_minimum = strstr(keyword->token, "inimum") != NULL;
    json_object *exclusive = json_object_object_get(
        keyword->parent->json, is_minimum ? "exclusiveMinimum" : "exclusiveMaximum");
    const bool is_exclusive =
        keyword->token[0] == 'e' ||
        (json_object_is_type(exclusive, json_type_boolean) && json_object_get_boolean(exclusive));
    lsv_term *bound = number_of(c, keyword->json);
    if (!bound)
        return drop_number(c, keyword);
    return lsv_term_test(c, is_minimum ? LSV_TERM_MINIMUM : LSV_TERM_MAXIMUM, LSV_JSON_NUMBER,
                         is_exclusive, bound);
}

/* Gives the test, if the core can follow it. */
static lsv_term *checked(lsv_compiler *c, lsv_site *site, lsv_term *test) {
    char cause[LSV_MESSAGE_SIZE];
    const lsv_status status = lsv_test_check(c, test, cause);
    return status == LSV_OK ? test : lsv_drop(c, site, status, cause);
}

lsv_term *lsv_read_multiple(lsv_compiler *c, lsv_site *keyword) {
    lsv_term *step = number_of(c, keyword->json);
    if (!step || !lsv_spend(c, 1))
        return drop_number(c, keyword);
    if (lsv_decimal_compare(step->is.bytes, "0") <= 0)
        return lsv_malformed(c, keyword, "it must be above 0");
    return checked(c, keyword, lsv_term_test(c, LSV_TERM_MULTIPLE, LSV_JSON_NUMBER, false, step));
}

bool lsv_read_whole(json_object *json, uint32_t *count) {
    const double value = json_object_get_double(json);
    if (!(value >= 0))
        return false;
    *count = value >= (double)LSV_UNBOUNDED ? LSV_UNBOUNDED : (uint32_t)value;
    return *count == LSV_UNBOUNDED || (double)*count == value;
}

lsv_term *lsv_read_size(lsv_compiler *c, lsv_site *keyword) {
    const char *what = keyword->token + strlen("min");
    const lsv_json_type type = strcmp(what, "Length") == 0  ? LSV_JSON_STRING
                               : strcmp(what, "Items") == 0 ? LSV_JSON_ARRAY
                                                            : LSV_JSON_OBJECT;
    uint32_t count;
    if (!lsv_read_whole(keyword->json, &count))
        return lsv_malformed(c, keyword, "it must be a whole number, at least 0");
    if (strncmp(keyword->token, "min", 3) == 0)
        return lsv_term_count(c, type, count, LSV_UNBOUNDED);
    return lsv_term_count(c, type, 0, count);
}

/* ---- Strings ---- */

lsv_term *lsv_pattern_at(lsv_compiler *c, lsv_site *site, const char *bytes, size_t length) {
    lsv_term *pattern = lsv_term_string(c, bytes, length);
    return checked(c, site, lsv_term_test(c, LSV_TERM_PATTERN, LSV_JSON_STRING, 0, pattern));
}

lsv_term *lsv_read_pattern(lsv_compiler *c, lsv_site *keyword) {
    return lsv_pattern_at(c, keyword, json_object_get_string(keyword->json),
                          (size_t)json_object_get_string_len(keyword->json));
}

/* Zod gives "time" to times with no offset, beside a pattern that allows no other. The standard
 * lets a format be a mere annotation, so the pattern wins. */
static lsv_term *unless_contradicted(lsv_compiler *c, lsv_site *keyword, lsv_term *format) {
    const lsv_site *pattern = lsv_site_keyword(keyword->parent, "pattern");
    if (!pattern || pattern->term->is.kind != LSV_TERM_PATTERN || !lsv_spend(c, 1))
        return format;
    lsv_term *tests[] = {pattern->term, format};
    if (lsv_scalar_exists(
            c, &(lsv_case){LSV_JSON_STRING, .max = LSV_UNBOUNDED, .tests = tests, .n_tests = 2}))
        return format;
    lsv_remark(c, keyword, "the pattern beside it allows no time with an offset");
    return c->always;
}

lsv_term *lsv_read_format(lsv_compiler *c, lsv_site *keyword) {
    static const char *const known[] = {"date",
                                        "date-time",
                                        "duration",
                                        "email",
                                        "hostname",
                                        "idn-email",
                                        "idn-hostname",
                                        "ipv4",
                                        "ipv6",
                                        "iri",
                                        "iri-reference",
                                        "json-pointer",
                                        "relative-json-pointer",
                                        "time",
                                        "uri",
                                        "uri-reference",
                                        "uri-template",
                                        "uuid"};
    const char *name = json_object_get_string(keyword->json);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++) {
        if (strcmp(name, known[i]) != 0)
            continue;
        lsv_term *format = lsv_term_test(c, LSV_TERM_FORMAT, LSV_JSON_STRING, 0,
                                         lsv_term_string(c, name, strlen(name)));
        return strcmp(name, "time") == 0 ? unless_contradicted(c, keyword, format) : format;
    }
    lsv_remark(c, keyword, "it is not one of the formats that are checked");
    return c->always;
}
