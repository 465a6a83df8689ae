/* Stop strings, streaming and banned phrases, against a plain search of the whole text. */
#include "constraints/pieces.h"

#include "base/mask.h"

#include <ctype.h>

static const char alphabet[] = "abB\xc3\xa9";

enum {
    N_LETTERS = sizeof alphabet - 1,
    LONGEST_PIECE = 3,
    END_TOKEN = N_LETTERS * (1 + N_LETTERS * (1 + N_LETTERS)),
    CONTROL_TOKEN,
    N_VOCAB,
    N_STRINGS = 3,
    MOST_TOKENS = 40,
    MOST_BYTES = LONGEST_PIECE * MOST_TOKENS + 1
};

/* Every text of up to three letters is a token. */
static lsv_chain *chain_of_letters(void) {
    static char pieces[4 * N_VOCAB + 16];
    char *next = pieces;
    for (int length = 1, n = N_LETTERS; length <= LONGEST_PIECE; length++, n *= N_LETTERS) {
        for (int i = 0; i < n; i++, *next++ = '|')
            for (int digits = i, j = 0; j < length; j++, digits /= N_LETTERS)
                *next++ = alphabet[digits % N_LETTERS];
    }
    memcpy(next, "END|^ab", sizeof "END|^ab");
    return chain_with_pieces(pieces);
}

typedef struct strings {
    char texts[N_STRINGS][6];
    const char *list[N_STRINGS];
} strings;

static void random_text(rng *r, char *text, int length) {
    for (text[length] = '\0'; length-- > 0;)
        text[length] = alphabet[rng_below(r, N_LETTERS)];
}

static void random_strings(rng *r, strings *s, int shortest) {
    for (int i = 0; i < N_STRINGS; i++) {
        random_text(r, s->texts[i], rng_between(r, shortest, shortest + 2));
        s->list[i] = s->texts[i];
    }
}

/* ---- The plain search ---- */

static size_t text_of(const lsv_chain *chain, const lsv_token *tokens, size_t n, char *text) {
    size_t length = 0;
    for (size_t i = 0; i < n && tokens[i] != END_TOKEN; i++)
        if (tokens[i] != CONTROL_TOKEN)
            length += (size_t)snprintf(text + length, LONGEST_PIECE + 1, "%s",
                                       lsv_vocab_piece(lsv_chain_vocab(chain), tokens[i], NULL));
    text[length] = '\0';
    return length;
}

static bool agree(const char *a, const char *b, size_t n, bool ignores_case) {
    for (size_t i = 0; i < n; i++)
        if (a[i] != b[i] && !(ignores_case && tolower((uint8_t)a[i]) == tolower((uint8_t)b[i])))
            return false;
    return true;
}

/* The longest string that ends at `end`, or null. */
static const char *ending_at(const strings *s, const char *text, size_t end, bool ignores_case) {
    const char *longest = NULL;
    for (int i = 0; i < N_STRINGS; i++) {
        const size_t n = strlen(s->list[i]);
        if (n <= end && agree(text + end - n, s->list[i], n, ignores_case) &&
            (!longest || n > strlen(longest)))
            longest = s->list[i];
    }
    return longest;
}

/* The earliest offset, from `from` on, where the rest of the text begins a string. */
static size_t first_beginning(const strings *s, const char *text, size_t from, size_t length,
                              bool ignores_case) {
    for (; from < length; from++)
        for (int i = 0; i < N_STRINGS; i++)
            if (length - from <= strlen(s->list[i]) &&
                agree(text + from, s->list[i], length - from, ignores_case))
                return from;
    return length;
}

/* The only character of several bytes is C3 A9. */
static void replace_malformed(const char *text, size_t length, char *out) {
    for (size_t i = 0; i < length; i++) {
        const size_t n = (uint8_t)text[i] < 0x80                                        ? 1
                         : text[i] == '\xc3' && i + 1 < length && text[i + 1] == '\xa9' ? 2
                                                                                        : 0;
        out =
            (char *)memcpy(out, n > 0 ? text + i : "\xef\xbf\xbd", n > 0 ? n : 3) + (n > 0 ? n : 3);
        i += n == 2;
    }
    *out = '\0';
}

typedef struct reading {
    char text[MOST_BYTES];
    size_t length;  /* of all the text, stop string included */
    size_t n_final; /* bytes */
    lsv_finish finish;
    const char *stop;
} reading;

