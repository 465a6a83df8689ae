/* For each node and each start, the set of places where a match can end. */
#include "model.h"

/* NOLINTBEGIN(misc-no-recursion): the trees are shallow and the texts short */

/* ---- Left recursion ---- */

typedef struct beginnings {
    bool can_be_empty;
    unsigned rules; /* those that it can begin with, one bit each */
} beginnings;

static beginnings beginnings_of(const node *n, const beginnings *by_rule) {
    if (n->kind == RULE)
        return (beginnings){by_rule[n->low].can_be_empty, by_rule[n->low].rules | 1U << n->low};
    if (!n->first || (n->kind == REPEAT && n->high == 0))
        return (beginnings){n->kind != CLASS && n->kind != TOKEN_RANGE, 0};
    const beginnings first = beginnings_of(n->first, by_rule);
    if (n->kind == REPEAT)
        return (beginnings){first.can_be_empty || n->low == 0, first.rules};
    if (n->kind == SEQUENCE && !first.can_be_empty)
        return first;
    const beginnings second = beginnings_of(n->second, by_rule);
    return (beginnings){second.can_be_empty || (n->kind == CHOICE && first.can_be_empty),
                        first.rules | second.rules};
}

bool model_is_left_recursive(const model *grammar) {
    beginnings by_rule[N_RULES] = {{0}};
    for (int i = 0; i < 2 * N_RULES * N_RULES; i++) {
        const int rule = i % N_RULES;
        by_rule[rule] = beginnings_of(grammar->rules[rule], by_rule);
        if (by_rule[rule].rules >> rule & 1)
            return true;
    }
    return false;
}

/* ---- Matching ---- */

/* Bit i means that a match ends after i bytes. This one means that the text ran out first. */
typedef uint64_t places;
#define WANTS_MORE (UINT64_C(1) << 63)

typedef struct text {
    const model *grammar;
    unsigned char bytes[LONGEST_TEXT];
    int length;
    lsv_token token_at[LONGEST_TEXT];
    int token_end[LONGEST_TEXT]; /* 0 where no token of whole characters starts */
    places known[MOST_NODES];    /* the starts that `ends` has */
    places (*ends)[LONGEST_TEXT + 1];
} text;

/* The characters whose encoding starts with the bytes from `at`, and its length. */
typedef struct span {
    int low;
    int high;
    int length;
} span;

static span read_character(const unsigned char *bytes, int at, int end) {
    static const span by_length[] = {
        {0, 0x7F, 1}, {0x80, 0x7FF, 2}, {0x800, 0xFFFF, 3}, {0x10000, 0x10FFFF, 4}};
    static const span none = {1, 0, 1};
    const int lead = bytes[at];
    if (lead >= 0x80 && lead < 0xC0)
        return none;
    const span all = by_length[(lead >= 0xC0) + (lead >= 0xE0) + (lead >= 0xF0)];
    int low = all.length == 1 ? lead : lead & 0xFF >> all.length;
    int high = low;
    for (int i = at + 1; i < at + all.length; i++) {
        if (i < end && bytes[i] >> 6 != 2)
            return none;
        low = low * 64 + (i < end ? bytes[i] % 64 : 0);
        high = high * 64 + (i < end ? bytes[i] % 64 : 63);
    }
    if (high >= 0xD800 && high <= 0xDFFF)
        high = 0xD7FF;
    return (span){low > all.low ? low : all.low, high < all.high ? high : all.high, all.length};
}

static places match_class(const text *t, const node *n, int start) {
    const span read = read_character(t->bytes, start, t->length);
    const bool fits = n->negated ? read.low < n->low || read.high > n->high
                                 : read.low <= n->high && read.high >= n->low;
    if (read.low > read.high || !fits)
        return 0;
    return start + read.length > t->length ? WANTS_MORE : UINT64_C(1) << (start + read.length);
}

static places match(text *t, const node *n, int start);

static places match_after(text *t, const node *n, places starts) {
    places ends = starts & WANTS_MORE;
    for (int start = 0; start <= t->length; start++)
        if (starts >> start & 1)
            ends |= match(t, n, start);
    return ends;
}

static places match_repeat(text *t, const node *n, int start) {
    places reached = UINT64_C(1) << start;
    for (int count = 0; count < n->low; count++)
        reached = match_after(t, n->first, reached);
    for (int count = n->low; count != n->high; count++) {
        const places more = reached | match_after(t, n->first, reached);
        if (more == reached)
            break;
        reached = more;
    }
    return reached;
}

static places match_anew(text *t, const node *n, int start) {
    if ((n->kind == CLASS || n->kind == TOKEN_RANGE) && start == t->length)
        return WANTS_MORE;
    switch (n->kind) {
    case CLASS:
        return match_class(t, n, start);
    case TOKEN_RANGE:
        if (!t->token_end[start] ||
            (t->token_at[start] >= n->low && t->token_at[start] <= n->high) == n->negated)
            return 0;
        return UINT64_C(1) << t->token_end[start];
    case RULE:
        return match(t, t->grammar->rules[n->low], start);
    case SEQUENCE:
        return match_after(t, n->second, match(t, n->first, start));
    case CHOICE:
        return match(t, n->first, start) | match(t, n->second, start);
    case REPEAT:
        return match_repeat(t, n, start);
    default:
        return UINT64_C(1) << start;
    }
}

static places match(text *t, const node *n, int start) {
    const ptrdiff_t index = n - t->grammar->nodes;
    if (!(t->known[index] >> start & 1)) {
        t->ends[index][start] = match_anew(t, n, start);
        t->known[index] |= UINT64_C(1) << start;
    }
    return t->ends[index][start];
}

/* NOLINTEND(misc-no-recursion) */

static bool is_whole(const unsigned char *bytes, int at, int end) {
    while (at < end) {
        const span read = read_character(bytes, at, end);
        if (read.low != read.high)
            return false;
        at += read.length;
    }
    return at == end;
}

verdict model_judge(const model *grammar, const lsv_vocab *vocab, const lsv_token *tokens,
                    size_t n) {
    static places ends[MOST_NODES][LONGEST_TEXT + 1];
    text t = {.grammar = grammar, .ends = ends};
    for (size_t i = 0; i < n; i++) {
        const int start = t.length;
        for (const char *c = lsv_vocab_piece(vocab, tokens[i], NULL); *c; c++)
            t.bytes[t.length++] = (unsigned char)*c;
        t.token_at[start] = tokens[i];
        t.token_end[start] = is_whole(t.bytes, start, t.length) ? t.length : 0;
    }
    const places found = match(&t, grammar->rules[0], 0);
    const bool is_sentence = found >> t.length & 1;
    return (verdict){is_sentence, is_sentence || (found & WANTS_MORE)};
}
