/* Every vector set against the scalar one, bit for bit, at awkward lengths and alignments.
 * Inputs are exactly sized heap blocks, so AddressSanitizer sees any read past their end. */
#include "support/support.h"

#include "base/mask.h"
#include "kernels/kernels.h"
#include "kernels/noise.h"

static const lsv_kernels *const scalar = &lsv_kernels_scalar;

typedef struct trial {
    const lsv_kernels *set;
    rng *r;
    int32_t n;
    const float *z;
    float max;
    float floor; /* one of the logits, so that ties with it are common */
} trial;

static float random_logit(rng *r, int style) {
    static const float odd[] = {-INFINITY, -FLT_MAX, -1e9f, -0.0f, 0.0f, 1e-30f, -87.0f, 3e38f};
    if (style == 0)
        return (float)rng_between(r, -3, 2);
    if (style == 1 && rng_chance(r, 0.3))
        return RNG_PICK(r, odd);
    return (float)(rng_normal(r) * (style == 2 ? 30.0 : 3.0));
}

static void try_length(const lsv_kernels *set, rng *r, int32_t n, void (*check)(const trial *)) {
    for (int style = 0; style < 4; style++) {
        const int32_t offset = rng_below(r, 16);
        float *memory = NEW_ARRAY(float, (size_t)(offset + n));
        float *z = memory + offset;
        for (int32_t i = 0; i < n; i++)
            z[i] = random_logit(r, style);
        z[rng_below(r, n)] = 1.0f;
        const float floor = fmaxf(z[rng_below(r, n)], LSV_LOWEST);
        check(&(trial){set, r, n, z, scalar->max(z, n), floor});
        free(memory);
    }
}

static void for_each_trial(void (*check)(const trial *)) {
    static const char *const names[] = {"avx2", "avx512", "neon"};
    static const int32_t long_lengths[] = {255,  256,  257,  511,  512,  513,  1023,
                                           1024, 1025, 1087, 2047, 2113, 3072, 5003};
    bool any = false;
    for (size_t s = 0; s < COUNT(names); s++) {
        const lsv_kernels *set;
        if (lsv_kernels_by_name(names[s], &set, NULL) != LSV_OK)
            continue;
        any = true;
        print_message("comparing %s\n", set->name);
        rng r = {1};
        for (int32_t n = 1; n <= 131; n++)
            try_length(set, &r, n, check);
        for (size_t i = 0; i < COUNT(long_lengths); i++)
            try_length(set, &r, long_lengths[i], check);
    }
    if (!any)
        skip();
}

/* One output for each side. They start alike, so a write past the end shows as a difference. */
typedef struct outputs {
    float *ours;
    float *theirs;
    size_t size;
} outputs;

static outputs outputs_from(const float *values, int32_t n) {
    const size_t room = (size_t)n + 2 * (size_t)LSV_BLOCK;
    const outputs out = {NEW_ARRAY(float, room), NEW_ARRAY(float, room), room * sizeof(float)};
    if (values) {
        memcpy(out.ours, values, (size_t)n * sizeof *values);
        memcpy(out.theirs, values, (size_t)n * sizeof *values);
    }
    return out;
}

static void expect_prefix_alike(outputs out, int32_t n) {
    assert_memory_equal(out.ours, out.theirs, (size_t)n * sizeof(float));
    free(out.ours);
    free(out.theirs);
}

static void expect_alike(outputs out) {
    expect_prefix_alike(out, (int32_t)(out.size / sizeof(float)));
}

/* For maxima, where either zero may stand for the other. */
static void expect_equal_values(outputs out) {
    assert_floats_equal(out.ours, out.theirs, out.size / sizeof(float));
    expect_prefix_alike(out, 0);
}

/* ---- Reading a row ---- */

