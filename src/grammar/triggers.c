#include "grammar/triggers.h"

#include "base/mask.h"
#include "base/memory.h"
#include "base/structs.h"
#include "grammar/suspects.h"
#include "vocab/completions.h"
#include "vocab/vocab.h"

#include <string.h>

/* Both clear the fields that the type does not use, so that equal triggers compare equal. */
static lsv_trigger token_trigger(lsv_token token) {
    return (lsv_trigger){sizeof(lsv_trigger), NULL, 0, LSV_TRIGGER_TOKEN, token};
}

static lsv_trigger text_trigger(int32_t type, const char *text, size_t length) {
    return (lsv_trigger){sizeof(lsv_trigger), text, length, type, -1};
}

/* Puts the trigger's name in front of the message. */
static lsv_status blame(lsv_status status, size_t index, const lsv_trigger *trigger,
                        lsv_error *error) {
    if (status == LSV_OK || status == LSV_ERROR_MEMORY)
        return status;
    if (!trigger->text)
        return LSV_FAIL(error, status, "trigger %zu: %s", index, error->text);
    return LSV_FAIL(error, status, "trigger %zu, %s: %s", index,
                    lsv_show_text(trigger->text, trigger->length).text, error->text);
}

/* ---- From a caller's parameters ---- */

static lsv_status check_params(const lsv_grammar_params *params, const lsv_vocab *vocab,
                               lsv_error *error) {
    if (params->lazy && params->n_triggers == 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "a lazy grammar needs at least one trigger");
    if (!params->lazy && params->n_triggers > 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "the grammar has triggers, but is not lazy");
    if (params->n_triggers > LSV_MAX_TRIGGERS)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the grammar has %zu triggers; the limit is %d",
                        params->n_triggers, LSV_MAX_TRIGGERS);
    if (params->n_triggers > 0 && !params->triggers)
        return LSV_FAIL_NULL(error, "triggers");
    return lsv_check_tokens(params->preserved_tokens, params->n_preserved_tokens,
                            lsv_vocab_size(vocab), "preserved_tokens", error);
}

/* An engine prints a special token only if it is preserved. Otherwise a word could wake the
 * grammar and yet be missing from the text that the engine goes on to parse. */
static lsv_status resolve_word(lsv_trigger *word, const lsv_grammar_params *params,
                               const lsv_vocab *vocab, lsv_error *error) {
    lsv_token token = -1;
    size_t n_tokens = 0;
    const lsv_status status =
        lsv_vocab_tokenize(vocab, word->text, word->length, true, &token, 1, &n_tokens, error);
    /* With no tokenizer, a word that the pieces cannot spell is no single token either. */
    if (status == LSV_ERROR_VOCAB)
        return LSV_OK;
    if (status != LSV_OK || n_tokens != 1)
        return status;

    for (size_t i = 0; i < params->n_preserved_tokens; i++) {
        if (params->preserved_tokens[i] == token) {
            *word = token_trigger(token);
            return LSV_OK;
        }
    }
    /* A word that is one token only without the space that its tokenizer adds stays a word. */
    LSV_TRY(lsv_vocab_run_tokenizer(vocab, (lsv_text){word->text, word->length}, true, &token, 1,
                                    &n_tokens, error));
    if (n_tokens != 1)
        return LSV_OK;
    return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                    "this word is the single token %d, so it must be among preserved_tokens",
                    token);
}

lsv_status lsv_triggers_from_params(const lsv_grammar_params *params, const lsv_vocab *vocab,
                                    lsv_trigger *list, lsv_error *error) {
    LSV_TRY(check_params(params, vocab, error));
    for (size_t i = 0; i < params->n_triggers; i++) {
        const lsv_trigger *element = lsv_struct_at(params->triggers, i);
        if (element->size != params->triggers->size)
            return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                            "trigger %zu has size %zu, not %zu: start it from LSV_TRIGGER_INIT", i,
                            element->size, params->triggers->size);
        lsv_trigger given;
        LSV_TRY(LSV_READ_STRUCT(lsv_trigger, token, &given, element, error));

        list[i] = given.type == LSV_TRIGGER_TOKEN
                      ? token_trigger(given.token)
                      : text_trigger(given.type, given.text, given.length);
        if (given.type == LSV_TRIGGER_WORD && given.text && given.length > 0 &&
            given.length <= LSV_MAX_TRIGGER_TEXT)
            LSV_TRY(blame(resolve_word(&list[i], params, vocab, error), i, &given, error));
    }
    return LSV_OK;
}

