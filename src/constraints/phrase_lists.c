#include "constraints/phrase_lists.h"

#include "base/memory.h"

lsv_status lsv_check_string(const char *string, const char *name, lsv_error *error,
                            lsv_text *text) {
    if (!string)
        return LSV_FAIL(error, LSV_ERROR_NULL, "a %s is null", name);
    size_t length = 0;
    while (length <= LSV_MAX_STRING && string[length])
        length++;
    if (length > LSV_MAX_STRING)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the %s %s is too long; the limit is %d bytes",
                        name, lsv_show_text(string, length).text, LSV_MAX_STRING);
    *text = (lsv_text){string, length};
    return LSV_OK;
}

/* Fills `texts` with the strings that are not empty, and counts them. */
static lsv_status list_strings(const char *const *strings, size_t n, const char *name,
                               lsv_error *error, lsv_text *texts, size_t *count) {
    size_t total = 0;
    for (size_t i = 0; i < n; i++) {
        LSV_TRY(lsv_check_string(strings ? strings[i] : NULL, name, error, &texts[*count]));
        total += texts[*count].length;
        *count += texts[*count].length > 0;
        if (total > LSV_MAX_STRINGS_TEXT)
            return LSV_FAIL(error, LSV_ERROR_LIMIT,
                            "the %ss are too long together; the limit is %d bytes", name,
                            LSV_MAX_STRINGS_TEXT);
    }
    return LSV_OK;
}

/* Releases `texts`, whose listing gave `status`. */
static lsv_status build(lsv_text *texts, size_t count, lsv_status status, bool ignores_case,
                        const lsv_context *context, lsv_phrases **out) {
    if (status == LSV_OK && count > 0) {
        *out = lsv_phrases_new(texts, count, ignores_case, context->allocator);
        status = *out ? LSV_OK : LSV_FAIL_MEMORY(context->error);
    }
    lsv_release(context->allocator, texts);
    return status;
}

lsv_status lsv_phrases_of_strings(const char *const *strings, size_t n, const char *name,
                                  bool ignores_case, const lsv_context *context,
                                  lsv_phrases **out) {
    if (n > LSV_MAX_STRINGS)
        return LSV_FAIL(context->error, LSV_ERROR_LIMIT, "there are %zu %ss; the limit is %d", n,
                        name, LSV_MAX_STRINGS);
    lsv_text *texts = lsv_allocate(context->allocator, n, sizeof *texts);
    if (!texts)
        return LSV_FAIL_MEMORY(context->error);
    size_t count = 0;
    lsv_status status = list_strings(strings, n, name, context->error, texts, &count);
    if (status == LSV_OK && count > 0 && !context->vocab)
        status = LSV_FAIL(context->error, LSV_ERROR_VOCAB,
                          "a %s needs a vocabulary: call lsv_chain_set_vocab", name);
    return build(texts, count, status, ignores_case, context, out);
}

lsv_status lsv_phrases_load(lsv_reader *reader, bool ignores_case, const lsv_context *context,
                            const lsv_constraint *owner, lsv_phrases **out) {
    const size_t count = lsv_read_count(reader, sizeof(uint32_t));
    if (count == 0 || count > LSV_MAX_STRINGS)
        return lsv_fail_saved(context, owner);
    lsv_text *texts = lsv_allocate(context->allocator, count, sizeof *texts);
    if (!texts)
        return LSV_FAIL_MEMORY(context->error);
    lsv_status status = LSV_OK;
    for (size_t i = 0, total = 0; status == LSV_OK && i < count; i++) {
        texts[i] = lsv_read_text(reader);
        total += texts[i].length;
        if (texts[i].length == 0 || texts[i].length > LSV_MAX_STRING ||
            total > LSV_MAX_STRINGS_TEXT)
            status = lsv_fail_saved(context, owner);
    }
    return build(texts, count, status, ignores_case, context, out);
}

/* No state depends on more bytes than the longest phrase has. */
uint32_t lsv_phrases_state_at(const lsv_phrases *phrases, const lsv_context *context,
                              uint64_t end) {
    const lsv_history *history = context->history;
    uint64_t place = end;
    for (size_t n = 0; n < phrases->longest && place > lsv_output_start(history);)
        n += lsv_output_text_of(context, lsv_token_at_place(history, --place)).length;
    uint32_t state = 0;
    for (; place < end; place++)
        state = lsv_phrases_after(phrases, state,
                                  lsv_output_text_of(context, lsv_token_at_place(history, place)));
    return state;
}
