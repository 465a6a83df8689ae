/* The text that every parse must read next. This never uses the cache. */
#include "grammar/parser/forced_text.h"

#include "vocab/slices.h"
#include "vocab/vocab.h"

#include <string.h>

enum {
    NO_TOKEN = -1,
    MANY_TOKENS = -2
};

/* The one token that the state's token terminals take, if it is one. */
static lsv_token only_terminal_token(const lsv_automaton *sequence, lsv_ref ref) {
    const lsv_program *program = sequence->program;
    const lsv_record *state = lsv_record_at(&sequence->store, ref);
    const lsv_parse_item *items = lsv_record_items(state);
    lsv_token token = NO_TOKEN;
    for (uint32_t i = 0; i < state->n_items && !lsv_item_is_in_terminal(items[i]); i++) {
        const lsv_op *op = &program->ops[items[i].op];
        for (uint32_t j = 0; op->kind == LSV_OP_TOKEN && j < op->n_edges; j++) {
            const lsv_byte_edge *edge = &program->edges[op->first_edge + j];
            if (edge->low != edge->high || (token != NO_TOKEN && token != (lsv_token)edge->low))
                return MANY_TOKENS;
            token = (lsv_token)edge->low;
        }
    }
    return token;
}

/* Counts the bytes that the state can read, up to two, and gives the first with its state. */
static lsv_status count_bytes(lsv_automaton *sequence, lsv_ref state, int *n, char *byte,
                              lsv_ref *next) {
    uint32_t bytes[LSV_BYTE_SET_WORDS];
    lsv_automaton_next_bytes(sequence, state, bytes);
    *n = 0;
    for (uint32_t b = 0; *n < 2 && (b = lsv_byte_set_seek(bytes, b + 1, true)) < 256;) {
        lsv_ref to;
        LSV_TRY(lsv_automaton_read_byte(sequence, state, (uint8_t)b, &to, NULL));
        if (to != LSV_DEAD && ++*n == 1) {
            *byte = (char)b;
            *next = to;
        }
    }
    return LSV_OK;
}

/* The place in the sorted pieces of the first that does not sort before `text`. */
static int32_t first_from(const lsv_pieces *pieces, const char *text, size_t length) {
    int32_t low = 0;
    for (int32_t high = pieces->n; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (strncmp(lsv_piece_text(pieces, pieces->sorted[middle]), text, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Whether some token starts with `tail`, and goes on with text that the state can read. */
static lsv_status can_cover(lsv_automaton *sequence, lsv_ref state, const uint32_t *next_bytes,
                            const char *tail, size_t length, bool *out) {
    const lsv_program *program = sequence->program;
    const lsv_pieces *pieces = lsv_vocab_pieces(program->vocab);
    *out = false;
    for (int32_t i = first_from(pieces, tail, length); i < pieces->n && !*out; i++) {
        const lsv_token token = pieces->sorted[i];
        const char *text = lsv_piece_text(pieces, token);
        if (strncmp(text, tail, length) != 0)
            break;
        if (!text[length] || !lsv_byte_set_has(next_bytes, (uint8_t)text[length]) ||
            lsv_program_bars(program, token) || lsv_vocab_is_eog(program->vocab, token))
            continue;
        lsv_ref at;
        LSV_TRY(
            lsv_automaton_read_text(sequence, state, text + length, strlen(text + length), &at));
        *out = at != LSV_DEAD;
    }
    return LSV_OK;
}

static lsv_status settle_text(lsv_automaton *sequence, lsv_ref end, lsv_forced_text *forced) {
    const size_t longest = lsv_vocab_slices(sequence->program->vocab)->longest;
    uint32_t next_bytes[LSV_BYTE_SET_WORDS];
    lsv_automaton_next_bytes(sequence, end, next_bytes);
    forced->n_settled = forced->length > longest ? forced->length - longest : 0;
    for (bool is_covered = false; forced->n_settled < forced->length; forced->n_settled++) {
        LSV_TRY(can_cover(sequence, end, next_bytes, forced->text + forced->n_settled,
                          forced->length - forced->n_settled, &is_covered));
        if (is_covered)
            break;
    }
    return LSV_OK;
}

lsv_status lsv_find_forced_text(lsv_automaton *sequence, lsv_ref state, lsv_forced_text *forced) {
    forced->length = 0;
    forced->token = NO_TOKEN;
    while (forced->length < sizeof forced->text &&
           !lsv_state_is_complete(lsv_record_at(&sequence->store, state))) {
        const lsv_token token = only_terminal_token(sequence, state);
        int n_bytes;
        lsv_ref next = LSV_DEAD;
        LSV_TRY(count_bytes(sequence, state, &n_bytes, &forced->text[forced->length], &next));
        if (forced->length == 0 && n_bytes == 0 && token >= 0)
            forced->token = token;
        if (n_bytes != 1 || token != NO_TOKEN)
            break;
        forced->length++;
        state = next;
    }
    return settle_text(sequence, state, forced);
}