static reading read_output(const lsv_chain *chain, const strings *stops) {
    size_t n = 0;
    const lsv_token *tokens = lsv_chain_history(chain, &n, NULL);
    reading read = {0};
    read.length = read.n_final = text_of(chain, tokens, n, read.text);
    for (size_t end = 1; end <= read.length && !read.stop; end++) {
        read.stop = ending_at(stops, read.text, end, false);
        read.n_final = read.stop ? end - strlen(read.stop) : read.length;
    }
    for (size_t i = 0; i < n; i++)
        read.finish = tokens[i] == END_TOKEN ? LSV_FINISH_END_TOKEN : read.finish;
    read.finish = read.stop ? LSV_FINISH_STOP_STRING : read.finish;
    if (read.finish == LSV_FINISH_NONE) {
        read.n_final = first_beginning(stops, read.text, 0, read.length, false);
        read.n_final -= read.n_final > 0 && read.text[read.n_final - 1] == '\xc3';
    }
    return read;
}

/* ---- Stop strings and masked phrases, with the text cut in every way ---- */

typedef struct run {
    rng r;
    lsv_chain *chain;
    strings stops;
    strings phrases;
    size_t n_taken; /* bytes */
    int n_stopped;
    int n_masked;
} run;

static void check_stream(run *t) {
    const reading read = read_output(t->chain, &t->stops);
    assert_int_equal(lsv_chain_finish(t->chain), read.finish);
    if (read.stop)
        assert_string_equal(lsv_chain_stop_string(t->chain), read.stop);
    t->n_stopped += read.stop != NULL;

    char expected[3 * MOST_BYTES];
    char got[3 * MOST_BYTES];
    const size_t n_new = read.n_final > t->n_taken ? read.n_final - t->n_taken : 0;
    replace_malformed(read.text + t->n_taken, n_new, expected);
    t->n_taken += n_new;
    size_t used = 0;
    for (size_t n = 1; n > 0; used += n)
        assert_ok(lsv_chain_take_text(t->chain, got + used, (size_t)rng_between(&t->r, 3, 6), &n));
    got[used] = '\0';
    assert_string_equal(got, expected);
}

static void check_mask(run *t) {
    size_t n = 0;
    const lsv_token *history = lsv_chain_history(t->chain, &n, NULL);
    char text[MOST_BYTES + LONGEST_PIECE];
    if (n > 0 && lsv_chain_finish(t->chain) != LSV_FINISH_NONE)
        return;
    const size_t length = text_of(t->chain, history, n, text);
    uint32_t mask[LSV_MASK_WORDS(N_VOCAB)];
    assert_ok(lsv_chain_mask(t->chain, mask, COUNT(mask)));
    for (lsv_token token = 0; token < N_VOCAB; token++) {
        bool completes = false;
        for (size_t end = length + text_of(t->chain, &token, 1, text + length); end > length; end--)
            completes |= ending_at(&t->phrases, text, end, true) != NULL;
        assert_int_equal(lsv_mask_has(mask, token), !completes);
        t->n_masked += completes;
    }
}

static void rewind_run(run *t, size_t n) {
    assert_ok(lsv_chain_rewind(t->chain, n));
    const reading read = read_output(t->chain, &t->stops);
    if (n > 0 && t->n_taken >= read.length) {
        const bool is_cut = read.length > 0 && read.text[read.length - 1] == '\xc3';
        t->n_taken = read.length - (is_cut && read.finish == LSV_FINISH_NONE);
    }
}

/* Sampling is greedy, so rows that favour a token give it, unless it is masked. */
static void verify_some(run *t, const lsv_token *draft, size_t n_draft) {
    static float rows[3][N_VOCAB];
    memset(rows, 0, sizeof rows);
    for (size_t i = 0; i < n_draft; i++)
        rows[i][draft[i]] = 1;
    const bool had_ended = lsv_chain_finish(t->chain) != LSV_FINISH_NONE;
    lsv_token out[3];
    size_t n_out = 0;
    assert_ok(lsv_chain_verify(t->chain, &rows[0][0], N_VOCAB, draft, n_draft, out, &n_out));
    const bool ends = !had_ended && lsv_chain_finish(t->chain) != LSV_FINISH_NONE;
    assert_true(ends || n_out > n_draft || out[n_out - 1] != draft[n_out - 1] ||
                out[n_out - 1] == END_TOKEN);
    check_stream(t);
    rewind_run(t, 1);
    assert_true(had_ended || lsv_chain_finish(t->chain) == LSV_FINISH_NONE);
    rewind_run(t, n_out - 1);
}

