/* Literals, character classes and token terminals. Characters become their UTF-8 bytes. */
#include "grammar/gbnf/builder.h"

#include "base/sort.h"
#include "base/utf8.h"
#include "vocab/vocab.h"

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* Puts the earlier bytes of `code` before an edge that reads the byte with `following` after it. */
static lsv_byte_edge prefix_edge(lsv_builder *builder, lsv_byte_edge edge, uint32_t code,
                                 size_t following) {
    while (++following < lsv_utf8_length(code)) {
        const uint32_t byte = lsv_byte_of_character(code, following);
        edge = (lsv_byte_edge){byte, byte, lsv_build_reader(builder, LSV_OP_BYTE, &edge, 1)};
    }
    return edge;
}

lsv_fragment lsv_build_character(lsv_builder *builder, uint32_t code) {
    const uint32_t exit = lsv_build_empty(builder).exit;
    const uint32_t last = lsv_byte_of_character(code, 0);
    const lsv_byte_edge lead = prefix_edge(builder, (lsv_byte_edge){last, last, exit}, code, 0);
    return (lsv_fragment){lsv_build_reader(builder, LSV_OP_BYTE, &lead, 1), exit};
}

/* The bytes from here to the end of the literal, or to a fault in it. */
static size_t bytes_left(lsv_source source, uint32_t opened_at) {
    size_t n = 0;
    uint32_t code;
    source.error = &(lsv_error){""};
    while (!lsv_source_take(&source, "\"") &&
           lsv_source_in_literal(&source, opened_at, &code) == LSV_OK)
        n += lsv_utf8_length(code);
    return n;
}

/* Each byte takes an operation and an edge, so a long literal is measured before it is built. */
lsv_status lsv_read_literal(lsv_builder *builder, lsv_fragment *out) {
    enum {
        LONG_LITERAL = 4096
    };
    lsv_source *source = &builder->source;
    const uint32_t opened_at = source->at++;
    *out = lsv_build_empty(builder);
    for (size_t n = 0; !lsv_source_take(source, "\""); n++) {
        if (n == LONG_LITERAL && !lsv_build_can_grow(builder, 2 * bytes_left(*source, opened_at)))
            break;
        uint32_t code;
        LSV_TRY(lsv_source_in_literal(source, opened_at, &code));
        const lsv_fragment character = lsv_build_character(builder, code);
        LSV_TRY(builder->status);
        /* Its entry is the newest operation, and takes the place of the jump to it. */
        lsv_program *program = builder->program;
        program->ops[out->exit] = program->ops[--program->n_ops];
        out->exit = character.exit;
    }
    return builder->status;
}

/* ---- Sets of ranges ---- */

/* A reversed range holds nothing. */
static void add_range(lsv_builder *builder, uint32_t low, uint32_t high) {
    if (low <= high)
        lsv_build_append(builder, &builder->ranges, (lsv_byte_edge){low, high, 0});
}

static bool starts_lower(const void *a, const void *b) {
    return ((const lsv_byte_edge *)a)->low < ((const lsv_byte_edge *)b)->low;
}

/* Replaces the ranges by what they leave of 0 to `last`, in order and apart. */
static void complement(lsv_builder *builder, uint32_t last) {
    lsv_edges *ranges = &builder->ranges;
    lsv_shell_sort(ranges->items, ranges->n, sizeof(lsv_byte_edge), starts_lower);
    const size_t n = ranges->n;
    uint32_t uncovered = 0;
    ranges->n = 0;
    for (size_t i = 0; i < n; i++) {
        const lsv_byte_edge range = ranges->items[i];
        if (range.low > uncovered)
            add_range(builder, uncovered, range.low - 1);
        if (range.high >= uncovered)
            uncovered = range.high + 1;
    }
    add_range(builder, uncovered, last);
}

/* Two complements leave the same set, in order and apart. */
static void settle_ranges(lsv_builder *builder, bool negated, uint32_t last) {
    complement(builder, last);
    if (!negated)
        complement(builder, last);
}

/* ---- Classes ---- */

/* tails[n] reads any n continuation bytes, and is 0 until something needs it. */
static uint32_t build_tail(lsv_builder *builder, uint32_t tails[4], size_t n) {
    for (size_t i = 1; i <= n; i++)
        if (tails[i] == 0)
            tails[i] = lsv_build_reader(builder, LSV_OP_BYTE,
                                        &(lsv_byte_edge){0x80, 0xBF, tails[i - 1]}, 1);
    return tails[n];
}

