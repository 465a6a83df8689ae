/* The readers of .npy files and token lists, which the demo and the benchmark share. */
#include "common/files.h"
#include "support/support.h"

#define HEADER(type, order, shape)                                                                 \
    "{'descr': '" type "', 'fortran_order': " order ", 'shape': " shape ", }   \n"
#define FLOAT32(shape) HEADER("<f4", "False", shape)

typedef struct file {
    unsigned char bytes[512];
    size_t size;
} file;

/* A file whose values are 0, 1, 2 and so on. */
static file make_file(int version, const char *header, size_t n_values) {
    file made = {{0x93, 'N', 'U', 'M', 'P', 'Y', (unsigned char)version}, version == 1 ? 10 : 12};
    made.bytes[8] = (unsigned char)strlen(header);
    for (; *header; header++)
        made.bytes[made.size++] = (unsigned char)*header;
    for (size_t i = 0; i < n_values; i++, made.size += sizeof(float))
        memcpy(made.bytes + made.size, &(float){(float)i}, sizeof(float));
    return made;
}

/* From memory of exactly the file's size, so that a sanitizer sees any read past its end. */
static bool parse(const file *given, npy_rows *rows, file_error *error) {
    unsigned char *exact = NEW_ARRAY(unsigned char, given->size);
    memcpy(exact, given->bytes, given->size);
    const bool ok = npy_parse(exact, given->size, rows, error);
    free(exact);
    return ok;
}

static void assert_reads(file given, size_t n_rows, int32_t n_vocab) {
    npy_rows rows;
    file_error error;
    if (!parse(&given, &rows, &error))
        fail_with("refused: %s", error.text);
    assert_int_equal(rows.n_rows, n_rows);
    assert_int_equal(rows.n_vocab, n_vocab);
    assert_floats(rows.values, 0, 1, 2, 3, 4, 5);
    assert_near(npy_row(&rows, n_rows - 1)[0], 6 - n_vocab, 0);
    free(rows.values);
}

static void assert_refused(file given, const char *cause) {
    npy_rows rows = {NULL, 7, 7};
    file_error error = {""};
    assert_false(parse(&given, &rows, &error));
    assert_contains(error.text, cause);
    assert_true(!rows.values && rows.n_rows == 7 && rows.n_vocab == 7);
}

static void reads_rows_in_every_version(void **state) {
    (void)state;
    for (int version = 1; version <= 3; version++)
        assert_reads(make_file(version, FLOAT32("(2, 3)"), 6), 2, 3);
}

static void reads_one_row_and_a_batch_of_one(void **state) {
    (void)state;
    assert_reads(make_file(1, FLOAT32("(6,)"), 6), 1, 6);
    assert_reads(make_file(1, FLOAT32("(1, 1, 6)"), 6), 1, 6);
    assert_reads(make_file(1, FLOAT32("(1, 2, 3)"), 6), 2, 3);
    assert_reads(make_file(1, FLOAT32("(2, 1, 3)"), 6), 2, 3);
    assert_reads(make_file(1, HEADER("<f4", "True", "(1, 6)"), 6), 1, 6);
}

static void assert_converts(const char *header, const void *values, size_t size,
                            const float expected[6]) {
    file given = make_file(1, header, 0);
    memcpy(given.bytes + given.size, values, size);
    given.size += size;
    npy_rows rows;
    file_error error;
    if (!parse(&given, &rows, &error))
        fail_with("refused: %s", error.text);
    assert_memory_equal(rows.values, expected, 6 * sizeof *expected);
    free(rows.values);
}

static void reads_float16_and_float64(void **state) {
    (void)state;
    const uint16_t halves[] = {0x3c00, 0xc500, 0x0001, 0x7bff, 0xfc00, 0x8000};
    assert_converts(HEADER("<f2", "False", "(6,)"), halves, sizeof halves,
                    (float[]){1, -5, 0x1p-24f, 65504, -INFINITY, -0.0f});
    const double doubles[] = {1, 0.1, -DBL_MAX, -INFINITY, 1e300, 1e-300};
    assert_converts(HEADER("<f8", "False", "(2, 3)"), doubles, sizeof doubles,
                    (float[]){1, 0.1f, -INFINITY, -INFINITY, INFINITY, 0});
}

static void reads_a_header_as_other_writers_spell_it(void **state) {
    (void)state;
    const char *header = "{\"shape\":(2,3,),\"fortran_order\" : False,\"descr\":\"<f4\"}";
    assert_reads(make_file(1, header, 6), 2, 3);
}