static void disturb(run *t, const lsv_token *ahead, size_t n_ahead) {
    switch (rng_below(&t->r, 8)) {
    case 0:
        t->chain = carried_over(t->chain, rng_chance(&t->r, 0.5));
        break;
    case 1:
        verify_some(t, ahead, n_ahead < 2 ? n_ahead : 2);
        break;
    case 2:
        assert_ok(lsv_chain_accept(t->chain, rng_chance(&t->r, 0.2) ? END_TOKEN
                                                                    : rng_below(&t->r, END_TOKEN)));
        check_stream(t);
        rewind_run(t, 1);
        break;
    case 3:
        assert_ok(lsv_chain_accept(t->chain, CONTROL_TOKEN));
        break;
    case 4:
        check_mask(t);
        break;
    default:
        check_stream(t);
    }
}

/* Bit i of `cuts` says that a token ends after byte i. Returns 0 if a piece is too long. */
static size_t cut_text(const lsv_chain *chain, const char *text, unsigned cuts, lsv_token *tokens) {
    size_t n = 0;
    for (size_t start = 0, end = 1; text[start]; end++) {
        if (text[end] && !(cuts >> (end - 1) & 1))
            continue;
        if (end - start > LONGEST_PIECE)
            return 0;
        char piece[LONGEST_PIECE + 1] = {0};
        tokens[n++] = token_of(chain, memcpy(piece, text + start, end - start));
        start = end;
    }
    return n;
}

static void every_cut_of_a_text_agrees_with_a_plain_search(void **state) {
    (void)state;
    enum {
        LENGTH = 8
    };
    run t = {.r = {1}, .chain = chain_of_letters()};
    const int rounds = test_rounds(60);
    for (int round = 0; round < rounds; round++) {
        random_strings(&t.r, &t.stops, 2);
        random_strings(&t.r, &t.phrases, 1 + round % 3);
        assert_ok(lsv_chain_begin_stages(t.chain));
        assert_ok(lsv_chain_add_stop_strings(t.chain, t.stops.list, N_STRINGS));
        assert_ok(lsv_chain_add_banned_strings(t.chain, t.phrases.list, N_STRINGS, false));
        assert_ok(lsv_chain_add_greedy(t.chain));
        assert_ok(lsv_chain_commit_stages(t.chain));
        char text[LENGTH + 1];
        random_text(&t.r, text, LENGTH);
        for (unsigned cuts = 0; cuts < 1U << (LENGTH - 1); cuts++) {
            lsv_token tokens[LENGTH];
            const size_t n = cut_text(t.chain, text, cuts, tokens);
            assert_ok(lsv_chain_reset(t.chain));
            t.n_taken = 0;
            for (size_t i = 0; i < n; i++) {
                disturb(&t, tokens + i, n - i);
                assert_ok(lsv_chain_accept(t.chain, tokens[i]));
            }
            check_stream(&t);
        }
    }
    assert_true(t.n_stopped > 20 * rounds && t.n_masked > 100 * rounds);
    free_with_vocab(t.chain);
}

/* ---- Backtracking ---- */

static const float *row_at(int round, size_t position, float row[N_VOCAB]) {
    rng r = {(uint64_t)round * MOST_TOKENS + position};
    for (int token = 0; token < N_VOCAB; token++)
        row[token] = (float)rng_normal(&r) + (token < N_LETTERS ? 3.0f : 0.0f);
    row[END_TOKEN] = -INFINITY;
    return row;
}

/* Of the phrases that the last token completes, the earliest token in which one starts. */
static size_t token_starting_phrase(const lsv_chain *chain, const strings *phrases,
                                    const lsv_token *tokens, size_t n) {
    char text[MOST_BYTES];
    char spare[MOST_BYTES];
    const size_t length = text_of(chain, tokens, n, text);
    size_t first = n;
    for (size_t end = 1; end <= length; end++) {
        const char *phrase = ending_at(phrases, text, end, true);
        while (phrase && text_of(chain, tokens, first, spare) > end - strlen(phrase))
            first--;
    }
    return first;
}

