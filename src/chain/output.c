#include "chain/output.h"

#include "base/utf8.h"
#include "constraints/turn.h"
#include "kernels/hot.h"

static void end_if_finishing(lsv_output *output, const lsv_context *context, lsv_token token,
                             uint64_t after) {
    if (output->ending.reason == LSV_FINISH_NONE && lsv_token_finishes(context, token))
        output->ending = (lsv_ending){LSV_FINISH_END_TOKEN, after, 0, 0};
}

lsv_output lsv_output_untouched(const lsv_context *context) {
    const lsv_history *history = context->history;
    lsv_output output = {.taken = {lsv_output_start(history), 0}};
    for (uint64_t place = output.taken.place; place < lsv_history_end(history); place++)
        end_if_finishing(&output, context, lsv_token_at_place(history, place), place + 1);
    return output;
}

LSV_HOT void lsv_output_accept(lsv_output *output, const lsv_context *context, lsv_token token) {
    end_if_finishing(output, context, token, lsv_history_end(context->history));
}

/* Where the output's last character starts if it is not whole, and otherwise the output's end. */
static lsv_text_place end_of_whole_characters(const lsv_context *context) {
    const lsv_history *history = context->history;
    const lsv_text_place end = {lsv_history_end(history), 0};
    char bytes[3];
    size_t n = 0;
    for (uint64_t place = end.place; place > lsv_output_start(history);) {
        const lsv_text text = lsv_output_text_of(context, lsv_token_at_place(history, --place));
        for (size_t offset = text.length; offset-- > 0;) {
            char *first = &bytes[sizeof bytes - ++n];
            *first = text.bytes[offset];
            if (lsv_utf8_measure(first, n).is_cut_short)
                return (lsv_text_place){place, offset};
            if (n == sizeof bytes || !lsv_utf8_continues((unsigned char)*first))
                return end;
        }
    }
    return end;
}

void lsv_output_fit_history(lsv_output *output, const lsv_context *context) {
    const uint64_t start = lsv_output_start(context->history);
    const uint64_t end = lsv_history_end(context->history);
    lsv_output_forget_drain(output);
    if (output->ending.place > end)
        output->ending = (lsv_ending){0};
    if (output->taken.place < start)
        output->taken = (lsv_text_place){start, 0};
    /* A character that has lost its end is sent again, whole, once it has a new one. */
    if (output->taken.place >= end && output->ending.reason == LSV_FINISH_NONE)
        output->taken = end_of_whole_characters(context);
    else if (output->taken.place >= end)
        output->taken = (lsv_text_place){end, 0};
}

/* ---- Saving ---- */

bool lsv_output_needs_saving(const lsv_output *output, const lsv_context *context) {
    const lsv_output untouched = lsv_output_untouched(context);
    return output->taken.place != untouched.taken.place || output->taken.offset > 0 ||
           output->ending.reason != untouched.ending.reason ||
           output->ending.place != untouched.ending.place;
}

void lsv_output_save(const lsv_output *output, lsv_writer *writer) {
    lsv_write_u64(writer, output->taken.place);
    lsv_write_u32(writer, (uint32_t)output->taken.offset);
    lsv_write_u32(writer, output->ending.reason);
    lsv_write_u64(writer, output->ending.place);
    lsv_write_u32(writer, output->ending.n_cut);
    lsv_write_u32(writer, output->ending.string);
}

/* An offset may be past its token's text, since the vocabulary can be changed after it is taken. */
static bool is_in_output(lsv_text_place at, const lsv_history *history) {
    const uint64_t end = lsv_history_end(history);
    return at.place >= lsv_output_start(history) && at.place <= end &&
           at.offset <= (at.place < end ? LSV_MAX_PIECE : 0);
}

bool lsv_output_load(lsv_output *output, const lsv_context *context, lsv_reader *reader) {
    const uint64_t end = lsv_history_end(context->history);
    lsv_ending *ending = &output->ending;
    output->taken.place = lsv_read_u64(reader);
    output->taken.offset = lsv_read_u32(reader);
    const uint32_t reason = lsv_read_u32(reader);
    ending->place = lsv_read_u64(reader);
    ending->n_cut = lsv_read_u32(reader);
    ending->string = lsv_read_u32(reader);
    if (reason > LSV_FINISH_ENGINE)
        return false;
    ending->reason = (lsv_finish)reason;
    return is_in_output(output->taken, context->history) &&
           ending->place <= (reason == LSV_FINISH_NONE ? 0 : end) &&
           ending->n_cut <= LSV_MAX_STRING + LSV_MAX_PIECE;
}
