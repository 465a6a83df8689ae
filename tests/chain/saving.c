/* Saved state: damage is refused, and files that version 1 wrote still load.
 * `test-chain-saving FOLDER` writes the fixtures, for a new version of the format. */
#include "support/model.h"

#include "base/bytes.h"

enum {
    N_VOCAB = 10,
    THINK = 7,
    END_THINK = 8,
    END = 9
};

static const char *pieces[N_VOCAB] = {"a", "b", "c", "d", "e", "f", "!", "<t>", "</t>", "</s>"};

static lsv_vocab *vocab_of(const char *const *texts, lsv_token end) {
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_vocab_new(texts, NULL, N_VOCAB, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, &end, 1));
    return vocab;
}

static void add_constraints(lsv_chain *chain) {
    static const char text[] = "root ::= ([a-f] \"!\"? | \"<t>\" [a-f]* \"</t>\")+";
    lsv_grammar *grammar = NULL;
    assert_ok(lsv_grammar_new(lsv_chain_vocab(chain), text, strlen(text), NULL, &grammar, NULL, 0));
    assert_ok(lsv_chain_add_grammar(chain, grammar));
    lsv_grammar_free(grammar);
    const lsv_reasoning_params budget = {sizeof budget, TOKENS_N(THINK), TOKENS(END_THINK),
                                         &(size_t){1},  .n_ends = 1,     .budget = 5};
    assert_ok(lsv_chain_add_reasoning_budget(chain, &budget));
}

/* Every stage that does not select, mild enough that each still has tokens to act on. */
static const stage every_stage[] = {
    {.kind = LOGIT_BIAS, .n_items = 2, .tokens = {1, THINK}, .biases = {0.5f, -0.25f}},
    {.kind = BAN, .n_items = 1, .tokens = {5}},
    {.kind = ALLOW, .n_items = 9, .tokens = {0, 1, 2, 3, 5, 6, 7, 8, 9}},
    {.kind = BAN_FIRST, .n_items = 1, .tokens = {2}},
    {.kind = SEQUENCE_BIAS, .n_items = 1, .tokens = {0, 1}, .lengths = {2}, .biases = {-0.5f}},
    {.kind = BAN_SEQUENCES, .n_items = 1, .tokens = {3, 3}, .lengths = {2}},
    {.kind = NO_REPEAT_NGRAM, .ngram_size = 5},
    {.kind = IGNORE_EOS},
    {.kind = MIN_TOKENS, .minimum = 14, .n_items = 1, .tokens = {6}},
    {.kind = MIN_LENGTH, .minimum = 9, .n_items = 1, .tokens = {3}},
    {.kind = PENALTIES, .repeat = 1.1f, .frequency = 0.05f, .presence = 0.1f, .window = 6},
    {.kind = DRY,
     .multiplier = 0.2f,
     .base = 1.5f,
     .allowed_length = 1,
     .window = -1,
     .skip_prompt = 1,
     .n_items = 1,
     .tokens = {2, 0},
     .lengths = {2}},
    {.kind = CALLBACK},
    {.kind = TEMPERATURE, .temperature = 3},
    {.kind = TOP_K_WITH_TIES, .k = 6},
    {.kind = TOP_K, .k = 5},
    {.kind = TOP_P, .p = 0.9f, .min_keep = 2},
    {.kind = MIN_P, .p = 0.3f, .min_keep = 2},
    {.kind = TYPICAL_P, .p = 0.9f, .min_keep = 2},
    {.kind = TYPICAL_P_WITH_TIES, .p = 0.85f, .min_keep = 2},
    {.kind = TOP_N_SIGMA, .sigmas = 2.7f},
    {.kind = EPSILON_CUTOFF, .p = 0.1f},
    {.kind = ETA_CUTOFF, .p = 0.2f},
    {.kind = XTC, .p = 0.3f, .threshold = 0.3f, .n_items = 1, .tokens = {0}},
    {.kind = DYNAMIC_TEMPERATURE, .temperature = 1, .range = 0.5f, .exponent = 2}};

