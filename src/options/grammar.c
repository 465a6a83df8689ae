/* The chain's grammar: GBNF as it was given, or made from a format or from tools. */
#include "base/memory.h"
#include "base/text.h"
#include "chain/access.h"
#include "options/build.h"

#include <logitsieve/grammar.h>
#include <logitsieve/text.h>

#include <string.h>

/* Until it is compiled, the build's list holds the preserved tokens. A grammar that we made yields
 * to one that the engine adds, and `made_from` names its option. */
static lsv_status compile_and_add(lsv_build *build, const char *text, size_t length,
                                  lsv_grammar_params params, const char *made_from) {
    params.preserved_tokens = build->list.tokens;
    params.n_preserved_tokens = build->list.n_tokens;
    params.cache_limit = (size_t)lsv_integer(build->options, OPT_CACHE_LIMIT);
    params.memory_limit = build->limits.memory;
    params.work_limit = build->limits.work;
    lsv_grammar *grammar;
    lsv_error message;
    lsv_status status =
        lsv_grammar_new_with(lsv_chain_vocab(build->chain), text, length, &params, build->allocator,
                             &grammar, message.text, sizeof message.text);
    if (status != LSV_OK)
        return LSV_FAIL(build->error, status, "%s", message.text);
    status = lsv_spend_on_grammar(build, grammar);
    if (status == LSV_OK)
        status = made_from ? lsv_chain_add_fallback_grammar(build->chain, grammar, made_from)
                           : lsv_chain_add_grammar(build->chain, grammar);
    lsv_grammar_free(grammar);
    return status;
}

static void drop_line_and_column(lsv_error *error) {
    const char *colon = strstr(error->text, ": ");
    if (colon && strncmp(error->text, "line ", strlen("line ")) == 0)
        lsv_error_write(error, "%s", colon + 2);
}

/* A place or a rule in the text that we wrote would only mislead. A compiler's grammar has a fault
 * in its syntax only if it is the user's own. */
static lsv_status add_made(lsv_build *build, const char *text, size_t length, lsv_option option) {
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.bar_control_tokens = 1;
    const lsv_status status =
        compile_and_add(build, text, length, params, lsv_spelling(build->options, option));
    if (status == LSV_ERROR_EMPTY)
        lsv_error_write(build->error, "no text matches it");
    else if (status != LSV_OK &&
             (status != LSV_ERROR_SYNTAX || !lsv_option_rows[option].holds_json))
        drop_line_and_column(build->error);
    return lsv_for_option(build, option, status);
}

/* ---- GBNF ---- */

static lsv_status add_lazy(lsv_build *build, const lsv_item *source, lsv_grammar_params params) {
    const lsv_items list = lsv_items_of(build->options, OPT_GRAMMAR_TRIGGERS);
    if (list.n == 0)
        return LSV_FAIL(build->error, LSV_ERROR_ARGUMENT,
                        "grammar_lazy needs at least one trigger in grammar_triggers");
    lsv_trigger *triggers = lsv_allocate(build->allocator, list.n, sizeof *triggers);
    if (!triggers)
        return LSV_FAIL_MEMORY(build->error);
    for (size_t i = 0; i < list.n; i++) {
        const lsv_item *item = &list.items[i];
        triggers[i] = (lsv_trigger){sizeof *triggers, item->text, item->length,
                                    (int32_t)item->number, item->text ? -1 : item->tokens[0]};
    }
    params.lazy = 1;
    params.triggers = triggers;
    params.n_triggers = list.n;
    const lsv_status status = compile_and_add(build, source->text, source->length, params, NULL);
    lsv_release(build->allocator, triggers);
    return status;
}

static lsv_status add_gbnf(lsv_build *build, lsv_option option) {
    const lsv_options *options = build->options;
    LSV_TRY(lsv_check_option(build, OPT_GRAMMAR_START_RULE));
    LSV_TRY(lsv_check_option(build, OPT_GRAMMAR_BARS_CONTROL_TOKENS));
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    if (lsv_is_given(options, OPT_GRAMMAR_START_RULE))
        params.start_rule = lsv_sole_item(options, OPT_GRAMMAR_START_RULE)->text;
    params.bar_control_tokens = lsv_flag(options, OPT_GRAMMAR_BARS_CONTROL_TOKENS);
    const lsv_item *source = lsv_sole_item(options, option);
    const char *yields_as =
        lsv_option_rows[option].was_passed_over ? lsv_spelling(options, option) : NULL;
    return lsv_for_option(
        build, option,
        build->pipeline.lazy_grammar
            ? add_lazy(build, source, params)
            : compile_and_add(build, source->text, source->length, params, yields_as));
}

/* ---- Patterns and choices ---- */

/* With a null `text`, it only counts. */
typedef struct grammar_text {
    char *text;
    size_t length;
} grammar_text;

static void put(grammar_text *out, const char *bytes, size_t length) {
    if (out->text)
        memcpy(out->text + out->length, bytes, length);
    out->length += length;
}

static void put_string(grammar_text *out, const char *text) {
    put(out, text, strlen(text));
}

static void put_literal(grammar_text *out, const lsv_item *item) {
    static const char digits[] = "0123456789ABCDEF";
    put_string(out, "\"");
    for (size_t i = 0; i < item->length; i++) {
        const unsigned char c = (unsigned char)item->text[i];
        if (c == '"' || c == '\\')
            put(out, (const char[]){'\\', (char)c}, 2);
        else if (c < ' ')
            put(out, (const char[]){'\\', 'x', digits[c >> 4], digits[c & 15]}, 4);
        else
            put(out, &item->text[i], 1);
    }
    put_string(out, "\"");
}

