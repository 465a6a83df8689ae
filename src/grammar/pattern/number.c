/* JSON's numbers, tested digit by digit against a decimal value. Nothing is rounded.
 *
 * No automaton can weigh any exponent against any count of digits. So an exponent may follow only
 * one digit from 1 to 9 and its fraction, which for a test of multiples must be zero. That is how
 * programs write numbers. The test is then a bound on the exponent. */
#include "grammar/pattern/dfa.h"
#include "grammar/pattern/numeral.h"

#include <string.h>

enum {
    LEAST_EXPONENT = -323, /* beyond these, a reader with doubles would get 0 or infinity */
    MOST_EXPONENT = 308,
    MOST_PLACES = 4096,        /* of a value, on either side of the point */
    MOST_REMAINDERS = 1 << 15, /* a divisor's digits, as a number, times its places */
    MOST_FACTORS = 16,         /* of 2 or 5 in those digits, so more zeros than this never help */
    EXPONENT_DIGITS = 3
};

typedef struct tester {
    lsv_number_test test;
    bool failing;
    lsv_numeral value;
    uint32_t divisor; /* for multiples: the value is this times ten to the `shift` */
    int32_t shift;
} tester;

typedef enum number_part {
    REFUSED,
    START,
    MINUS,
    ZERO,
    INTEGER,
    DOT,
    FRACTION,
    EXPONENT,
    EXPONENT_SIGN,
    EXPONENT_VALUE
} number_part;

/* Fields that no longer matter are zero, so that equal states have equal bytes. */
typedef union number_state {
    struct {
        uint8_t part;
        bool negative;
        bool scientific;    /* an exponent may follow */
        int8_t verdict;     /* without one, it is surely smaller or greater, or is no multiple */
        int16_t order;      /* against the bound's digits; for multiples, the first digit */
        int16_t position;   /* in the bound's digits; for multiples, zeros or places so far */
        uint32_t remainder; /* for multiples, of the digits before those zeros */
        /* What n more digits of the exponent may come to: from lows[n] up to ends[n]. */
        int16_t lows[EXPONENT_DIGITS + 1];
        int16_t ends[EXPONENT_DIGITS + 1];
    };
    uint32_t words[7];
} number_state;

static int32_t clamp(int32_t value, int32_t low, int32_t high) {
    return value < low ? low : value > high ? high : value;
}

/* ---- The value ---- */

static lsv_status prepare(tester *t, lsv_span text, lsv_error *error) {
    lsv_numeral *value = &t->value;
    if (text.length > (size_t)4 * MOST_PLACES || !lsv_numeral_read(text, value))
        return LSV_FAIL(error, LSV_ERROR_SYNTAX, "%s is not a number",
                        lsv_show_text(text.bytes, text.length).text);
    t->shift = value->point - value->n_digits;
    if (value->point > MOST_PLACES || t->shift < -MOST_PLACES)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "%s has more than %d places, written out",
                        lsv_show_text(text.bytes, text.length).text, MOST_PLACES);
    if (t->test != LSV_NUMBER_MULTIPLE_OF)
        return LSV_OK;
    if (value->negative || value->n_digits == 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "a divisor must be above 0");
    for (int32_t i = 0; i < value->n_digits && t->divisor <= MOST_REMAINDERS; i++)
        t->divisor = t->divisor * 10 + (uint32_t)lsv_numeral_digit(value, i);
    if (t->divisor * (uint32_t)(1 + (t->shift < 0 ? -t->shift : t->shift)) > MOST_REMAINDERS)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the divisor %s leaves more than %d remainders",
                        lsv_show_text(text.bytes, text.length).text, MOST_REMAINDERS);
    return LSV_OK;
}

lsv_status lsv_check_number_test(lsv_number_test test, lsv_span value, lsv_error *error) {
    tester t = {.test = test};
    return prepare(&t, value, error);
}

/* ---- Bounds ---- */

static bool is_opposite(const tester *t, const number_state *s) {
    return t->value.n_digits > 0 && s->negative != t->value.negative;
}

/* `order` compares the number's size with the bound's. One of the other sign counts as greater. */
static bool passes(const tester *t, const number_state *s, int order) {
    const bool is_upper = t->test == LSV_NUMBER_AT_MOST || t->test == LSV_NUMBER_BELOW;
    if (order == 0)
        return (t->test == LSV_NUMBER_AT_LEAST || t->test == LSV_NUMBER_AT_MOST) != t->failing;
    return (((order < 0) != s->negative) == is_upper) != t->failing;
}

static int order_of_digits(const tester *t, const number_state *s) {
    return s->order ? s->order : -(s->position < t->value.n_digits);
}

