#include "support/support.h"

#include "vocab/pieces.h"
#include "vocab/vocab.h"

#define PIECES(...) ((const char *[]){__VA_ARGS__})

static lsv_vocab *vocab_of(const char *const *pieces, const size_t *lengths, int32_t n) {
    lsv_vocab *vocab;
    assert_ok(lsv_vocab_new(pieces, lengths, n, &vocab));
    return vocab;
}

static void pieces_are_copied_with_any_bytes(void **state) {
    (void)state;
    char text[] = "a\0\xFFz";
    lsv_vocab *vocab = vocab_of(PIECES(text, NULL), (size_t[]){3, 0}, 2);
    memset(text, '?', sizeof text);
    size_t length;
    assert_int_equal(lsv_vocab_size(vocab), 2);
    assert_memory_equal(lsv_vocab_piece(vocab, 0, &length), "a\0\xFF", 4);
    assert_int_equal(length, 3);
    assert_string_equal(lsv_vocab_piece(vocab, 1, NULL), "");
    assert_null(lsv_vocab_piece(vocab, 2, &length));
    assert_int_equal(length, 0);
    assert_null(lsv_vocab_piece(vocab, -1, NULL));
    lsv_vocab_free(vocab);
}

static void bad_vocabularies_are_refused(void **state) {
    (void)state;
    lsv_vocab *vocab;
    assert_status(lsv_vocab_new(NULL, NULL, 1, &vocab), LSV_ERROR_NULL);
    assert_status(lsv_vocab_new(PIECES("a"), NULL, 1, NULL), LSV_ERROR_NULL);
    assert_status(lsv_vocab_new(PIECES("a", NULL), NULL, 2, &vocab), LSV_ERROR_NULL);
    assert_status(lsv_vocab_new(PIECES("a"), NULL, 0, &vocab), LSV_ERROR_ARGUMENT);
    assert_status(lsv_vocab_new(PIECES("a"), NULL, LSV_MAX_VOCAB + 1, &vocab), LSV_ERROR_LIMIT);
    assert_null(vocab);
}

static void text_has_limits(void **state) {
    (void)state;
    enum {
        N = LSV_MAX_VOCAB_TEXT / LSV_MAX_PIECE + 1
    };
    char *text = NEW_ARRAY(char, LSV_MAX_PIECE + 2);
    const char **pieces = NEW_ARRAY(const char *, N);
    memset(text, 'a', LSV_MAX_PIECE + 1);
    for (int i = 0; i < N; i++)
        pieces[i] = text + 1;
    lsv_vocab *vocab;
    lsv_vocab_free(vocab_of(pieces, NULL, 2));
    assert_status(lsv_vocab_new(PIECES(text), NULL, 1, &vocab), LSV_ERROR_LIMIT);
    assert_status(lsv_vocab_new(pieces, NULL, N, &vocab), LSV_ERROR_LIMIT);
    free(pieces);
    free(text);
}

static void each_failed_allocation_is_reported(void **state) {
    (void)state;
    for (size_t after = 0, refused = 1; refused > 0; after++) {
        test_allocator allocator;
        test_allocator_init(&allocator);
        test_allocator_fail(&allocator, after, false);
        lsv_vocab *vocab;
        lsv_status status = lsv_vocab_new_with(PIECES("a", "\n"), NULL, 2, &allocator.base, &vocab);
        if (status == LSV_OK)
            status = lsv_vocab_set_eog(vocab, TOKENS_N(1));
        refused = allocator.refused;
        assert_status(status, refused ? LSV_ERROR_MEMORY : LSV_OK);
        assert_int_equal(lsv_vocab_is_eog(vocab, 1), !refused);
        lsv_vocab_free(vocab);
        assert_int_equal(allocator.live_blocks, 0);
    }
}