/* A chain has one selector, so each has a fixture of its own. */
static const struct {
    const char *name;
    stage selector;
} fixtures[] = {{"draw", {.kind = DRAW}},
                {"greedy", {.kind = GREEDY}},
                {"mirostat_v1", {.kind = MIROSTAT_V1, .tau = 1, .eta = 0.5f}},
                {"mirostat_v2", {.kind = MIROSTAT_V2, .tau = 0.75f, .eta = 0.25f}},
                {"adaptive_p", {.kind = ADAPTIVE_P, .target = 0.3f, .decay = 0.5f}}};

static const float *row_at(uint64_t position, float row[N_VOCAB]) {
    for (uint64_t t = 0; t < N_VOCAB; t++)
        row[t] = (float)((position * 7 + t * 5 + position * t) % 13) / 4;
    return row;
}

/* In mid-run: after a context shift, inside a reasoning block, and with a sample noted. */
static lsv_chain *fixture_chain(const lsv_vocab *vocab, const stage *selector) {
    float row[N_VOCAB];
    lsv_chain *chain = chain_of(N_VOCAB, NULL, 0);
    assert_ok(lsv_chain_set_vocab(chain, vocab));
    add_stages(chain, every_stage, COUNT(every_stage));
    add_constraints(chain);
    add_stages(chain, selector, 1);
    assert_ok(lsv_chain_seed(chain, UINT64_C(0x0123456789abcdef), 3));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(0, 1, 2, 3, 4)));
    assert_ok(lsv_chain_set_position(chain, UINT64_C(5000000000)));
    for (int i = 0; i < 8 || lsv_chain_is_reasoning(chain); i++)
        next_token(chain, row_at(lsv_chain_position(chain), row));
    assert_ok(lsv_chain_drop_oldest(chain, 2));
    assert_ok(lsv_chain_accept(chain, THINK));
    sample_token(chain, row_at(0, row));
    return chain;
}

/* Ready to load a fixture. */
static lsv_chain *blank_chain(const lsv_vocab *vocab) {
    lsv_chain *chain = CHAIN(N_VOCAB, STAGE(CALLBACK));
    if (vocab)
        assert_ok(lsv_chain_set_vocab(chain, vocab));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N(4, 4)));
    return chain;
}

static void step_together(lsv_chain *loaded, lsv_chain *original) {
    float row[N_VOCAB];
    float expected[N_VOCAB];
    row_at(lsv_chain_position(original), row);
    assert_ok(lsv_chain_probs(original, row, expected));
    check_probs(loaded, row, expected, N_VOCAB, __FILE__, __LINE__);
    assert_int_equal(next_token(loaded, row), next_token(original, row));
}

static void assert_same_future_and_past(lsv_chain *loaded, lsv_chain *original) {
    float row[N_VOCAB];
    assert_int_equal(lsv_chain_n_stages(loaded), COUNT(every_stage) + 1);
    for (size_t i = 0; i <= COUNT(every_stage); i++)
        assert_string_equal(lsv_chain_stage_name(loaded, i), lsv_chain_stage_name(original, i));
    const lsv_token noted = sample_token(original, row_at(0, row));
    assert_ok(lsv_chain_accept(original, noted));
    assert_ok(lsv_chain_accept(loaded, noted));
    for (size_t back = 44; back <= 49; back += 5) {
        for (int i = 0; i < 40 + 4 * (back == 49); i++)
            step_together(loaded, original);
        assert_ok(lsv_chain_rewind(original, back));
        assert_ok(lsv_chain_rewind(loaded, back));
    }
    for (int i = 0; i < 20; i++)
        step_together(loaded, original);
}

static const char *fixture_path(const char *folder, size_t index) {
    static char path[4096];
    (void)snprintf(path, sizeof path, "%s/%s.lsv", folder, fixtures[index].name);
    return path;
}

