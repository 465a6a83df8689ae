/* Whether a grammar's source names a text. It has compiled, so nothing here reports a fault. */
#include "grammar/matcher.h"

#include "grammar/parser/program.h"

#include <string.h>

enum {
    BREAK = 256, /* anything that parts two literals */
    END
};

/* Reads the source as the bytes of its literals, with a BREAK for all else. */
typedef struct speller {
    const lsv_grammar *grammar;
    size_t at;
    bool in_literal;
    uint32_t code; /* an escaped character, of which `n_left` bytes are still to come */
    size_t n_left;

    const char *text; /* what is sought */
    size_t length;
    bool saw_token; /* a token terminal has named it */
} speller;

static int peek(const speller *s) {
    return s->at < s->grammar->source_length ? (unsigned char)s->grammar->source[s->at] : END;
}

static bool take(speller *s, int c) {
    const bool is_next = peek(s) == c;
    s->at += is_next;
    return is_next;
}

static int next_of_code(speller *s) {
    return (int)lsv_byte_of_character(s->code, --s->n_left);
}

static int next_in_literal(speller *s) {
    const int c = peek(s);
    s->at++;
    if (c == '\r' && take(s, '\n'))
        return '\n';
    if (c != '\\')
        return c;
    const int letter = peek(s);
    s->at++;
    const int n_digits = letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    if (n_digits == 0)
        return letter == 'n' ? '\n' : letter == 'r' ? '\r' : letter == 't' ? '\t' : letter;
    s->code = 0;
    for (int i = 0; i < n_digits; i++, s->at++)
        s->code = s->code << 4 | (uint32_t)((peek(s) & 15) + (peek(s) > '9' ? 9 : 0));
    s->n_left = lsv_utf8_length(s->code);
    return next_of_code(s);
}

static bool is_sought(const speller *s, const char *text, size_t length) {
    return length == s->length && memcmp(text, s->text, length) == 0;
}

static void read_quoted_token(speller *s) {
    size_t n = 0;
    bool is_same = true;
    for (; s->n_left > 0 || (peek(s) != END && !take(s, '"')); n++) {
        const int byte = s->n_left > 0 ? next_of_code(s) : next_in_literal(s);
        is_same = is_same && n < s->length && byte == (unsigned char)s->text[n];
    }
    s->saw_token = s->saw_token || (is_same && n == s->length);
}

/* A range names only its ends: what lies between is like the inside of a class. */
static void read_token_ids(speller *s) {
    const lsv_vocab *vocab = s->grammar->vocab;
    while (peek(s) != END && !take(s, '>')) {
        const size_t first = s->at;
        uint32_t id = 0;
        for (; peek(s) >= '0' && peek(s) <= '9'; s->at++)
            id = id * 10 + (uint32_t)(peek(s) - '0');
        if (s->at == first && take(s, '"')) {
            read_quoted_token(s);
        } else if (s->at == first) {
            s->at++;
        } else if (id < (uint32_t)lsv_vocab_size(vocab)) {
            size_t length = 0;
            const char *piece = lsv_vocab_piece(vocab, (lsv_token)id, &length);
            s->saw_token = s->saw_token || is_sought(s, piece, length);
        }
    }
}

static void read_token(speller *s) {
    const size_t first = s->at++;
    if (take(s, '[')) {
        read_token_ids(s);
        return;
    }
    while (peek(s) != END && !take(s, '>'))
        s->at++;
    s->saw_token = s->saw_token || is_sought(s, s->grammar->source + first, s->at - first);
}

/* Steps over something that is not a literal, and says whether it parts two of them. */
static bool skip_other(speller *s) {
    const int c = peek(s);
    if (c == '<') {
        read_token(s);
        return true;
    }
    s->at++;
    while (c == '#' && peek(s) != END && peek(s) != '\n' && peek(s) != '\r')
        s->at++;
    while (c == '[' && peek(s) != END && !take(s, ']'))
        s->at += peek(s) == '\\' ? 2 : 1;
    return c != '#' && c != ' ' && c != '\t' && c != '\n' && c != '\r';
}

static int next_symbol(speller *s) {
    if (s->n_left > 0)
        return next_of_code(s);
    while (peek(s) != END) {
        if (take(s, '"'))
            s->in_literal = !s->in_literal;
        else if (s->in_literal)
            return next_in_literal(s);
        else if (skip_other(s))
            return BREAK;
    }
    return END;
}

static bool spells_next(speller s) {
    for (size_t i = 0; i < s.length; i++)
        if (next_symbol(&s) != (unsigned char)s.text[i])
            return false;
    return true;
}

/* A hash rolls over the symbols (Rabin and Karp), so that a long text costs no more to seek. */
bool lsv_grammar_names_text(const lsv_grammar *grammar, const char *text, size_t length) {
    const uint64_t base = UINT64_C(0x9E3779B97F4A7C15);
    uint64_t sought = 0;
    uint64_t oldest_weight = 1;
    for (size_t i = 0; i < length; i++) {
        sought = sought * base + (unsigned char)text[i];
        oldest_weight *= base;
    }
    speller front = {.grammar = grammar, .text = text, .length = length};
    speller back = front;
    uint64_t hash = 0;
    size_t n_read = 0;
    for (int symbol; length > 0 && (symbol = next_symbol(&front)) != END;) {
        hash = hash * base + (uint64_t)symbol;
        if (++n_read > length)
            hash -= oldest_weight * (uint64_t)next_symbol(&back);
        if (front.saw_token || (hash == sought && spells_next(back)))
            return true;
    }
    return false;
}