static void end_tokens_are_a_set_that_is_replaced(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(PIECES("a", "b", "c"), NULL, 3);
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(1)));
    assert_ok(lsv_vocab_set_eog(vocab, TOKENS_N(2, 0, 2)));
    assert_fails(lsv_vocab_set_eog(vocab, TOKENS_N(1, 3)), LSV_ERROR_TOKEN, lsv_vocab_error(vocab),
                 "token 3 at index 1");
    for (lsv_token token = -1; token <= 3; token++)
        assert_int_equal(lsv_vocab_is_eog(vocab, token), token == 0 || token == 2);
    size_t n;
    assert_memory_equal(lsv_vocab_eog(vocab, &n), TOKENS(0, 2), 2 * sizeof(lsv_token));
    assert_int_equal(n, 2);
    lsv_vocab_free(vocab);
}

static uint64_t fingerprint(const char *first, const char *second, lsv_token end) {
    lsv_vocab *vocab = vocab_of(PIECES(first, second), NULL, 2);
    assert_ok(lsv_vocab_set_eog(vocab, &end, 1));
    const uint64_t hash = lsv_vocab_fingerprint(vocab);
    lsv_vocab_free(vocab);
    return hash;
}

/* Saved states hold it. The value is FNV-1a of 2, 2, "ab", 1, "c", 1, with 32-bit numbers. */
static void the_fingerprint_is_fixed_and_sees_everything(void **state) {
    (void)state;
    assert_true(fingerprint("ab", "c", 1) == UINT64_C(0xf63258dff815cc39));
    assert_true(fingerprint("ab", "c", 1) != fingerprint("a", "bc", 1));
    assert_true(fingerprint("ab", "c", 1) != fingerprint("ab", "c", 0));
}

static void with_no_tokenizer_a_piece_is_its_token(void **state) {
    (void)state;
    static const char *const pieces[] = {"a long piece!", "a\0c", "a long piece", "a", "a\0b", "a"};
    static const size_t lengths[] = {13, 3, 12, 1, 3, 1};
    lsv_vocab *vocab = vocab_of(pieces, lengths, COUNT(pieces));
    lsv_token found;
    size_t n;
    lsv_error error;
    for (size_t i = 0; i < COUNT(pieces); i++) {
        assert_ok(lsv_vocab_tokenize(vocab, pieces[i], lengths[i], true, &found, 1, &n, &error));
        assert_int_equal(n, 1);
        assert_int_equal(found, i == 5 ? 3 : i);
    }
    lsv_vocab_free(vocab);
}

static void check_split(const lsv_vocab *vocab, const char *text, const lsv_token *expected,
                        size_t n_expected) {
    lsv_token tokens[8];
    size_t n;
    assert_ok(lsv_vocab_tokenize(vocab, text, strlen(text), false, NULL, 0, &n, NULL));
    assert_int_equal(n, n_expected);
    assert_ok(lsv_vocab_tokenize(vocab, text, strlen(text), false, tokens, n, &n, NULL));
    assert_memory_equal(tokens, expected, n * sizeof *tokens);
}

static void with_no_tokenizer_text_splits_by_longest_piece(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(PIECES("", "a", "ab", "abab!", "b", "bc", "\xFF", "ab"), NULL, 8);
    check_split(vocab, "ababa", TOKENS_N(2, 2, 1));
    check_split(vocab, "babab!\xFF", TOKENS_N(4, 3, 6));
    check_split(vocab, "ababc", TOKENS_N(2, 1, 5)); /* nothing could follow a second "ab" */
    size_t n;
    lsv_error error;
    assert_fails(lsv_vocab_tokenize(vocab, "abaxb", 5, true, NULL, 0, &n, &error), LSV_ERROR_VOCAB,
                 error.text, "cannot spell \"abaxb\" from byte 4 on");
    assert_int_equal(n, 0);
    lsv_vocab_free(vocab);
}