static void version_1_fixtures_go_on_as_they_would_have(void **state) {
    for (size_t i = 0; i < COUNT(fixtures); i++) {
        size_t size = 0;
        char *bytes = read_file(fixture_path(getenv("LSV_FIXTURES"), i), &size);
        lsv_chain *loaded = blank_chain(*state);
        lsv_chain *original = fixture_chain(*state, &fixtures[i].selector);
        assert_ok(lsv_chain_load(loaded, bytes, size));
        free(bytes);
        assert_same_future_and_past(loaded, original);
        lsv_chain_free(loaded);
        lsv_chain_free(original);
    }
}

static void every_kind_of_stage_loads_as_it_was_saved(void **state) {
    (void)state;
    for (int round = 0, rounds = test_rounds(20 * N_STAGE_KINDS); round < rounds; round++) {
        rng r = {(uint64_t)round};
        const stage s = random_stage(&r, (stage_kind)(round % N_STAGE_KINDS), N_VOCAB, true);
        lsv_chain *original = CHAIN(N_VOCAB, s);
        lsv_chain *loaded = CHAIN(N_VOCAB, STAGE(CALLBACK));
        model_begin(&(model){.n_vocab = N_VOCAB}, original, &r);
        const snapshot saved = snapshot_of(original);
        assert_ok(lsv_chain_load(loaded, saved.bytes, saved.size));
        assert_true(chain_matches(loaded, saved));
        float row[N_VOCAB], expected[N_VOCAB] = {0}, got[N_VOCAB] = {0};
        random_row(&r, ROW_FLAT, row, N_VOCAB);
        assert_status(lsv_chain_probs(loaded, row, got), lsv_chain_probs(original, row, expected));
        assert_floats_equal(got, expected, N_VOCAB);
        free(saved.bytes);
        lsv_chain_free(loaded);
        lsv_chain_free(original);
    }
}

static snapshot saved_fixture(const lsv_vocab *vocab) {
    lsv_chain *chain = fixture_chain(vocab, &fixtures[COUNT(fixtures) - 1].selector);
    const snapshot saved = snapshot_of(chain);
    lsv_chain_free(chain);
    return saved;
}

/* Loads from memory of exactly that size. A failure has a message, and changes nothing. */
static lsv_status try_to_load(lsv_chain *chain, const unsigned char *bytes, size_t size) {
    const snapshot before = snapshot_of(chain);
    void *exact = memcpy(NEW_ARRAY(char, size), bytes, size);
    const lsv_status status = lsv_chain_load(chain, exact, size);
    if (status != LSV_OK) {
        assert_string_not_equal(lsv_chain_error(chain), "");
        assert_true(chain_matches(chain, before));
    }
    free(exact);
    free(before.bytes);
    return status;
}

static void every_truncation_and_every_flipped_bit_is_refused(void **state) {
    const snapshot saved = saved_fixture(*state);
    lsv_chain *chain = blank_chain(*state);
    for (size_t size = 0; size < saved.size; size++)
        assert_status(try_to_load(chain, saved.bytes, size), LSV_ERROR_CORRUPT);
    for (size_t bit = 0; bit < 8 * saved.size; bit++) {
        saved.bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
        assert_int_not_equal(try_to_load(chain, saved.bytes, saved.size), LSV_OK);
        saved.bytes[bit / 8] ^= (unsigned char)(1 << bit % 8);
    }
    assert_ok(try_to_load(chain, saved.bytes, saved.size));
    lsv_chain_free(chain);
    free(saved.bytes);
}

enum {
    VERSION_OFFSET = 8,
    CHECKSUM_SIZE = 8
};

static void mend_checksum(snapshot saved) {
    const size_t body = saved.size - CHECKSUM_SIZE;
    lsv_writer writer = {saved.bytes, saved.size, body};
    lsv_write_u64(&writer, lsv_hash_bytes(LSV_HASH_START, saved.bytes, body));
}

static void a_newer_version_is_refused(void **state) {
    const snapshot saved = saved_fixture(*state);
    lsv_chain *chain = blank_chain(*state);
    assert_int_equal(saved.bytes[VERSION_OFFSET]++, 2);
    mend_checksum(saved);
    assert_chain_fails(chain, try_to_load(chain, saved.bytes, saved.size), LSV_ERROR_UNSUPPORTED,
                       "version 3");
    lsv_chain_free(chain);
    free(saved.bytes);
}