/* Covers characters of one length from `low` on, as far as one run can: fixed bytes, one range of
 * bytes, then any continuation bytes. Returns the first character that is left. */
static uint32_t build_run(lsv_builder *builder, uint32_t tails[4], uint32_t low, uint32_t high) {
    const size_t after_lead = lsv_utf8_length(low) - 1;
    size_t following = 0;
    uint32_t block = 1;
    for (; following < after_lead && low % (64 * block) == 0 && low + 64 * block - 1 <= high;
         following++)
        block *= 64;
    if (following < after_lead)
        high = smaller(high, low | (64 * block - 1));
    const uint32_t end = (high + 1) / block * block;
    const lsv_byte_edge run = {lsv_byte_of_character(low, following),
                               lsv_byte_of_character(end - 1, following),
                               build_tail(builder, tails, following)};
    lsv_build_append(builder, &builder->leads, prefix_edge(builder, run, low, following));
    return end;
}

static lsv_fragment build_class(lsv_builder *builder) {
    /* The characters of each length. Leaving out the rest is what keeps the text well formed. */
    static const uint32_t spans[][2] = {{0, 0x7F},
                                        {0x80, 0x7FF},
                                        {0x800, 0xD7FF},
                                        {0xE000, 0xFFFF},
                                        {0x10000, LSV_LAST_CODE_POINT}};
    uint32_t tails[4] = {lsv_build_empty(builder).exit};
    lsv_edges *leads = &builder->leads;
    leads->n = 0;
    for (size_t i = 0; i < builder->ranges.n; i++) {
        const lsv_byte_edge range = builder->ranges.items[i];
        for (size_t span = 0; span < sizeof spans / sizeof *spans; span++) {
            const uint32_t high = smaller(range.high, spans[span][1]);
            for (uint32_t low = range.low > spans[span][0] ? range.low : spans[span][0];
                 low <= high;)
                low = build_run(builder, tails, low, high);
        }
    }
    return (lsv_fragment){lsv_build_reader(builder, LSV_OP_BYTE, leads->items, leads->n), tails[0]};
}

static lsv_status read_class_ranges(lsv_builder *builder, uint32_t opened_at) {
    lsv_source *source = &builder->source;
    while (!lsv_source_take(source, "]")) {
        if (source->at == source->length)
            return LSV_FAIL_AT(source, opened_at, LSV_ERROR_SYNTAX, "this class has no closing ]");
        uint32_t low;
        LSV_TRY(lsv_source_character(source, &low));
        uint32_t high = low;
        const int after_hyphen = lsv_source_peek(source, 1);
        if (after_hyphen != ']' && after_hyphen != LSV_END_OF_SOURCE &&
            lsv_source_take(source, "-"))
            LSV_TRY(lsv_source_character(source, &high));
        add_range(builder, low, smaller(high, LSV_LAST_CODE_POINT));
    }
    return LSV_OK;
}

lsv_status lsv_read_class(lsv_builder *builder, lsv_fragment *out) {
    lsv_source *source = &builder->source;
    const uint32_t opened_at = source->at;
    if (lsv_source_take(source, "[]") || lsv_source_take(source, "[^]")) {
        *out = lsv_build_empty(builder);
        return builder->status;
    }
    builder->ranges.n = 0;
    bool negated = true;
    if (!lsv_source_take(source, ".")) {
        source->at++;
        negated = lsv_source_take(source, "^");
        LSV_TRY(read_class_ranges(builder, opened_at));
    }
    settle_ranges(builder, negated, LSV_LAST_CODE_POINT);
    *out = build_class(builder);
    return builder->status;
}

/* ---- Tokens ---- */

/* `at` is where the source names the token, and `advice` follows the message for a failure. */
static lsv_status find_token(lsv_builder *builder, uint32_t at, const char *text, size_t length,
                             const char *advice, uint32_t *id) {
    lsv_source *source = &builder->source;
    lsv_token token = 0;
    size_t n;
    const lsv_status status = lsv_vocab_tokenize(builder->program->vocab, text, length, true,
                                                 &token, 1, &n, source->error);
    if (status != LSV_OK && status != LSV_ERROR_VOCAB)
        return lsv_source_blame(source, at, status);
    if (n != 1)
        return LSV_FAIL_AT(source, at, LSV_ERROR_TOKEN, "%s is not one token of the vocabulary%s",
                           lsv_show_text(text, length).text, advice);
    *id = (uint32_t)token;
    return LSV_OK;
}