/* Writes the number's digits in base 3 as NUL, 'a' and 0xFF, and returns how many there are. */
static size_t nth_text(size_t number, char *text) {
    size_t length = 0;
    for (; number > 0; number = (number - 1) / 3)
        text[length++] = "\0a\xFF"[(number - 1) % 3];
    return length;
}

static void the_longest_prefix_is_that_of_a_plain_search(void **state) {
    (void)state;
    char texts[60][8];
    const char *pieces[COUNT(texts)];
    size_t lengths[COUNT(texts)];
    for (size_t i = 0; i < COUNT(texts); i++) {
        pieces[i] = texts[i];
        lengths[i] = nth_text(i * i % 101, texts[i]);
    }
    lsv_vocab *vocab = vocab_of(pieces, lengths, COUNT(pieces));
    for (size_t number = 0; number < 1000; number++) {
        char text[8];
        const size_t length = nth_text(number, text);
        lsv_prefix expected = {-1, 0};
        for (size_t i = 0; i < COUNT(texts); i++)
            if (lengths[i] > expected.length && lengths[i] <= length &&
                memcmp(texts[i], text, lengths[i]) == 0)
                expected = (lsv_prefix){(lsv_token)i, lengths[i]};
        const lsv_prefix found = lsv_longest_prefix(lsv_vocab_pieces(vocab), text, length);
        assert_int_equal(found.token, expected.token);
        assert_int_equal(found.length, expected.length);
    }
    lsv_vocab_free(vocab);
}

/* ---- Breakers ---- */

typedef struct listing {
    char text[400];
} listing;

static lsv_status list_sequence(void *user, const lsv_token *tokens, size_t n) {
    listing *list = user;
    for (size_t i = 0; i < n; i++) {
        const size_t used = strlen(list->text);
        (void)snprintf(list->text + used, sizeof list->text - used, "%d%c", tokens[i],
                       i + 1 < n ? ' ' : ';');
    }
    return LSV_OK;
}

static listing breakers(const lsv_vocab *vocab, const char *text) {
    listing list = {""};
    assert_ok(lsv_vocab_breakers(vocab, text, strlen(text), list_sequence, &list));
    return list;
}

static void a_token_that_holds_the_breaker_is_one(void **state) {
    (void)state;
    const char *pieces[1000];
    for (size_t i = 0; i < COUNT(pieces); i++)
        pieces[i] = i % 2 ? "" : "plain";
    pieces[0] = pieces[64] = pieces[999] = "\n";
    pieces[65] = pieces[700] = "a\n\n:";
    lsv_vocab *vocab = vocab_of(pieces, NULL, COUNT(pieces));
    assert_string_equal(breakers(vocab, "\n").text, "0;64;65;700;999;");
    assert_string_equal(breakers(vocab, ":").text, "65;700;");
    assert_string_equal(breakers(vocab, "*").text, "");
    assert_string_equal(breakers(vocab, "").text, "");
    lsv_vocab_free(vocab);
}

static void the_end_of_a_breaker_alone_is_not_one(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(PIECES("Ro", "sa", "Li"), NULL, 3);
    assert_string_equal(breakers(vocab, "Rosa").text, "0 1;");
    lsv_vocab_free(vocab);
}

static void a_tail_that_cannot_be_spelled_is_dropped(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(PIECES("Ro", "sa", "R", "Li", "xR"), NULL, 5);
    assert_string_equal(breakers(vocab, "Rosa").text, "0 1;");
    assert_string_equal(breakers(vocab, "RosaLi").text, "0 1 3;");
    assert_string_equal(breakers(vocab, "Rose").text, "");
    lsv_vocab_free(vocab);
}

/* Gives the token in `user` for each byte, or fails if there is none. */
static int32_t tokenize_bytes(void *user, const char *text, size_t length, bool special,
                              lsv_token *tokens, int32_t capacity) {
    (void)text;
    assert_false(special);
    for (int32_t i = 0; user && i < capacity && i < (int32_t)length; i++)
        tokens[i] = *(const lsv_token *)user;
    return user ? (int32_t)length : -1;
}