static void a_record_with_an_unknown_tag_is_unsupported(void **state) {
    enum {
        HEADER_SIZE = 20,
        FIRST_TWO_RECORDS = 2 * 12 + 16 + 36
    };
    const snapshot saved = saved_fixture(*state);
    lsv_chain *chain = blank_chain(*state);
    assert_int_equal(saved.bytes[HEADER_SIZE + FIRST_TWO_RECORDS], 3);
    saved.bytes[HEADER_SIZE + FIRST_TWO_RECORDS] = 99;
    mend_checksum(saved);
    assert_chain_fails(chain, try_to_load(chain, saved.bytes, saved.size), LSV_ERROR_UNSUPPORTED,
                       "tag 99");
    lsv_chain_free(chain);
    free(saved.bytes);
}

static void text_cannot_be_taken_past_its_end(void **state) {
    enum {
        OUTPUT_RECORD_SIZE = 32
    };
    static const struct {
        unsigned char place;
        uint32_t offset;
        lsv_status status;
    } marks[] = {{3, 2, LSV_OK},
                 {3, 65535, LSV_OK},
                 {3, 65536, LSV_ERROR_CORRUPT},
                 {5, 0, LSV_ERROR_CORRUPT},
                 {4, 1, LSV_ERROR_CORRUPT}};
    lsv_chain *chain = blank_chain(*state);
    assert_ok(lsv_chain_accept(chain, 0));
    assert_ok(lsv_chain_accept(chain, THINK));
    assert_ok(lsv_chain_take_text(chain, (char[8]){0}, 8, &(size_t){0}));
    const snapshot saved = snapshot_of(chain);
    unsigned char *record = saved.bytes + saved.size - CHECKSUM_SIZE - OUTPUT_RECORD_SIZE;
    for (size_t i = 0; i < COUNT(marks); i++) {
        record[0] = marks[i].place;
        for (int byte = 0; byte < 4; byte++)
            record[8 + byte] = (unsigned char)(marks[i].offset >> 8 * byte);
        mend_checksum(saved);
        assert_status(try_to_load(chain, saved.bytes, saved.size), marks[i].status);
    }
    lsv_chain_free(chain);
    free(saved.bytes);
}

static void text_taken_under_another_vocabulary_loads(void **state) {
    static const char *shorter[N_VOCAB] = {"a", "b", "c", "d", "e", "f", "!", "<", ">", "."};
    lsv_vocab *vocab = vocab_of(shorter, END);
    lsv_chain *chain = blank_chain(*state);
    char text[8] = {0};
    size_t n;
    assert_ok(lsv_chain_accept(chain, END_THINK));
    assert_ok(lsv_chain_accept(chain, 1));
    assert_ok(lsv_chain_take_text(chain, text, 3, &n));
    assert_int_equal(n, 3);
    assert_ok(lsv_chain_set_vocab(chain, vocab));

    const snapshot saved = snapshot_of(chain);
    lsv_chain *loaded = blank_chain(vocab);
    assert_ok(try_to_load(loaded, saved.bytes, saved.size));
    assert_ok(lsv_chain_take_text(loaded, text, sizeof text, &n));
    assert_int_equal(n, 1);
    assert_int_equal(text[0], 'b');
    lsv_chain_free(loaded);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
    free(saved.bytes);
}

/* A faulty writer has a good checksum. What it wrote is refused, or is a chain that works. */
static void wrong_values_under_a_good_checksum_do_no_harm(void **state) {
    static const unsigned char changes[] = {0x01, 0x7f, 0xff};
    const snapshot saved = saved_fixture(*state);
    int n_loaded = 0;
    for (size_t i = 0; i < (saved.size - CHECKSUM_SIZE) * COUNT(changes); i++) {
        lsv_chain *chain = blank_chain(*state);
        saved.bytes[i / COUNT(changes)] ^= changes[i % COUNT(changes)];
        mend_checksum(saved);
        n_loaded += try_to_load(chain, saved.bytes, saved.size) == LSV_OK;
        saved.bytes[i / COUNT(changes)] ^= changes[i % COUNT(changes)];
        for (uint64_t position = 0; position < 4; position++) {
            float row[N_VOCAB];
            lsv_token token = 0;
            (void)lsv_chain_next(chain, row_at(position, row), &token);
            assert_in_range(token, 0, N_VOCAB - 1);
            if (position == 2)
                assert_ok(lsv_chain_rewind(chain, history_length(chain) / 2));
        }
        lsv_chain_free(chain);
    }
    assert_true(n_loaded > 0);
    free(saved.bytes);
}