/* The trial's logits in that type, at an odd byte, in memory that starts at *base. */
static lsv_logits encode(const trial *t, int32_t type, char **base) {
    const size_t item = type == LSV_F32 ? 4 : 2;
    *base = NEW_ARRAY(char, 1 + (size_t)t->n * item);
    for (int32_t i = 0; i < t->n; i++) {
        uint16_t half = (uint16_t)(lsv_bits_of(t->z[i]) >> 16);
        if (type == LSV_F16) /* any finite one, or -infinity */
            half = t->z[i] < LSV_LOWEST ? 0xfc00 : (half & 0x8000) | rng_below(t->r, 0x7c00);
        memcpy(*base + 1 + (size_t)i * item, type == LSV_F32 ? (const void *)&t->z[i] : &half,
               item);
    }
    return (lsv_logits){*base + 1, NULL, t->n, type};
}

static void check_rough_sums(const lsv_logits *source, lsv_scan scan) {
    double sum = 0;
    double magnitude = 0;
    double squares = 0;
    for (int32_t i = 0; i < source->n; i++) {
        const bool is_masked = source->mask && !lsv_mask_has(source->mask, i);
        const double z = is_masked ? 0.0 : lsv_logits_read(source, i);
        sum += z;
        magnitude += fabs(z);
        squares += z * z;
    }
    if (squares > 1e37)
        return;
    assert_near(scan.allowed, sum, LSV_ROUGH_ERROR * magnitude);
    assert_near(scan.squares, squares, LSV_ROUGH_ERROR * squares + 1e-37);
}

static void check_source(const trial *t, const lsv_logits *source) {
    const int32_t n_blocks = lsv_blocks_in(t->n);
    for (int squares = 0; squares <= 1; squares++) {
        const outputs maxima = outputs_from(NULL, n_blocks);
        const lsv_scan ours = t->set->scan(source, squares, maxima.ours);
        const lsv_scan theirs = scalar->scan(source, squares, maxima.theirs);
        assert_int_equal(lsv_bits_of(ours.max), lsv_bits_of(theirs.max));
        expect_equal_values(maxima);
        if (squares) {
            check_rough_sums(source, ours);
            check_rough_sums(source, theirs);
        }
    }
    const int32_t first = rng_below(t->r, n_blocks);
    const outputs loaded = outputs_from(NULL, t->n);
    t->set->load(source, first, n_blocks - first, loaded.ours);
    scalar->load(source, first, n_blocks - first, loaded.theirs);
    expect_alike(loaded);
}

static void check_bad_logit_shows(const trial *t, lsv_logits source, char *logits) {
    static const uint32_t bad[3][3] = {[LSV_F32] = {0x7f800000, 0x7fc00000, 0xffc00001},
                                       [LSV_F16] = {0x7c00, 0x7e00, 0xfc01},
                                       [LSV_BF16] = {0x7f80, 0x7fc0, 0xff81}};
    const uint32_t word = bad[source.type][rng_below(t->r, 3)];
    const uint16_t half = (uint16_t)word;
    const size_t item = source.type == LSV_F32 ? 4 : 2;
    memcpy(logits + item * (size_t)rng_below(t->r, t->n), item == 4 ? (const void *)&word : &half,
           item);
    float maxima[128];
    assert_false(t->set->scan(&source, false, maxima).sum < INFINITY);
    assert_false(scalar->scan(&source, false, maxima).sum < INFINITY);
}

static void check_reading(const trial *t) {
    uint32_t *mask = NEW_ARRAY(uint32_t, LSV_MASK_WORDS(t->n));
    for (size_t i = 0; i < LSV_MASK_WORDS(t->n); i++)
        mask[i] = rng_chance(t->r, 0.4) ? 0 : (uint32_t)rng_next(t->r);
    for (int32_t type = LSV_F32; type <= LSV_BF16; type++) {
        for (int masked = 0; masked < 2; masked++) {
            char *base;
            lsv_logits source = encode(t, type, &base);
            source.mask = masked ? mask : NULL;
            check_source(t, &source);
            check_bad_logit_shows(t, source, base + 1);
            free(base);
        }
    }
    free(mask);
}

/* ---- Searching ---- */