/* `s` has its new part already. */
static void compare_digit(const tester *t, number_state *s, int digit) {
    const lsv_numeral *bound = &t->value;
    if (is_opposite(t, s)) {
        s->verdict = 1;
    } else if (s->part == ZERO) {
        s->verdict = (int8_t)(bound->point > 0 ? -1 : 0);
        s->position = (int16_t)bound->point;
    } else {
        const int other = lsv_numeral_digit(bound, s->position++);
        s->order = (int16_t)(s->order ? s->order : (digit > other) - (digit < other));
        if (s->part == INTEGER && s->position > bound->point)
            s->verdict = 1;
        if (s->part == FRACTION && (s->order || s->position > bound->n_digits))
            s->position = (int16_t)bound->n_digits;
    }
}

static void end_compared_integer(const tester *t, number_state *s) {
    if (s->part == INTEGER && s->verdict == 0 && s->position < t->value.point)
        s->verdict = -1;
}

static void bound_exponent(const tester *t, const number_state *s, int32_t *low, int32_t *high) {
    const bool is_greater = t->value.n_digits == 0 || is_opposite(t, s);
    const int32_t own = is_greater ? LEAST_EXPONENT - 1 : t->value.point - 1;
    const int32_t gap = !passes(t, s, order_of_digits(t, s));
    *low = passes(t, s, 1) ? own + gap : LEAST_EXPONENT;
    *high = passes(t, s, 1) ? MOST_EXPONENT : own - gap;
}

/* ---- Multiples ---- */

static uint32_t shifted(const tester *t, uint32_t remainder, int32_t places) {
    for (; places > 0 && remainder > 0; places--)
        remainder = remainder * 10 % t->divisor;
    return remainder;
}

/* A multiple ends in `shift` zeros, and the divisor divides what comes before them. */
static void divide_digit(const tester *t, number_state *s, int digit) {
    const int32_t n_zeros = t->shift > 0 ? t->shift : 0;
    s->negative = false;
    s->scientific = s->scientific && (s->part == INTEGER || digit == 0);
    /* If the divisor is 1, the first digit matters only for the greatest exponent. */
    const int first = t->divisor == 1 && digit > 2 ? 2 : digit;
    s->order = (int16_t)(!s->scientific ? 0 : s->part == INTEGER ? first : s->order);
    if (s->part == ZERO) {
        s->position = (int16_t)n_zeros;
    } else if (s->part == FRACTION && s->position >= -t->shift) {
        s->verdict = (int8_t)(s->verdict || digit > 0);
    } else if (s->part == FRACTION) {
        s->remainder = (s->remainder * 10 + (uint32_t)digit) % t->divisor;
        s->position++;
    } else if (digit == 0 && s->position < n_zeros) {
        s->position++;
    } else if (digit == 0) {
        s->remainder = shifted(t, s->remainder, 1);
    } else {
        s->remainder = (shifted(t, s->remainder, s->position + 1) + (uint32_t)digit) % t->divisor;
        s->position = 0;
    }
}

static void end_divided_integer(const tester *t, number_state *s) {
    s->verdict = (int8_t)(t->shift >= 0 && (s->position < t->shift || s->remainder > 0));
    s->position = 0;
}

static void divide_exponent(const tester *t, const number_state *s, int32_t *low, int32_t *high) {
    int32_t n_zeros = 0;
    while (n_zeros < MOST_FACTORS && shifted(t, (uint32_t)s->order % t->divisor, n_zeros) > 0)
        n_zeros++;
    const int32_t least = n_zeros < MOST_FACTORS ? t->shift + n_zeros : MOST_EXPONENT + 1;
    *low = t->failing ? LEAST_EXPONENT : least;
    *high = t->failing ? least - 1 : MOST_EXPONENT - (s->order > 1);
}

/* ---- The syntax ---- */

static bool divides(const tester *t) {
    return t->test == LSV_NUMBER_MULTIPLE_OF;
}

static void end_integer(const tester *t, number_state *s) {
    if (s->part == ZERO || s->part == INTEGER)
        (divides(t) ? end_divided_integer : end_compared_integer)(t, s);
}

/* The exponent's digits must come to a value from `low` to `high`. */
static number_state exponent_within(int32_t low, int32_t high) {
    number_state s = {.words = {0}};
    s.part = EXPONENT_SIGN;
    for (int32_t n = 1, limit = 10; n <= EXPONENT_DIGITS; n++, limit *= 10) {
        s.lows[n] = (int16_t)clamp(low, 0, limit);
        s.ends[n] = (int16_t)clamp(high + 1, 0, limit);
    }
    return s;
}

static number_state after_exponent_digit(const number_state *from, int digit) {
    number_state s = {.words = {0}};
    for (int32_t n = 0, limit = 1; n < EXPONENT_DIGITS; n++, limit *= 10) {
        const int32_t low = clamp(from->lows[n + 1] - digit * limit, 0, limit);
        const int32_t end = clamp(from->ends[n + 1] - digit * limit, 0, limit);
        if (low < end) {
            s.part = EXPONENT_VALUE;
            s.lows[n] = (int16_t)low;
            s.ends[n] = (int16_t)end;
        }
    }
    return s;
}