static void refuses_every_truncation(void **state) {
    (void)state;
    file cut = make_file(1, FLOAT32("(2, 3)"), 6);
    while (--cut.size > 0)
        assert_refused(cut, "truncated");
    assert_refused(cut, "empty");
    assert_refused(make_file(1, FLOAT32("(2, 3)"), 5), "1 of its 2 rows");
}

static void names_the_cause_of_each_refusal(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {HEADER("<f8", "False", "(4,)"), "truncated"},
        {HEADER("<f2", "False", "(11,)"), "2 bytes after"},
        {HEADER("<f16", "False", "(1,)"), "<f16, not float16, 32 or 64"},
        {HEADER(">f4", "False", "(6,)"), "big-endian"},
        {HEADER("<i4", "False", "(6,)"), "int32"},
        {HEADER("|u1", "False", "(24,)"), "|u1"},
        {"{'descr': [('a', '<f4')], 'fortran_order': False, 'shape': (6,)}", "another type"},
        {HEADER("<f4", "True", "(2, 3)"), "Fortran"},
        {FLOAT32("()"), "0 dimensions"},
        {FLOAT32("(2, 3, 1)"), "several sequences"},
        {FLOAT32("(2, 1, 3, 1)"), "several sequences"},
        {FLOAT32("(0, 3)"), "no values"},
        {FLOAT32("(3, 0)"), "no values"},
        {FLOAT32("(-2, 3)"), "malformed"},
        {FLOAT32("(2 3)"), "malformed"},
        {FLOAT32("(2, 3"), "malformed"},
        {FLOAT32("(4194304,)"), "truncated"},
        {FLOAT32("(4194305,)"), "the limit is 4194304"},
        {FLOAT32("(4611686018427387906, 3)"), "truncated"}, /* its byte count wraps to 24 */
        {FLOAT32("(99999999999999999999999, 3)"), "truncated"},
        {FLOAT32("(5,)"), "4 bytes after"},
        {"{'fortran_order': False, 'shape': (6,)}", "no type"},
        {"{'descr': '<f4', 'shape': (6,)}", "no order"},
        {"{'descr': '<f4', 'fortran_order': False, 'shape", "no shape"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_refused(make_file(1, cases[i][0], 6), cases[i][1]);
}

static void refuses_other_formats(void **state) {
    (void)state;
    assert_refused((file){"PK\3\4, as a .npz starts", 22}, "not a .npy file");
    assert_refused(make_file(4, FLOAT32("(6,)"), 6), "version is 4");
    file huge_header = make_file(2, FLOAT32("(6,)"), 6);
    huge_header.bytes[11] = 0xff;
    assert_refused(huge_header, "the limit is 10000");
}

static void reads_what_numpy_wrote(void **state) {
    (void)state;
    npy_rows rows;
    file_error error;
    if (!npy_read(DEMO_DATA "/rows.npy", &rows, &error))
        fail_with("refused: %s", error.text);
    assert_int_equal(rows.n_rows, 8);
    assert_int_equal(rows.n_vocab, 49152);
    free(rows.values);

    assert_false(npy_read(DEMO_DATA "/absent.npy", &rows, &error));
    assert_contains(error.text, "No such file");
    assert_false(npy_read(DEMO_DATA, &rows, &error));
}

static void reads_one_line_of_tokens(void **state) {
    (void)state;
    token_list list;
    file_error error;
    if (!tokens_read(DEMO_DATA "/rows.tokens", 7, &list, &error))
        fail_with("refused: %s", error.text);
    assert_int_equal(list.n, 4);
    assert_memory_equal(list.ids, TOKENS(5965, 20334, 2229, 314), 4 * sizeof(lsv_token));
    free(list.ids);

    assert_false(tokens_read(DEMO_DATA "/rows.tokens", 8, &list, &error));
    assert_contains(error.text, "no line 9");
    assert_false(tokens_read(DEMO_DATA "/rows.npy", 0, &list, &error));
    assert_contains(error.text, "item 1 of line 1 is not a token id");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_rows_in_every_version),
        cmocka_unit_test(reads_one_row_and_a_batch_of_one),
        cmocka_unit_test(reads_float16_and_float64),
        cmocka_unit_test(reads_a_header_as_other_writers_spell_it),
        cmocka_unit_test(refuses_every_truncation),
        cmocka_unit_test(names_the_cause_of_each_refusal),
        cmocka_unit_test(refuses_other_formats),
        cmocka_unit_test(reads_what_numpy_wrote),
        cmocka_unit_test(reads_one_line_of_tokens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
