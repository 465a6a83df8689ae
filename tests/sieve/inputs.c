/* Half-precision rows, masks and odd addresses give what the plain float row gives. */
#include "support/model.h"

static float widen(uint16_t bits, lsv_logit_type type) {
    const int fraction_bits = type == LSV_F16 ? 10 : 7;
    const int bias = type == LSV_F16 ? 15 : 127;
    const int exponent = (bits & 0x7fff) >> fraction_bits;
    const int fraction = bits & ((1 << fraction_bits) - 1);
    double size = ldexp(fraction, 1 - bias - fraction_bits);
    if (exponent == 2 * bias + 1)
        size = fraction ? NAN : INFINITY;
    else if (exponent > 0)
        size = ldexp(fraction + (1 << fraction_bits), exponent - bias - fraction_bits);
    return (float)(bits & 0x8000 ? -size : size);
}

/* Rounds toward zero, which is as good as any way for a test. */
static uint16_t narrow(float value, lsv_logit_type type) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    if (type == LSV_BF16)
        return (uint16_t)(bits >> 16);
    const float size = fminf(fabsf(value), 65504);
    const uint32_t magnitude = value == ABSENT   ? 0x7c00
                               : size == 65504   ? 0x7bff
                               : size < 0x1p-14f ? (uint32_t)(size * 0x1p24f)
                                                 : ((bits & 0x7fffffff) - (112U << 23)) >> 13;
    return (uint16_t)((bits >> 16 & 0x8000) | magnitude);
}

/* Encodes `row` at an address of any alignment that ends its allocation, and rounds it to match. */
static char *encode(rng *r, float *row, int32_t n, lsv_input *input) {
    const size_t width = input->type == LSV_F32 ? sizeof(float) : sizeof(uint16_t);
    const size_t offset = (size_t)rng_below(r, 8);
    char *memory = NEW_ARRAY(char, offset + width * (size_t)n);
    for (int32_t t = 0; t < n; t++) {
        char *slot = memory + offset + width * (size_t)t;
        if (input->type == LSV_F32) {
            memcpy(slot, &row[t], width);
        } else {
            const uint16_t bits = narrow(row[t], (lsv_logit_type)input->type);
            memcpy(slot, &bits, width);
            row[t] = widen(bits, (lsv_logit_type)input->type);
        }
    }
    input->logits = memory + offset;
    return memory;
}

/* Sparse, dense, or in whole words, and perhaps without the likeliest tokens. The bits past the
 * vocabulary are junk. */
static uint32_t *mask_row(rng *r, float *row, int32_t n, lsv_input *input) {
    uint32_t *mask = NEW_ARRAY(uint32_t, LSV_MASK_WORDS(n));
    const int32_t style = rng_below(r, 4);
    for (size_t i = 0; i < LSV_MASK_WORDS(n); i++) {
        const uint32_t one_bit = rng_chance(r, 0.2) ? UINT32_C(1) << rng_below(r, 32) : 0;
        const uint32_t styles[] = {one_bit, ~one_bit, (uint32_t)rng_next(r), one_bit ? 0 : ~0U};
        mask[i] = styles[style];
    }
    for (int32_t i = rng_chance(r, 0.5) ? rng_below(r, 60) : 0; i > 0; i--) {
        int32_t best = 0;
        for (int32_t t = 0; t < n; t++)
            best = row[t] > row[best] ? t : best;
        mask[best / 32] &= ~(UINT32_C(1) << best % 32);
        row[best] = ABSENT;
    }
    for (int32_t t = 0; t < n; t++)
        if (!(mask[t / 32] >> t % 32 & 1))
            row[t] = ABSENT;
    input->mask = mask;
    input->n_mask_words = LSV_MASK_WORDS(n);
    return mask;
}

static void compare_one_step(rng *r, model *m, lsv_chain *chain, int round) {
    const int32_t n = m->n_vocab;
    float *row = NEW_ARRAY(float, (size_t)n);
    float *probs = NEW_ARRAY(float, (size_t)n);
    random_row(r, (row_shape)rng_below(r, N_ROW_SHAPES), row, n);
    lsv_input input = LSV_INPUT_INIT;
    input.type = rng_below(r, 3);
    char *encoded = encode(r, row, n, &input);
    uint32_t *mask = rng_chance(r, 0.5) ? mask_row(r, row, n, &input) : NULL;

    lsv_token expected = -1;
    lsv_token token = -1;
    const lsv_status status = model_next(m, row, &expected);
    if (lsv_chain_probs_ex(chain, &input, probs) != status ||
        lsv_chain_next_ex(chain, &input, &token, NULL, NULL) != status || token != expected) {
        print_recipe(m->plan);
        fail_with("round %d, type %d, %s, %s: token %d, not %d; \"%s\"", round, input.type,
                  mask ? "masked" : "no mask", lsv_chain_kernels(chain), token, expected,
                  lsv_chain_error(chain));
    }
    if (status == LSV_OK)
        assert_floats_equal(probs, m->probs, (size_t)n);
    free(mask);
    free(encoded);
    free(probs);
    free(row);
}