static number_state after_digit(const tester *t, number_state s, int digit) {
    if (s.part == EXPONENT)
        s = exponent_within(s.lows[0], s.ends[0]);
    if (s.part >= EXPONENT || s.part == ZERO || s.part == REFUSED)
        return after_exponent_digit(&s, digit);
    if (s.part <= INTEGER)
        s.scientific = s.part < ZERO && digit > 0;
    s.part = s.part > INTEGER ? FRACTION : s.part < ZERO && digit == 0 ? ZERO : INTEGER;
    (divides(t) ? divide_digit : compare_digit)(t, &s, digit);
    if (s.verdict && !s.scientific) {
        s.order = s.position = 0;
        s.remainder = 0;
    }
    return s;
}

/* Just after the e, lows[0] and ends[0] hold the least and the greatest exponent. */
static number_state after_symbol(const tester *t, number_state s, char symbol) {
    number_state next = {.words = {0}};
    int32_t low;
    int32_t high;
    if (s.part == START && symbol == '-') {
        next.part = MINUS;
        next.negative = true;
    } else if ((s.part == ZERO || s.part == INTEGER) && symbol == '.') {
        end_integer(t, &s);
        next = s;
        next.part = DOT;
    } else if (s.scientific && s.part != DOT && (symbol | 0x20) == 'e') {
        (divides(t) ? divide_exponent : bound_exponent)(t, &s, &low, &high);
        next.part = EXPONENT;
        next.lows[0] = (int16_t)clamp(low, LEAST_EXPONENT, MOST_EXPONENT + 1);
        next.ends[0] = (int16_t)clamp(high, LEAST_EXPONENT - 1, MOST_EXPONENT);
    } else if (s.part == EXPONENT && (symbol == '+' || symbol == '-')) {
        next = symbol == '+' ? exponent_within(s.lows[0], s.ends[0])
                             : exponent_within(-s.ends[0], -s.lows[0]);
    }
    return next;
}

static bool accepts(const tester *t, number_state s) {
    if (s.part != ZERO && s.part != INTEGER && s.part != FRACTION)
        return s.part == EXPONENT_VALUE && s.ends[0] > 0;
    end_integer(t, &s);
    if (divides(t))
        return (s.verdict ||
                shifted(t, s.remainder, clamp(-t->shift - s.position, 0, MOST_FACTORS)) > 0) ==
               t->failing;
    return passes(t, &s, s.verdict ? s.verdict : order_of_digits(t, &s));
}

static lsv_status add_state(lsv_arena *arena, const tester *t, lsv_interner *states,
                            lsv_dfa *draft) {
    static const char symbols[] = "+-.0123456789Ee";
    number_state from;
    number_state last = {.words = {0}};
    memcpy(from.words, lsv_interned(states, draft->n_states), sizeof from.words);
    LSV_TRY(lsv_dfa_add_state(arena, draft, accepts(t, from), 2 * sizeof symbols));
    LSV_TRY(lsv_arena_spend(arena,
                            64 + (divides(t) && t->shift > 0 ? 16 * (uint64_t)from.position : 0)));
    lsv_dfa_add_edge(draft, 0, REFUSED);
    uint32_t id = REFUSED;
    for (const char *symbol = symbols; *symbol; symbol++) {
        const number_state to = *symbol >= '0' && *symbol <= '9'
                                    ? after_digit(t, from, *symbol - '0')
                                    : after_symbol(t, from, *symbol);
        if (to.part == REFUSED)
            continue;
        if (memcmp(to.words, last.words, sizeof to.words) != 0)
            LSV_TRY(lsv_intern(arena, states, to.words, sizeof to.words / sizeof *to.words, &id));
        last = to;
        lsv_dfa_add_edge(draft, (uint32_t)*symbol, id);
        lsv_dfa_add_edge(draft, (uint32_t)*symbol + 1, REFUSED);
    }
    return LSV_OK;
}

lsv_status lsv_dfa_of_numbers(lsv_arena *arena, lsv_number_test test, lsv_span value, bool failing,
                              lsv_dfa *draft) {
    tester t = {.test = test, .failing = failing};
    lsv_interner states = {0};
    number_state s = {.words = {0}};
    LSV_TRY(prepare(&t, value, arena->cost->error));
    for (; s.part <= START; s.part++)
        LSV_TRY(
            lsv_intern(arena, &states, s.words, sizeof s.words / sizeof *s.words, &draft->start));
    while (draft->n_states < states.n)
        LSV_TRY(add_state(arena, &t, &states, draft));
    return LSV_OK;
}
