/* What a list's distinct member needs: a terminal of its own, the number of texts that this has,
 * and the tokens in which one can start. */
#include "grammar/gbnf/forms.h"

#include "vocab/slices.h"

enum {
    ENDLESS = 1 << 22, /* texts: more than a sequence's parse states have room for */
    MOST_CURSORS = 128,
    MOST_COUNTING_STEPS = 1 << 20
};

/* The starts of texts that have the same length in bytes, and how many lead to each cursor. */
typedef struct frontier {
    lsv_cursor cursors[MOST_CURSORS];
    uint64_t counts[MOST_CURSORS];
    size_t n;
    uint64_t total;
} frontier;

/* False if there is no room. */
static bool add_starts(frontier *f, lsv_cursor cursor, uint64_t count) {
    size_t i = 0;
    while (i < f->n && (f->cursors[i].place != cursor.place || f->cursors[i].count != cursor.count))
        i++;
    if (i == MOST_CURSORS)
        return false;
    if (i == f->n) {
        f->cursors[f->n] = cursor;
        f->counts[f->n++] = 0;
    }
    f->counts[i] += count;
    f->total += count;
    return true;
}

/* Every start can be finished, so the count is endless as soon as the starts are. That holds even
 * if some have been left out. False if it cannot tell. */
static bool count_texts(const lsv_terminal *terminal, size_t *n_steps, uint32_t *out) {
    const lsv_language *language = terminal->language;
    const uint32_t lowest = terminal->encoding == LSV_ENCODING_JSON ? 0 : 1; /* NUL, if escaped */
    frontier now = {.n = 0};
    uint64_t n_texts = 0;
    bool is_exact =
        lsv_language_is_empty(language) || add_starts(&now, lsv_language_start(language), 1);
    while (now.n > 0 && n_texts + now.total < ENDLESS && *n_steps < MOST_COUNTING_STEPS) {
        frontier next = {.n = 0};
        for (size_t i = 0; i < now.n; i++) {
            n_texts += lsv_language_accepts(language, now.cursors[i]) ? now.counts[i] : 0;
            for (uint32_t byte = lowest, last; byte < 256; byte = last + 1, ++*n_steps) {
                lsv_cursor cursor = now.cursors[i];
                last = lsv_language_run_end(language, LSV_ENCODING_UTF8, cursor, (uint8_t)byte);
                if (lsv_language_step(language, LSV_ENCODING_UTF8, &cursor, (uint8_t)byte))
                    is_exact =
                        add_starts(&next, cursor, now.counts[i] * (last + 1 - byte)) && is_exact;
            }
        }
        now = next;
    }
    *out = n_texts + now.total < ENDLESS ? (uint32_t)n_texts : LSV_UNBOUNDED;
    return *out == LSV_UNBOUNDED || (is_exact && now.n == 0);
}

static lsv_status find_terminal(const lsv_builder *builder, const lsv_list_member *member,
                                uint32_t op, uint32_t *out) {
    const lsv_program *program = builder->program;
    const lsv_op *call = &program->ops[op];
    const lsv_rule *rule = call->kind == LSV_OP_CALL ? &program->rules[call->rule] : NULL;
    if (rule && lsv_rule_is_terminal(rule, &builder->source)) {
        const lsv_terminal *terminal = &program->terminals[ *out = rule->form];
        if (terminal->encoding == LSV_ENCODING_JSON || lsv_language_is_empty(terminal->language) ||
            !lsv_language_accepts(terminal->language, lsv_language_start(terminal->language)))
            return LSV_OK;
    }
    return LSV_FAIL_AT(&builder->source, member->named_at, LSV_ERROR_SYNTAX,
                       "a distinct member's rule must start with @string, or with a @text that "
                       "cannot be empty. Only a literal may come before");
}

uint32_t lsv_build_distinct(lsv_builder *builder, lsv_list_member *member, uint32_t call,
                            uint32_t next) {
    lsv_program *program = builder->program;
    uint32_t plain = 0;
    uint32_t n_texts = 0;
    if (builder->status == LSV_OK)
        builder->status = find_terminal(builder, member, call, &plain);
    if (builder->status == LSV_OK &&
        !count_texts(&program->terminals[plain], &builder->n_counting_steps, &n_texts))
        builder->status = LSV_FAIL_AT(&builder->source, member->named_at, LSV_ERROR_LIMIT,
                                      "this distinct member's texts are too hard to count");
    if (!LSV_BUILD_ROOM(builder, program->terminals, builder->terminal_capacity,
                        program->n_terminals, 1))
        return 0;
    if (n_texts < member->min)
        return lsv_build_reader(builder, LSV_OP_BYTE, NULL, 0);
    member->max = n_texts < member->max ? n_texts : member->max;

    lsv_terminal *terminal = &program->terminals[program->n_terminals];
    *terminal = program->terminals[plain];
    terminal->is_distinct = true;
    terminal->op = lsv_build_op(
        builder, (lsv_op){.kind = LSV_OP_TERMINAL, .next = next, .form = program->n_terminals++});
    program->has_distinct = true;
    return terminal->op;
}

/* ---- Openers ---- */

typedef struct opening_bytes {
    uint32_t anywhere[LSV_BYTE_SET_WORDS]; /* a string's quote */
    uint32_t later[LSV_BYTE_SET_WORDS];    /* that, and a text's first bytes */
} opening_bytes;

/* With a null `tokens` it only counts them. */
static uint32_t list_openers(const lsv_slices *slices, const opening_bytes *bytes,
                             lsv_token *tokens) {
    uint32_t n = 0;
    for (const lsv_slice *slice = slices->by_shape; slice < slices->by_shape + LSV_N_SLICES;
         slice++) {
        if (!lsv_byte_sets_meet(slice->first_bytes, bytes->anywhere) &&
            !lsv_byte_sets_meet(slice->later_bytes, bytes->later))
            continue;
        for (uint32_t i = 0, end = 0; i < slice->n_nodes; i++) {
            const lsv_trie_node *node = &slice->nodes[i];
            if (i >= end &&
                lsv_byte_set_has(node->depth > 0 ? bytes->later : bytes->anywhere, node->byte))
                end = node->after;
            if (i >= end || node->token == slices->no_token)
                continue;
            if (tokens)
                tokens[n] = node->token;
            n++;
        }
    }
    return n;
}

lsv_status lsv_find_openers(lsv_program *program, lsv_error *error) {
    opening_bytes bytes = {{0}, {0}};
    for (uint32_t i = 0; i < program->n_terminals; i++) {
        const lsv_terminal *terminal = &program->terminals[i];
        if (!terminal->is_distinct || lsv_language_is_empty(terminal->language))
            continue;
        if (terminal->encoding == LSV_ENCODING_JSON) {
            lsv_byte_set_add(bytes.anywhere, '"', '"');
            lsv_byte_set_add(bytes.later, '"', '"');
        } else {
            lsv_language_next_bytes(terminal->language, terminal->encoding,
                                    lsv_language_start(terminal->language), bytes.later);
        }
    }
    const lsv_slices *slices = lsv_vocab_slices(program->vocab);
    program->openers =
        lsv_allocate(&program->allocator, list_openers(slices, &bytes, NULL), sizeof(lsv_token));
    if (!program->openers)
        return LSV_FAIL_MEMORY(error);
    program->n_openers = list_openers(slices, &bytes, program->openers);
    return LSV_OK;
}
