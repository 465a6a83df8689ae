/* Written options load to the same options. */
#include "options/settings.h"

static void assert_same_list(const lsv_options *a, const lsv_options *b, const char *name) {
    lsv_item x = LSV_ITEM_INIT;
    lsv_item y = LSV_ITEM_INIT;
    size_t i = 0;
    for (; lsv_options_get_item(a, name, i, &x) == LSV_OK; i++) {
        assert_ok(lsv_options_get_item(b, name, i, &y));
        assert_near(y.number, x.number, 0);
        assert_true(x.length == y.length && x.n_tokens == y.n_tokens);
        if (x.text)
            assert_memory_equal(x.text, y.text, x.length);
        else
            assert_memory_equal(x.tokens, y.tokens, x.n_tokens * sizeof *x.tokens);
    }
    assert_status(lsv_options_get_item(b, name, i, &y), LSV_ERROR_ARGUMENT);
}

static void assert_same_values(const lsv_options *a, const lsv_options *b, bool same_layers) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK && info.type != LSV_OPTION_LACKING; i++) {
        if (info.type <= LSV_OPTION_SEED)
            assert_near(number_of(b, info.name), number_of(a, info.name), 0);
        else
            assert_same_list(a, b, info.name);
        if (same_layers)
            assert_int_equal(layer_of(a, info.name), layer_of(b, info.name));
    }
    if (lsv_options_get_seed(a))
        assert_true(*lsv_options_get_seed(a) == *lsv_options_get_seed(b));
}

static lsv_item random_item(rng *r, lsv_option_type type) {
    static const char *const texts[] = {"",     "12",  "[1]",  "a\"b\\/\n\t\x01", "\xc3\xa9",
                                        "null", "xtc", "temp", "\xf0\x9f\x99\x82"};
    static const lsv_token ids[] = {0, 7, 4000000};
    lsv_item item = LSV_ITEM_INIT;
    if (rng_chance(r, 0.5)) {
        item.text = RNG_PICK(r, texts);
        item.length = strlen(item.text);
    } else {
        item.tokens = ids;
        item.n_tokens = (size_t)rng_between(r, 1, 3);
    }
    if (type == LSV_OPTION_BIASES)
        item.number = rng_chance(r, 0.3) ? -INFINITY : 200 * rng_normal(r);
    if (type == LSV_OPTION_TRIGGERS && item.text)
        item.number = rng_between(r, 1, 3);
    return item;
}

/* Up to `last`. Under vllm, a model's file gives only some keys, which options/meanings.c tests. */
static lsv_layer random_layer(rng *r, const lsv_options *options, lsv_layer last) {
    const int first = strcmp(lsv_options_dialect(options), "vllm") == 0 ? SERVER : MODEL;
    return (lsv_layer)rng_between(r, first, (int)last);
}

/* Many of these values are refused, which leaves the option as it was. */
static bool try_random_value(rng *r, lsv_options *options, const lsv_option_info *info) {
    const lsv_layer layer = random_layer(r, options, REQUEST);
    const double numbers[] = {0, 0, 1, -1, 2, 0.1, 1e30, 1e15, 1e-30, FLT_MAX, rng_uniform(r)};
    const uint64_t seeds[] = {0, UINT32_MAX, UINT64_MAX, (uint64_t)INT64_MAX + 1, rng_next(r)};
    if (info->type == LSV_OPTION_SEED && rng_chance(r, 0.8))
        return lsv_options_set_seed(options, layer, RNG_PICK(r, seeds)) == LSV_OK;
    if (info->type <= LSV_OPTION_SEED)
        return lsv_options_set(options, layer, info->name, RNG_PICK(r, numbers)) == LSV_OK;
    lsv_item items[2];
    for (size_t i = 0; i < COUNT(items); i++)
        items[i] = random_item(r, (lsv_option_type)info->type);
    const size_t n = (size_t)rng_below(r, 3);
    return lsv_options_set_items(options, layer, info->name, items, n) == LSV_OK;
}

static lsv_options *random_options(rng *r) {
    lsv_options *options = new_options(RNG_PICK(r, dialects));
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    int n_set = 0;
    for (size_t i = 0; lsv_option_at(i / 2, &info) == LSV_OK; i++)
        n_set += try_random_value(r, options, &info);
    assert_true(n_set > 40);
    return options;
}

static void random_options_survive_a_round_trip(void **state) {
    (void)state;
    rng r = {4};
    for (int round = 0; round < test_rounds(200); round++) {
        lsv_options *options = random_options(&r);
        lsv_options *merged = new_options(lsv_options_dialect(options));
        char *text = written(options);
        assert_ok(
            lsv_options_read_json(merged, random_layer(&r, merged, SERVER), text, strlen(text)));
        assert_same_values(options, merged, false);

        lsv_options *layered = new_options(lsv_options_dialect(options));
        for (lsv_layer layer = MODEL; layer <= REQUEST; layer++) {
            char buffer[1 << 13];
            size_t size;
            assert_ok(lsv_options_write_layer_json(options, layer, buffer, sizeof buffer, &size));
            assert_ok(lsv_options_read_json(layered, layer, buffer, size - 1));
        }
        assert_same_values(options, layered, true);
        free(text);
        lsv_options_free(layered);
        lsv_options_free(merged);
        lsv_options_free(options);
    }
}

static void the_text_is_plain_and_its_size_reported(void **state) {
    (void)state;
    static const char expected[] = "{\n  \"temperature\": 0.8,\n  \"top_k\": 40\n}";
    lsv_options *options = options_from("neutral", "{'top_k': 40.0, 'temp': '0.8'}");
    char buffer[sizeof expected] = "";
    size_t size = 0;
    assert_status(lsv_options_write_json(options, buffer, sizeof buffer - 1, &size),
                  LSV_ERROR_BUFFER);
    assert_int_equal(size, sizeof expected);
    assert_string_equal(buffer, "");
    assert_ok(lsv_options_write_json(options, buffer, sizeof buffer, &size));
    assert_string_equal(buffer, expected);

    assert_ok(lsv_options_set_string(options, REQUEST, "bad_words", "caf\xe9"));
    assert_fails(lsv_options_write_json(options, NULL, 0, &size), LSV_ERROR_ARGUMENT,
                 lsv_options_error(options), "not UTF-8");
    lsv_options_free(options);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_options_survive_a_round_trip),
        cmocka_unit_test(the_text_is_plain_and_its_size_reported),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
