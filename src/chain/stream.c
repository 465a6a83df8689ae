/* Handing out the text that has become final, and saying why it ended. */
#include "base/utf8.h"
#include "chain/chain.h"
#include "constraints/stop.h"
#include "constraints/turn.h"

#include <logitsieve/text.h>

/* Reads the output's bytes from a place on. */
typedef struct text_reader {
    const lsv_context *context;
    uint64_t end; /* a place */
    lsv_text_place at;
    lsv_text rest; /* of the token there; empty only at the end */
} text_reader;

static void skip_to_text(text_reader *reader) {
    lsv_text_place *at = &reader->at;
    for (; at->place < reader->end; *at = (lsv_text_place){at->place + 1, 0}) {
        const lsv_token token = lsv_token_at_place(reader->context->history, at->place);
        const lsv_text text = lsv_output_text_of(reader->context, token);
        if (at->offset < text.length) {
            reader->rest = lsv_text_after(text, at->offset);
            return;
        }
    }
    reader->rest.length = 0;
}

/* n is at most what the token has left. */
static void skip_bytes(text_reader *reader, size_t n) {
    reader->rest = lsv_text_after(reader->rest, n);
    reader->at.offset += n;
    if (reader->rest.length == 0)
        skip_to_text(reader);
}

/* Counts no further than `enough`, so that a small buffer does not cost all the text that waits. */
static size_t count_bytes(text_reader reader, size_t enough) {
    size_t n = 0;
    for (; reader.rest.length > 0 && n < enough; skip_bytes(&reader, reader.rest.length))
        n += reader.rest.length;
    return n;
}

/* Reads on to the end of the character at the reader, within `n_final` bytes, into `bytes`. */
static lsv_utf8_start read_character(text_reader *reader, size_t n_final, char bytes[4]) {
    text_reader ahead = *reader;
    size_t n = 0;
    lsv_utf8_start start;
    do {
        *reader = ahead;
        bytes[n++] = ahead.rest.bytes[0];
        skip_bytes(&ahead, 1);
        start = lsv_utf8_measure(bytes, n);
    } while (start.is_cut_short && n < n_final);
    if (start.length == n)
        *reader = ahead;
    return start;
}

/* Writes the ASCII that the reader's token goes on with, up to `most` bytes. Returns how many. */
static size_t write_ascii(text_reader *reader, size_t most, lsv_writer *writer) {
    size_t n = 0;
    for (; n < most && n < reader->rest.length && writer->size < writer->capacity &&
           (unsigned char)reader->rest.bytes[n] < 0x80;
         n++)
        writer->data[writer->size++] = (unsigned char)reader->rest.bytes[n];
    skip_bytes(reader, n);
    return n;
}

/* Returns how many bytes the first character that does not fit would take, or 0. */
static size_t write_characters(text_reader *reader, size_t n_final, bool has_ended,
                               lsv_writer *writer) {
    while (n_final > 0) {
        n_final -= write_ascii(reader, n_final, writer);
        if (n_final == 0)
            break;
        text_reader after = *reader;
        char bytes[4];
        const lsv_utf8_start start = read_character(&after, n_final, bytes);
        if (start.is_cut_short && !has_ended)
            break;
        const lsv_text character =
            start.is_whole ? (lsv_text){bytes, start.length} : (lsv_text){"\xef\xbf\xbd", 3};
        if (character.length > writer->capacity - writer->size)
            return character.length;
        lsv_write_bytes(writer, character.bytes, character.length);
        n_final -= start.length;
        *reader = after;
    }
    return 0;
}

/* Whether only tokens with no text have come since nothing was left to take. A long run of them
 * behind held text is then not read again at each call. */
static bool is_still_drained(const lsv_output *output, const lsv_context *context, uint64_t settled,
                             size_t n_held) {
    if (output->drained_at <= output->taken.place || output->drained_at > settled ||
        output->n_held_then != n_held)
        return false;
    text_reader since = {context, settled, {output->drained_at, 0}, {0}};
    skip_to_text(&since);
    return since.rest.length == 0;
}

lsv_status lsv_chain_take_text(lsv_chain *chain, char *buffer, size_t capacity, size_t *length) {
    LSV_TRY(lsv_chain_check_ready(chain));
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    if (!length || (!buffer && capacity > 0))
        return LSV_FAIL_NULL(context.error, length ? "buffer" : "length");
    if (!chain->vocab)
        return LSV_FAIL(context.error, LSV_ERROR_VOCAB,
                        "text needs a vocabulary: call lsv_chain_set_vocab");

    /* Backtracking goes no further than `settled`, and other text may follow from there. So what
     * could then begin a stop string is held, even if the text that is there now does not. */
    lsv_output *output = &chain->sequence.output;
    const uint64_t settled = lsv_constraints_settled(&context);
    const bool has_ended =
        output->ending.reason != LSV_FINISH_NONE && settled >= output->ending.place;
    const size_t n_held =
        has_ended ? output->ending.n_cut : lsv_constraints_held(&context, settled);
    if (!has_ended && is_still_drained(output, &context, settled, n_held)) {
        output->drained_at = settled;
        *length = 0;
        return LSV_OK;
    }
    text_reader reader = {&context, has_ended ? output->ending.place : settled, output->taken, {0}};
    skip_to_text(&reader);

    /* No character is shorter when written, so nothing past the capacity and one more is read. */
    const size_t most = capacity < SIZE_MAX / 2 ? capacity : SIZE_MAX / 2;
    const size_t n_bytes = count_bytes(reader, most + 4 + n_held);
    lsv_writer writer = {(unsigned char *)buffer, capacity, 0};
    const size_t needed =
        write_characters(&reader, n_bytes > n_held ? n_bytes - n_held : 0, has_ended, &writer);
    if (writer.size == 0 && needed > 0) {
        *length = needed;
        return LSV_FAIL(context.error, LSV_ERROR_BUFFER,
                        "the next character takes %zu bytes, but the buffer has %zu", needed,
                        capacity);
    }
    output->taken = reader.at;
    output->drained_at = needed == 0 && !has_ended ? settled : 0;
    output->n_held_then = n_held;
    *length = writer.size;
    return LSV_OK;
}

size_t lsv_chain_n_taken(const lsv_chain *chain) {
    return chain ? (size_t)(chain->sequence.output.taken.place - chain->sequence.history.dropped)
                 : 0;
}

lsv_finish lsv_chain_finish(const lsv_chain *chain) {
    return chain ? chain->sequence.output.ending.reason : LSV_FINISH_NONE;
}

const char *lsv_chain_stop_string(const lsv_chain *chain) {
    if (lsv_chain_finish(chain) != LSV_FINISH_STOP_STRING)
        return NULL;
    return lsv_stop_string(LSV_CONSTRAINT(&chain->sequence.constraints, stop),
                           chain->sequence.output.ending.string);
}

lsv_status lsv_chain_end_output(lsv_chain *chain) {
    LSV_TRY(lsv_chain_check_ready(chain));
    lsv_sequence *sequence = &chain->sequence;
    if (sequence->output.ending.reason == LSV_FINISH_NONE)
        sequence->output.ending =
            (lsv_ending){LSV_FINISH_ENGINE, lsv_history_end(&sequence->history), 0, 0};
    return LSV_OK;
}