/* ---- Compiling ---- */

static lsv_status check_token(lsv_token token, const lsv_vocab *vocab, lsv_error *error) {
    LSV_TRY(lsv_check_token(token, lsv_vocab_size(vocab), error));
    if (lsv_vocab_is_eog(vocab, token))
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "token %d ends generation, so it cannot start a grammar", token);
    return LSV_OK;
}

static lsv_status check_trigger(const lsv_trigger *trigger, const lsv_vocab *vocab, size_t *n_bytes,
                                lsv_error *error) {
    if (trigger->type == LSV_TRIGGER_TOKEN)
        return check_token(trigger->token, vocab, error);
    if (trigger->type < 0 || trigger->type > LSV_TRIGGER_FULL_PATTERN)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT,
                        "type %d is not 0 (token), 1 (word), 2 (pattern) or 3 (full pattern)",
                        trigger->type);
    if (trigger->length == 0)
        return LSV_FAIL(error, LSV_ERROR_ARGUMENT, "its text is empty");
    if (!trigger->text)
        return LSV_FAIL_NULL(error, "its text");
    if (trigger->length > LSV_MAX_TRIGGER_TEXT - *n_bytes)
        return LSV_FAIL(error, LSV_ERROR_LIMIT, "the triggers have more than %d bytes of text",
                        LSV_MAX_TRIGGER_TEXT);
    *n_bytes += trigger->length;
    return LSV_OK;
}

static lsv_status compile_texts(lsv_triggers *triggers, const lsv_allocator *allocator,
                                lsv_error *error) {
    lsv_text words[LSV_MAX_TRIGGERS];
    size_t n_words = 0;
    for (size_t i = 0; i < triggers->n; i++) {
        const lsv_trigger *item = &triggers->items[i];
        if (item->type == LSV_TRIGGER_WORD) {
            triggers->n_patterns_before[n_words] = (uint8_t)triggers->patterns.n_entries;
            words[n_words++] = (lsv_text){item->text, item->length};
        } else if (item->type != LSV_TRIGGER_TOKEN) {
            LSV_TRY(blame(lsv_patterns_add(&triggers->patterns, item, allocator, error), i, item,
                          error));
        }
    }
    if (n_words == 0)
        return LSV_OK;
    triggers->words = lsv_phrases_new(words, n_words, false, allocator);
    return triggers->words ? LSV_OK : LSV_FAIL_MEMORY(error);
}

static bool find_usual_suspects(lsv_triggers *triggers, const lsv_vocab *vocab,
                                const lsv_allocator *allocator) {
    const size_t n_words = LSV_MASK_WORDS(lsv_vocab_size(vocab));
    uint32_t *mask = triggers->usual_suspects = lsv_allocate(allocator, n_words, sizeof *mask);
    if (!mask)
        return false;
    memset(mask, 0, n_words * sizeof *mask);
    for (size_t i = 0; i < triggers->n; i++)
        if (triggers->items[i].type == LSV_TRIGGER_TOKEN)
            lsv_mask_add(mask, triggers->items[i].token);

    const lsv_pieces *pieces = lsv_vocab_pieces(vocab);
    lsv_token_list holders = {NULL, 0};
    if (triggers->words &&
        !lsv_tokens_holding_phrases(pieces, triggers->words, allocator, &holders))
        return false;
    for (size_t i = 0; i < holders.count; i++)
        lsv_mask_add(mask, holders.tokens[i]);
    lsv_release(allocator, holders.tokens);
    if (triggers->patterns.n_entries == 0)
        return true;

    lsv_suspects *suspects = lsv_suspects_new(&triggers->patterns, pieces, allocator);
    if (!suspects)
        return false;
    lsv_suspects_add_usual(suspects, mask);
    lsv_suspects_free(suspects);
    return true;
}