static void every_form_equals_the_widened_and_masked_row(void **state) {
    (void)state;
    const char *sets[4];
    const int32_t n_sets = (int32_t)kernel_sets(sets);
    for (int round = 0, rounds = test_rounds(1200); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 20000);
        const recipe plan = random_recipe(&r, n, true);
        model m;
        model_init(&m, &plan, n);
        lsv_chain *chain = chain_of(n, plan.stages, plan.n_stages);
        assert_ok(lsv_chain_set_kernels(chain, sets[rng_below(&r, n_sets)]));
        model_begin(&m, chain, &r);
        for (int i = 0; i < 3; i++)
            compare_one_step(&r, &m, chain, round);
        lsv_chain_free(chain);
        model_free(&m);
    }
}

static int copy_row(void *user, float *logits, int32_t n_vocab, const lsv_token *history,
                    size_t n_history, size_t n_prompt) {
    (void)n_prompt;
    (void)history, (void)n_history;
    memcpy(user, logits, (size_t)n_vocab * sizeof *logits);
    return 0;
}

static void check_every_value(lsv_logit_type type, const char *kernels) {
    enum {
        N = 1 << 16
    };
    uint16_t *row = NEW_ARRAY(uint16_t, N);
    float *seen = NEW_ARRAY(float, N);
    for (int32_t t = 0; t < N; t++)
        row[t] = widen((uint16_t)t, type) < INFINITY ? (uint16_t)t : 0;
    lsv_chain *chain = chain_of(N, NULL, 0);
    assert_ok(lsv_chain_set_kernels(chain, kernels));
    assert_ok(lsv_chain_add_callback(chain, copy_row, seen));
    const lsv_input input = {sizeof input, row, .type = type};
    lsv_token token = -1;
    assert_ok(lsv_chain_sample_ex(chain, &input, &token, NULL, NULL));
    for (int32_t t = 0; t < N; t++)
        assert_near(seen[t], widen(row[t], type), 0);

    replace_stages(chain, NULL, 0);
    const uint16_t infinity = type == LSV_F16 ? 0x7c00 : 0x7f80;
    const int bad[] = {infinity, infinity + 1, 0x7fff, 0x8001 + infinity, 0xffff};
    for (size_t i = 0; i < COUNT(bad); i++) {
        row[4321] = (uint16_t)bad[i];
        assert_chain_fails(chain, lsv_chain_sample_ex(chain, &input, &token, NULL, NULL),
                           LSV_ERROR_LOGIT, "4321");
    }
    lsv_chain_free(chain);
    free(seen);
    free(row);
}

static void every_half_precision_value_is_widened_or_refused(void **state) {
    (void)state;
    const char *sets[4];
    for (size_t i = kernel_sets(sets); i-- > 0;) {
        check_every_value(LSV_F16, sets[i]);
        check_every_value(LSV_BF16, sets[i]);
    }
}

static void a_mask_lasts_for_one_call(void **state) {
    (void)state;
    const float row[] = {3, 2, 1};
    const lsv_input input = {sizeof input, row, .mask = &(uint32_t){6}, .n_mask_words = 1};
    lsv_chain *chain = CHAIN(3, STAGE(GREEDY));
    lsv_token token = -1;
    assert_ok(lsv_chain_next_ex(chain, &input, &token, NULL, NULL));
    assert_int_equal(token, 1);
    assert_int_equal(next_token(chain, row), 0);
    lsv_chain_free(chain);
}

static void probs_may_overwrite_the_row(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(200); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const int32_t n = random_size(&r, 3000);
        const recipe plan = random_recipe(&r, n, false);
        float *row = NEW_ARRAY(float, (size_t)n);
        float *probs = NEW_ARRAY(float, (size_t)n);
        random_row(&r, ROW_REAL_LIKE, row, n);
        lsv_chain *chain = chain_of(n, plan.stages, plan.n_stages);
        if (lsv_chain_probs(chain, row, probs) == LSV_OK) {
            assert_ok(lsv_chain_probs(chain, row, row));
            assert_floats_equal(row, probs, (size_t)n);
        }
        lsv_chain_free(chain);
        free(probs);
        free(row);
    }
}

static int note_output(void *user, float *logits, int32_t n_vocab, const lsv_token *history,
                       size_t n_history, size_t n_prompt) {
    (void)logits, (void)n_vocab;
    assert_int_equal(n_history - n_prompt, 1);
    *(lsv_token *)user = history[n_prompt];
    return 0;
}

static void a_callback_can_tell_the_output_from_the_prompt(void **state) {
    (void)state;
    lsv_chain *chain = chain_of(4, NULL, 0);
    lsv_token first_output = -1;
    lsv_token token;
    assert_ok(lsv_chain_add_callback(chain, note_output, &first_output));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1, 2)));
    assert_ok(lsv_chain_accept(chain, 3));
    assert_ok(lsv_chain_drop_oldest(chain, 1));
    assert_ok(lsv_chain_sample(chain, FLOATS(0, 0, 0, 0), &token));
    assert_int_equal(first_output, 3);
    lsv_chain_free(chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_callback_can_tell_the_output_from_the_prompt),
        cmocka_unit_test(every_form_equals_the_widened_and_masked_row),
        cmocka_unit_test(every_half_precision_value_is_widened_or_refused),
        cmocka_unit_test(a_mask_lasts_for_one_call),
        cmocka_unit_test(probs_may_overwrite_the_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