static int32_t tokenize_too_many(void *user, const char *text, size_t length, bool special,
                                 lsv_token *tokens, int32_t capacity) {
    (void)user, (void)text, (void)length, (void)special;
    tokens[0] = -1; /* what it writes when short of room means nothing */
    assert_true(capacity < 5000);
    return 5000;
}

static void tails_come_from_the_tokenizer(void **state) {
    (void)state;
    char *run = memset(NEW_ARRAY(char, 51), 'a', 50);
    lsv_vocab *vocab = vocab_of(PIECES("a", "baa", "ab", run + 10), NULL, 4);
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize_bytes, TOKENS(0)));
    assert_string_equal(breakers(vocab, "aaa").text, "0 0 0;1 0 0;1 0;3;");
    /* Cut to 40 bytes, which token 3 holds. Cut to 20 tokens, token 1's two tails are the same. */
#define TEN " 0 0 0 0 0 0 0 0 0 0"
    assert_string_equal(breakers(vocab, run).text, "0" TEN TEN ";1" TEN TEN ";3;");

    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize_bytes, TOKENS(4)));
    assert_status(lsv_vocab_breakers(vocab, "aa", 2, list_sequence, &(listing){""}),
                  LSV_ERROR_TOKEN);
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize_bytes, NULL));
    lsv_error error;
    assert_fails(lsv_vocab_visit_breakers(vocab, "aa", 2, list_sequence, &(listing){""}, &error),
                 LSV_ERROR_CALLBACK, error.text, "DRY breaker \"aa\": the tokenizer failed");
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize_too_many, NULL));
    assert_fails(lsv_vocab_visit_breakers(vocab, "aa", 2, list_sequence, &(listing){""}, &error),
                 LSV_ERROR_CALLBACK, error.text, "the tokenizer makes 5000 tokens");
    lsv_vocab_free(vocab);
    free(run);
}

static int32_t never_has_room(void *user, const char *text, size_t length, bool special,
                              lsv_token *tokens, int32_t capacity) {
    (void)user, (void)text, (void)length, (void)special, (void)tokens;
    assert_true(capacity < 5000);
    return 5000;
}

static void a_tokenizer_short_of_room_need_write_nothing(void **state) {
    (void)state;
    lsv_vocab *vocab = vocab_of(PIECES("a"), NULL, 1);
    assert_ok(lsv_vocab_set_tokenizer(vocab, never_has_room, NULL));
    size_t n;
    assert_ok(lsv_vocab_tokenize(vocab, "aaa", 3, false, TOKENS_N(-7, -7), &n, NULL));
    assert_int_equal(n, 5000);
    assert_status(lsv_vocab_breakers(vocab, "aa", 2, list_sequence, &(listing){""}),
                  LSV_ERROR_CALLBACK);
    lsv_vocab_free(vocab);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pieces_are_copied_with_any_bytes),
        cmocka_unit_test(bad_vocabularies_are_refused),
        cmocka_unit_test(text_has_limits),
        cmocka_unit_test(each_failed_allocation_is_reported),
        cmocka_unit_test(end_tokens_are_a_set_that_is_replaced),
        cmocka_unit_test(the_fingerprint_is_fixed_and_sees_everything),
        cmocka_unit_test(with_no_tokenizer_a_piece_is_its_token),
        cmocka_unit_test(with_no_tokenizer_text_splits_by_longest_piece),
        cmocka_unit_test(the_longest_prefix_is_that_of_a_plain_search),
        cmocka_unit_test(a_token_that_holds_the_breaker_is_one),
        cmocka_unit_test(the_end_of_a_breaker_alone_is_not_one),
        cmocka_unit_test(a_tail_that_cannot_be_spelled_is_dropped),
        cmocka_unit_test(tails_come_from_the_tokenizer),
        cmocka_unit_test(a_tokenizer_short_of_room_need_write_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