static lsv_status read_quoted_token(lsv_builder *builder, uint32_t *id) {
    lsv_source *source = &builder->source;
    const uint32_t at = source->at++;
    char text[1024];
    size_t length = 0;
    while (!lsv_source_take(source, "\"")) {
        uint32_t code;
        LSV_TRY(lsv_source_in_literal(source, at, &code));
        if (length + lsv_utf8_length(code) > sizeof text)
            return LSV_FAIL_AT(source, at, LSV_ERROR_LIMIT, "a token's text is over 1024 bytes");
        for (size_t following = lsv_utf8_length(code); following-- > 0;)
            text[length++] = (char)lsv_byte_of_character(code, following);
    }
    lsv_source_skip(source, false);
    return find_token(builder, at, length > 0 ? text : "", length, "", id);
}

static lsv_status read_token_id(lsv_builder *builder, uint32_t *id) {
    lsv_source *source = &builder->source;
    lsv_source_skip(source, false);
    if (lsv_source_peek(source, 0) == '"')
        return read_quoted_token(builder, id);
    const uint32_t at = source->at;
    uint64_t number;
    if (!lsv_source_number(source, &number))
        return lsv_source_expected(source, "a token id");
    const int32_t n_vocab = lsv_vocab_size(builder->program->vocab);
    if (number >= (uint64_t)n_vocab)
        return LSV_FAIL_AT(source, at, LSV_ERROR_TOKEN,
                           "token %.*s is outside the vocabulary of %d",
                           (int)smaller(source->at - at, 40), source->text + at, n_vocab);
    *id = (uint32_t)number;
    lsv_source_skip(source, false);
    return LSV_OK;
}

static lsv_status read_token_ids(lsv_builder *builder) {
    lsv_source *source = &builder->source;
    do {
        const uint32_t at = source->at;
        uint32_t low = 0;
        LSV_TRY(read_token_id(builder, &low));
        uint32_t high = low;
        if (lsv_source_take(source, "-"))
            LSV_TRY(read_token_id(builder, &high));
        if (high < low)
            return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX,
                               "the range of tokens %u-%u is reversed", (unsigned)low,
                               (unsigned)high);
        add_range(builder, low, high);
    } while (lsv_source_take(source, ","));
    return lsv_source_take(source, "]>") ? LSV_OK : lsv_source_expected(source, "]>");
}

static lsv_status read_token_text(lsv_builder *builder) {
    lsv_source *source = &builder->source;
    const uint32_t at = source->at;
    for (; !lsv_source_take(source, ">"); source->at++)
        if (lsv_ends_line(lsv_source_peek(source, 0)))
            return LSV_FAIL_AT(source, at, LSV_ERROR_SYNTAX, "this token has no closing >");

    uint32_t id = 0;
    LSV_TRY(find_token(builder, at, source->text + at, source->at - at,
                       ": put text in quotes, and name a rule without < and >", &id));
    add_range(builder, id, id);
    return LSV_OK;
}

lsv_status lsv_read_tokens(lsv_builder *builder, lsv_fragment *out) {
    lsv_source *source = &builder->source;
    const bool negated = lsv_source_take(source, "!");
    if (lsv_source_peek(source, 0) != '<')
        return lsv_source_expected(source, "a token such as <think> or <[7]> after !");
    lsv_edges *ranges = &builder->ranges;
    ranges->n = 0;
    LSV_TRY(lsv_source_take(source, "<[") ? read_token_ids(builder) : read_token_text(builder));
    settle_ranges(builder, negated, (uint32_t)lsv_vocab_size(builder->program->vocab) - 1);

    out->exit = lsv_build_empty(builder).exit;
    for (size_t i = 0; i < ranges->n; i++)
        ranges->items[i].to = out->exit;
    out->entry = lsv_build_reader(builder, LSV_OP_TOKEN, ranges->items, ranges->n);
    return builder->status;
}
