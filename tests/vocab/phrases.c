/* The phrase matcher, and the tokens that complete a phrase, against plain searches. */
#include "support/support.h"

#include "base/memory.h"
#include "vocab/completions.h"

enum {
    N_PIECES = 300,
    MOST_PHRASES = 60,
    LONGEST = 12
};

typedef struct sample {
    char bytes[N_PIECES + MOST_PHRASES][LONGEST];
    lsv_text pieces[N_PIECES];
    lsv_text phrases[MOST_PHRASES];
    size_t n_phrases;
    bool ignores_case;
} sample;

/* With few letters, long texts still meet. */
static lsv_text random_text(rng *r, char *bytes, int shortest, int n_letters) {
    static const char letters[] = "aAb\0@`\xe1";
    const size_t length = (size_t)rng_between(r, shortest, rng_chance(r, 0.5) ? 4 : LONGEST);
    for (size_t i = 0; i < length; i++)
        bytes[i] = letters[rng_below(r, n_letters)];
    return (lsv_text){bytes, length};
}

static bool starts_with(lsv_text text, lsv_text start, bool ignores_case) {
    for (size_t i = 0; i < start.length; i++)
        if (i == text.length ||
            (ignores_case ? lsv_lower_ascii(text.bytes[i]) != lsv_lower_ascii(start.bytes[i])
                          : text.bytes[i] != start.bytes[i]))
            return false;
    return true;
}

/* The longest phrase that ends at `end`, and the first of equals. */
static uint32_t ending_at(const sample *s, lsv_text text, size_t end) {
    uint32_t best = LSV_NO_PHRASE;
    for (uint32_t i = 0; i < s->n_phrases; i++) {
        const lsv_text phrase = s->phrases[i];
        if (phrase.length <= end &&
            (best == LSV_NO_PHRASE || phrase.length > s->phrases[best].length) &&
            starts_with(lsv_text_after(text, end - phrase.length), phrase, s->ignores_case))
            best = i;
    }
    return best;
}

static void check_holders(const sample *s, const lsv_pieces *pieces, const lsv_phrases *phrases,
                          const lsv_allocator *allocator) {
    lsv_token_list holders;
    assert_true(lsv_tokens_holding_phrases(pieces, phrases, allocator, &holders));
    size_t n_found = 0;
    for (lsv_token token = 0; token < N_PIECES; token++) {
        bool holds = false;
        uint32_t state = 0;
        for (size_t end = 1; end <= s->pieces[token].length; end++) {
            state = lsv_phrases_next(phrases, state, s->pieces[token].bytes[end - 1]);
            assert_int_equal(phrases->states[state].match, ending_at(s, s->pieces[token], end));
            holds |= phrases->states[state].match != LSV_NO_PHRASE;
        }
        assert_int_equal(holds, n_found < holders.count && holders.tokens[n_found] == token);
        n_found += holds;
    }
    assert_int_equal(n_found, holders.count);
    lsv_release(allocator, holders.tokens);
}

static void check_range(const sample *s, const lsv_pieces *pieces, lsv_text start) {
    const lsv_piece_range range = lsv_pieces_starting_with(pieces, start);
    for (int32_t rank = 0; rank < N_PIECES; rank++)
        assert_int_equal(rank >= range.low && rank < range.high,
                         starts_with(s->pieces[pieces->caseless[rank]], start, true));
}

static void matches_holders_and_ranges_are_those_of_a_plain_search(void **state) {
    (void)state;
    lsv_allocator heap;
    assert_ok(lsv_allocator_adopt(NULL, &heap));
    rng r = {1};
    for (int round = 0; round < test_rounds(60); round++) {
        static sample s;
        const int n_letters = 2 + round % 6;
        const char *texts[N_PIECES];
        size_t lengths[N_PIECES];
        for (int i = 0; i < N_PIECES; i++) {
            s.pieces[i] = random_text(&r, s.bytes[i], 0, n_letters);
            texts[i] = s.pieces[i].bytes;
            lengths[i] = s.pieces[i].length;
        }
        s.n_phrases = (size_t)rng_between(&r, 1, round % 2 ? 2 : MOST_PHRASES);
        s.ignores_case = rng_chance(&r, 0.5);
        for (size_t i = 0; i < s.n_phrases; i++)
            s.phrases[i] = random_text(&r, s.bytes[N_PIECES + i], round % 5 ? 4 : 1, n_letters);

        lsv_vocab *vocab = NULL;
        assert_ok(lsv_vocab_new(texts, lengths, N_PIECES, &vocab));
        lsv_phrases *built = lsv_phrases_new(s.phrases, s.n_phrases, s.ignores_case, &heap);
        lsv_phrases *phrases = lsv_phrases_clone(built, &heap);
        assert_true(lsv_phrases_equal(built, phrases));
        lsv_release(&heap, built);
        check_holders(&s, lsv_vocab_pieces(vocab), phrases, &heap);
        for (size_t i = 0; i < s.n_phrases; i++)
            check_range(&s, lsv_vocab_pieces(vocab), s.phrases[i]);
        lsv_release(&heap, phrases);
        lsv_vocab_free(vocab);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_holders_and_ranges_are_those_of_a_plain_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