static void check_searching(const trial *t) {
    const int32_t n = t->n;
    assert_int_equal(lsv_bits_of(t->set->max(t->z, n)), lsv_bits_of(t->max));
    const float floors[] = {t->floor, t->max, lsv_above(t->max)};
    for (size_t i = 0; i < COUNT(floors); i++)
        assert_int_equal(t->set->find(t->z, n, floors[i]), scalar->find(t->z, n, floors[i]));

    const int32_t width = LSV_BLOCK * rng_between(t->r, 1, 3);
    const outputs folded = outputs_from(NULL, width);
    t->set->fold(t->z, n, width, folded.ours);
    scalar->fold(t->z, n, width, folded.theirs);
    expect_equal_values(folded);

    const outputs thinned = outputs_from(t->z, n);
    t->set->remove_below(t->z, n, t->floor, thinned.ours);
    scalar->remove_below(t->z, n, t->floor, thinned.theirs);
    expect_alike(thinned);

    if (n <= 131) {
        const outputs places = outputs_from(NULL, n);
        t->set->rank(t->z, n, (int32_t *)places.ours);
        scalar->rank(t->z, n, (int32_t *)places.theirs);
        expect_alike(places);
    }
}

static lsv_token *random_tokens(const trial *t, int32_t below) {
    lsv_token *tokens = NEW_ARRAY(lsv_token, (size_t)t->n);
    for (int32_t i = 0; i < t->n; i++)
        tokens[i] = rng_below(t->r, below);
    return tokens;
}

static void check_keeping(const trial *t, const lsv_token *payloads) {
    const float high = rng_chance(t->r, 0.5) ? FLT_MAX : t->z[rng_below(t->r, t->n)];
    const outputs keys = outputs_from(t->z, t->n);
    const outputs kept = outputs_from(NULL, t->n);
    const int32_t count = scalar->keep(t->z, payloads, 77, t->n, t->floor, high,
                                       (lsv_pairs){keys.theirs, kept.theirs});
    assert_int_equal(t->set->keep(keys.ours, payloads, 77, t->n, t->floor, high,
                                  (lsv_pairs){keys.ours, kept.ours}),
                     count);
    expect_prefix_alike(keys, count);
    expect_prefix_alike(kept, count);
}

static void check_partition(const trial *t, const lsv_token *payloads) {
    const int32_t n = t->n;
    const outputs keys = outputs_from(t->z, n);
    const outputs ids = outputs_from((const float *)payloads, n);
    const outputs rest_keys = outputs_from(NULL, n);
    const outputs rest_ids = outputs_from(NULL, n);
    const int32_t count = scalar->partition((lsv_pairs){keys.theirs, ids.theirs}, n, t->floor,
                                            (lsv_pairs){rest_keys.theirs, rest_ids.theirs});
    assert_int_equal(t->set->partition((lsv_pairs){keys.ours, ids.ours}, n, t->floor,
                                       (lsv_pairs){rest_keys.ours, rest_ids.ours}),
                     count);
    assert_memory_equal(keys.ours + n, keys.theirs + n, LSV_BLOCK * sizeof(float));
    assert_memory_equal(ids.ours + n, ids.theirs + n, LSV_BLOCK * sizeof(float));
    expect_prefix_alike(keys, count);
    expect_prefix_alike(ids, count);
    expect_prefix_alike(rest_keys, n - count);
    expect_prefix_alike(rest_ids, n - count);
}

static void check_packing(const trial *t) {
    lsv_token *tokens = random_tokens(t, LSV_MAX_VOCAB);
    check_keeping(t, NULL);
    check_keeping(t, tokens);
    check_partition(t, tokens);
    free(tokens);

    tokens = random_tokens(t, 3);
    const outputs found = outputs_from(NULL, t->n);
    const int32_t count = scalar->find_pairs(tokens, t->n, 0, 1, (int32_t *)found.theirs);
    assert_int_equal(t->set->find_pairs(tokens, t->n, 0, 1, (int32_t *)found.ours), count);
    expect_prefix_alike(found, count);
    free(tokens);
}