/* Greedy decoding as docs/text.md words it, with no chain. Returns how many times it went back. */
static int decode_plainly(const lsv_chain *chain, const strings *phrases, int round,
                          lsv_token *tokens, size_t wanted) {
    static bool is_banned[MOST_TOKENS][N_VOCAB];
    memset(is_banned, 0, sizeof is_banned);
    int n_backtracks = 0;
    for (size_t n = 0, n_final = 0; n < wanted;) {
        float row[N_VOCAB];
        row_at(round, n, row);
        lsv_token best = END_TOKEN;
        for (lsv_token token = 0; token < N_VOCAB; token++) {
            tokens[n] = token;
            if (row[token] > row[best] && !is_banned[n][token] &&
                token_starting_phrase(chain, phrases, tokens, n + 1) >= n_final)
                best = token;
        }
        tokens[n++] = best;
        const size_t start = token_starting_phrase(chain, phrases, tokens, n);
        if (start < n) {
            is_banned[start][tokens[start]] = true;
            memset(is_banned[start + 1], 0, (MOST_TOKENS - start - 1) * sizeof *is_banned);
            n = start;
            n_backtracks++;
            continue;
        }
        char text[MOST_BYTES];
        char spare[MOST_BYTES];
        const size_t from = text_of(chain, tokens, n_final, spare);
        const size_t open =
            first_beginning(phrases, text, from, text_of(chain, tokens, n, text), true);
        while (n_final < n && text_of(chain, tokens, n_final + 1, spare) <= open)
            n_final++;
    }
    return n_backtracks;
}

/* Returns the history's length. */
static size_t decode_some(run *t, int round, const lsv_token *expected, size_t n, size_t wanted) {
    static float rows[3][N_VOCAB];
    const size_t n_draft = (size_t)rng_below(&t->r, wanted - n < 3 ? (int32_t)(wanted - n) : 3);
    for (size_t i = 0; i <= n_draft; i++)
        row_at(round, n + i, rows[i]);
    lsv_token out[3];
    size_t n_out = 0, n_back = 0;
    if (rng_chance(&t->r, 0.2)) { /* a guess that is taken back leaves no trace */
        assert_ok(lsv_chain_accept(t->chain, rng_below(&t->r, N_VOCAB)));
        assert_ok(lsv_chain_rewind(t->chain, 1));
    }
    assert_ok(lsv_chain_verify(t->chain, &rows[0][0], N_VOCAB, expected + n, n_draft, out, &n_out));
    if (rng_chance(&t->r, 0.2))
        t->chain = carried_over(t->chain, rng_chance(&t->r, 0.5));
    assert_ok(lsv_chain_backtrack(t->chain, &n_back));
    return n + n_out - n_back;
}

static void backtracking_agrees_with_a_plain_search_and_retracts_no_text(void **state) {
    (void)state;
    enum {
        WANTED = 24
    };
    run t = {.r = {2}, .chain = chain_of_letters()};
    const int rounds = test_rounds(200);
    int n_backtracks = 0;
    for (int round = 0; round < rounds; round++) {
        random_strings(&t.r, &t.phrases, 2);
        assert_ok(lsv_chain_begin_stages(t.chain));
        assert_ok(lsv_chain_add_banned_strings(t.chain, t.phrases.list, N_STRINGS, true));
        assert_ok(lsv_chain_add_greedy(t.chain));
        assert_ok(lsv_chain_commit_stages(t.chain));
        assert_ok(lsv_chain_reset(t.chain));
        lsv_token expected[MOST_TOKENS];
        n_backtracks += decode_plainly(t.chain, &t.phrases, round, expected, WANTED);

        char sent[3 * MOST_BYTES];
        size_t n_sent = 0;
        for (size_t n = 0; n < WANTED;) {
            n = decode_some(&t, round, expected, n, WANTED);
            if (n == WANTED)
                assert_ok(lsv_chain_end_output(t.chain));
            n_sent +=
                (size_t)snprintf(sent + n_sent, sizeof sent - n_sent, "%s", take_all(t.chain));
        }
        assert_memory_equal(lsv_chain_history(t.chain, NULL, NULL), expected,
                            WANTED * sizeof *expected);
        char text[MOST_BYTES];
        char whole[3 * MOST_BYTES];
        replace_malformed(text, text_of(t.chain, expected, WANTED, text), whole);
        assert_string_equal(sent, whole);
    }
    assert_true(n_backtracks > 2 * rounds);
    free_with_vocab(t.chain);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_of_a_text_agrees_with_a_plain_search),
        cmocka_unit_test(backtracking_agrees_with_a_plain_search_and_retracts_no_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