lsv_status lsv_triggers_compile(lsv_triggers *triggers, const lsv_trigger *list, size_t n,
                                const lsv_vocab *vocab, const lsv_allocator *allocator,
                                lsv_error *error) {
    if (n == 0)
        return LSV_OK;
    size_t n_bytes = 0;
    for (size_t i = 0; i < n; i++)
        LSV_TRY(blame(check_trigger(&list[i], vocab, &n_bytes, error), i, &list[i], error));
    triggers->items = lsv_allocate(allocator, n, sizeof *triggers->items);
    triggers->texts = lsv_allocate(allocator, n_bytes, 1);
    if (!triggers->items || !triggers->texts)
        return LSV_FAIL_MEMORY(error);

    triggers->n = n;
    char *text = triggers->texts;
    for (size_t i = 0; i < n; i++) {
        lsv_trigger *item = &triggers->items[i];
        *item = list[i];
        if (item->type == LSV_TRIGGER_TOKEN)
            continue;
        item->text = memcpy(text, item->text, item->length);
        text += item->length;
    }
    LSV_TRY(compile_texts(triggers, allocator, error));
    return find_usual_suspects(triggers, vocab, allocator) ? LSV_OK : LSV_FAIL_MEMORY(error);
}

void lsv_triggers_release(lsv_triggers *triggers, const lsv_allocator *allocator) {
    lsv_release(allocator, triggers->items);
    lsv_release(allocator, triggers->texts);
    lsv_release(allocator, triggers->words);
    lsv_release(allocator, triggers->usual_suspects);
    lsv_patterns_release(&triggers->patterns, allocator);
}

bool lsv_triggers_have_token(const lsv_triggers *triggers, lsv_token token) {
    if (!lsv_mask_has(triggers->usual_suspects, token))
        return false;
    for (size_t i = 0; i < triggers->n; i++)
        if (triggers->items[i].token == token)
            return true;
    return false;
}

bool lsv_triggers_equal(const lsv_triggers *a, const lsv_triggers *b) {
    if (a->n != b->n)
        return false;
    for (size_t i = 0; i < a->n; i++) {
        const lsv_trigger *x = &a->items[i];
        const lsv_trigger *y = &b->items[i];
        if (x->type != y->type || x->token != y->token || x->length != y->length ||
            (x->length > 0 && memcmp(x->text, y->text, x->length) != 0))
            return false;
    }
    return true;
}

/* ---- Saved state ---- */

void lsv_triggers_save(const lsv_triggers *triggers, lsv_writer *writer) {
    lsv_write_u32(writer, (uint32_t)triggers->n);
    for (size_t i = 0; i < triggers->n; i++) {
        const lsv_trigger *item = &triggers->items[i];
        lsv_write_u32(writer, (uint32_t)item->type);
        lsv_write_u32(writer, item->text ? (uint32_t)item->length : (uint32_t)item->token);
        lsv_write_bytes(writer, item->text, item->length);
    }
}

lsv_status lsv_triggers_from_saved(lsv_reader *reader, lsv_trigger *list, size_t *n,
                                   lsv_error *error) {
    *n = lsv_read_u32(reader);
    if (*n > LSV_MAX_TRIGGERS)
        return LSV_FAIL(error, LSV_ERROR_CORRUPT, "it has %zu triggers", *n);
    for (size_t i = 0; i < *n; i++) {
        int32_t type = 0;
        lsv_read_words(reader, &type, 1);
        if (type == LSV_TRIGGER_TOKEN) {
            list[i] = token_trigger(-1);
            lsv_read_words(reader, &list[i].token, 1);
        } else {
            const size_t length = lsv_read_count(reader, 1);
            list[i] = text_trigger(type, lsv_read_bytes(reader, length), length);
        }
    }
    return LSV_OK;
}