/* ---- Arithmetic ---- */

static void check_sums(const trial *t) {
    const outputs weights = outputs_from(NULL, t->n);
    for (int moment = 0; moment < 2; moment++) {
        const lsv_weight_sums theirs = scalar->weigh(t->z, t->n, t->max, moment, weights.theirs);
        for (int written = 0; written < 2; written++) {
            const lsv_weight_sums ours =
                t->set->weigh(t->z, t->n, t->max, moment, written ? weights.ours : NULL);
            assert_int_equal(ours.mass, theirs.mass);
            assert_int_equal(ours.moment, theirs.moment);
        }
    }
    for (int weighted = 0; weighted < 2; weighted++) {
        const float *w = weighted ? weights.theirs : NULL;
        const lsv_tally ours = t->set->tally(t->z, w, t->n, t->floor);
        const lsv_tally theirs = scalar->tally(t->z, w, t->n, t->floor);
        assert_int_equal(ours.count, theirs.count);
        assert_int_equal(ours.mass, theirs.mass);
    }
    expect_alike(weights);

    lsv_lanes ours = {{1, 2}, {3, 4}};
    lsv_lanes theirs = ours;
    t->set->spread(t->z, t->n, t->max, &ours);
    scalar->spread(t->z, t->n, t->max, &theirs);
    assert_memory_equal(&ours, &theirs, sizeof ours);
}

static void check_maps(const trial *t) {
    typedef void (*map)(const float *, int32_t, float, float, float *);
    const map ours[] = {t->set->divide, t->set->subtract, t->set->nearness};
    const map theirs[] = {scalar->divide, scalar->subtract, scalar->nearness};
    const float value = (float)rng_uniform(t->r) * 2.0f;
    for (size_t i = 0; i < COUNT(ours); i++) {
        const outputs out = outputs_from(NULL, t->n);
        ours[i](t->z, t->n, t->max, value, out.ours);
        theirs[i](t->z, t->n, t->max, value, out.theirs);
        expect_alike(out);
    }
    const outputs products = outputs_from(t->z, t->n);
    t->set->multiply(products.ours, t->n, value);
    scalar->multiply(products.theirs, t->n, value);
    expect_alike(products);
}

static void check_bounds(const trial *t) {
    const uint64_t noise = rng_next(t->r);
    lsv_token *ids = t->n % 2 ? random_tokens(t, LSV_MAX_VOCAB) : NULL;
    outputs out = outputs_from(NULL, t->n);
    assert_true(t->set->bound_blocks(t->z, ids, t->n, t->max, noise, out.ours) ==
                scalar->bound_blocks(t->z, ids, t->n, t->max, noise, out.theirs));
    expect_alike(out);

    if (!ids && t->n > LSV_BLOCK)
        ids = random_tokens(t, LSV_MAX_VOCAB);
    const lsv_token first = LSV_BLOCK * rng_below(t->r, LSV_MAX_VOCAB / LSV_BLOCK);
    out = outputs_from(NULL, t->n);
    assert_true(t->set->bound_tokens(t->z, ids, first, t->n, t->max, noise, out.ours) ==
                scalar->bound_tokens(t->z, ids, first, t->n, t->max, noise, out.theirs));
    expect_alike(out);
    free(ids);
}

#define SAME_AS_SCALAR(what)                                                                       \
    static void test_##what(void **state) {                                                        \
        (void)state;                                                                               \
        for_each_trial(check_##what);                                                              \
    }

SAME_AS_SCALAR(reading)
SAME_AS_SCALAR(searching)
SAME_AS_SCALAR(packing)
SAME_AS_SCALAR(sums)
SAME_AS_SCALAR(maps)
SAME_AS_SCALAR(bounds)

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reading), cmocka_unit_test(test_searching),
        cmocka_unit_test(test_packing), cmocka_unit_test(test_sums),
        cmocka_unit_test(test_maps),    cmocka_unit_test(test_bounds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