static void put_root(grammar_text *out, lsv_items texts, bool is_pattern) {
    put_string(out, is_pattern ? "root ::= @text(match(" : "root ::= (");
    for (size_t i = 0; i < texts.n; i++) {
        put_string(out, i > 0 ? " | " : "");
        put_literal(out, &texts.items[i]);
    }
    put_string(out, is_pattern ? "))" : ")");
}

static lsv_status add_pattern_or_choice(lsv_build *build, lsv_option option) {
    const lsv_items texts = lsv_items_of(build->options, option);
    const bool is_pattern = lsv_option_rows[option].type == LSV_OPTION_STRING;
    grammar_text out = {NULL, 0};
    put_root(&out, texts, is_pattern);
    out = (grammar_text){lsv_allocate(build->allocator, out.length, 1), 0};
    if (!out.text)
        return LSV_FAIL_MEMORY(build->error);
    put_root(&out, texts, is_pattern);
    const lsv_status status = add_made(build, out.text, out.length, option);
    lsv_release(build->allocator, out.text);
    return status;
}

/* ---- Schemas and tools ---- */

/* The option that messages and notes name. */
static lsv_option source_of(const lsv_pipeline *pipeline) {
    return pipeline->format == NO_FORMAT ? OPT_TOOLS : pipeline->format;
}

/* The list has gained the tags' tokens, which the engine needs in the text to parse a call. */
static lsv_status add_with_tags(lsv_build *build, const char *text, size_t length) {
    const lsv_sequences *list = &build->list;
    if (list->n > 0)
        LSV_TRY(lsv_chain_add_preserved_tokens(build->chain, list->tokens, list->n_tokens));
    return add_made(build, text, length, source_of(&build->pipeline));
}

static bool holds_end_of_reasoning(const lsv_build *build, lsv_text tag) {
    enum {
        LONGEST_END = 256 /* far above any model's, and it bounds the search */
    };
    const lsv_items ends = lsv_items_of(build->options, OPT_REASONING_BUDGET_END_TAGS);
    if (ends.n == 0 || ends.items[0].length > LONGEST_END)
        return false;
    const lsv_text end = lsv_text_stripped((lsv_text){ends.items[0].text, ends.items[0].length});
    for (size_t at = 0; end.length > 0 && at + end.length <= tag.length; at++)
        if (memcmp(tag.bytes + at, end.bytes, end.length) == 0)
            return true;
    return false;
}

/* An lsv_compiled_visitor. */
static lsv_status take_compiled(void *user, lsv_compiled_part what, const char *text,
                                size_t length) {
    lsv_build *build = user;
    switch (what) {
    case LSV_COMPILED_GRAMMAR:
        return add_with_tags(build, text, length);
    case LSV_COMPILED_TAG:
        LSV_TRY(
            lsv_for_option(build, source_of(&build->pipeline), lsv_spend_on_text(build, length)));
        build->format_has_reasoning |= holds_end_of_reasoning(build, (lsv_text){text, length});
        return lsv_append_text_if_possible(build, text, length, true, &(size_t){0});
    default:
        return lsv_chain_add_note(build->chain, "%.*s",
                                  (int)(length < LSV_NOTE_SIZE ? length : LSV_NOTE_SIZE), text);
    }
}

static lsv_status add_compiled(lsv_build *build) {
    const lsv_options *options = build->options;
    const lsv_pipeline *pipeline = &build->pipeline;
    const lsv_option last = pipeline->tools ? OPT_TOOL_CALL_FORMAT : OPT_SCHEMA_LENIENT;
    for (lsv_option option = OPT_SCHEMA_ANY_KEY_ORDER; option <= last; option++)
        LSV_TRY(lsv_check_option(build, option));
    if (!options->compiler)
        return LSV_FAIL(build->error, LSV_ERROR_UNSUPPORTED,
                        "%s needs logitsieve-json: read the options with lsv_options_read_json",
                        lsv_spelling(options, source_of(pipeline)));
    const char *format =
        pipeline->format == NO_FORMAT ? NULL : lsv_spelling(options, pipeline->format);
    return options->compiler(options, format, pipeline->tools, take_compiled, build,
                             build->error->text);
}

/* ---- Which of them ---- */

static lsv_status note_that_neither_acts(lsv_build *build, const char *reason) {
    if (build->pipeline.format != NO_FORMAT)
        LSV_TRY(lsv_note_no_effect(build, build->pipeline.format, reason));
    return build->pipeline.tools ? lsv_note_no_effect(build, OPT_TOOLS, reason) : LSV_OK;
}

lsv_status lsv_add_grammar(lsv_build *build) {
    if (!lsv_is_constrained(&build->pipeline))
        return LSV_OK;
    const lsv_option source = source_of(&build->pipeline);
    if ((!lsv_is_gbnf(source) || source == OPT_GRAMMAR_STRING) &&
        lsv_chain_has_grammar(build->chain))
        return note_that_neither_acts(build, "a grammar beats it");
    if (!lsv_chain_vocab(build->chain) && lsv_option_rows[source].was_passed_over)
        return note_that_neither_acts(build, LSV_NO_VOCAB);
    if (!lsv_chain_vocab(build->chain))
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB, "%s: " LSV_NO_VOCAB,
                        lsv_spelling(build->options, source));
    LSV_TRY(lsv_check_option(build, source));
    LSV_TRY(lsv_list_preserved_tokens(build));
    if (lsv_is_gbnf(source))
        return add_gbnf(build, source);
    return lsv_option_rows[source].holds_json ? add_compiled(build)
                                              : add_pattern_or_choice(build, source);
}