static void expect_refusal(lsv_chain *chain, snapshot saved, lsv_status status, const char *cause) {
    assert_chain_fails(chain, try_to_load(chain, saved.bytes, saved.size), status, cause);
    lsv_chain_free(chain);
}

static void the_vocabulary_and_the_callbacks_must_match(void **state) {
    const snapshot saved = saved_fixture(*state);
    const char *texts[N_VOCAB];
    memcpy((void *)texts, (const void *)pieces, sizeof texts);
    texts[3] = "D";
    lsv_vocab *others[3] = {vocab_of(texts, END), vocab_of(pieces, END_THINK), NULL};
    for (size_t i = 0; i < 3; i++) {
        expect_refusal(blank_chain(others[i]), saved, LSV_ERROR_VOCAB, "vocabulary");
        lsv_vocab_free(others[i]);
    }
    expect_refusal(chain_of(N_VOCAB + 1, NULL, 0), saved, LSV_ERROR_VOCAB, "11");

    lsv_chain *chain = blank_chain(*state);
    replace_stages(chain, NULL, 0);
    expect_refusal(chain, saved, LSV_ERROR_CALLBACK, "callback");
    free(saved.bytes);
}

static void a_short_buffer_learns_the_size(void **state) {
    lsv_chain *chain = fixture_chain(*state, &STAGE(DRAW));
    const snapshot saved = snapshot_of(chain);
    void *buffer = NEW_ARRAY(char, saved.size - 1);
    size_t size = 0;
    assert_status(lsv_chain_save(chain, buffer, saved.size - 1, &size), LSV_ERROR_BUFFER);
    assert_int_equal(size, saved.size);
    free(buffer);
    free(saved.bytes);
    lsv_chain_free(chain);
}

static int write_fixtures(const lsv_vocab *vocab, const char *folder) {
    for (size_t i = 0; i < COUNT(fixtures); i++) {
        lsv_chain *chain = fixture_chain(vocab, &fixtures[i].selector);
        const snapshot saved = snapshot_of(chain);
        FILE *file = fopen(fixture_path(folder, i), "wb");
        assert_non_null(file);
        assert_int_equal(fwrite(saved.bytes, 1, saved.size, file), saved.size);
        assert_int_equal(fclose(file), 0);
        free(saved.bytes);
        lsv_chain_free(chain);
    }
    return 0;
}

int main(int argc, char **argv) {
    lsv_vocab *vocab = vocab_of(pieces, END);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(version_1_fixtures_go_on_as_they_would_have, vocab),
        cmocka_unit_test(every_kind_of_stage_loads_as_it_was_saved),
        cmocka_unit_test_prestate(every_truncation_and_every_flipped_bit_is_refused, vocab),
        cmocka_unit_test_prestate(a_newer_version_is_refused, vocab),
        cmocka_unit_test_prestate(a_record_with_an_unknown_tag_is_unsupported, vocab),
        cmocka_unit_test_prestate(text_cannot_be_taken_past_its_end, vocab),
        cmocka_unit_test_prestate(text_taken_under_another_vocabulary_loads, vocab),
        cmocka_unit_test_prestate(wrong_values_under_a_good_checksum_do_no_harm, vocab),
        cmocka_unit_test_prestate(the_vocabulary_and_the_callbacks_must_match, vocab),
        cmocka_unit_test_prestate(a_short_buffer_learns_the_size, vocab),
    };
    const int result =
        argc == 2 ? write_fixtures(vocab, argv[1]) : cmocka_run_group_tests(tests, NULL, NULL);
    lsv_vocab_free(vocab);
    return result;
}
