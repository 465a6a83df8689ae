#include "fixture.h"

#include "json/parse.h"
#include "json/schema/builder.h"

lsv_vocab *vocab;
lsv_schema_params params;
char messages[4096];
size_t source_bytes, schema_work, core_bytes;

static int32_t tokenize(void *user, const char *text, size_t length, bool special,
                        lsv_token *tokens, int32_t capacity) {
    (void)user;
    int32_t n = 0;
    for (size_t at = 0, longest; at < length; at += longest, n++) {
        lsv_token best = (unsigned char)text[at];
        longest = 1;
        for (lsv_token token = special ? END + 1 : TURN + 1; token < N_TOKENS; token++) {
            size_t size;
            const char *piece = lsv_vocab_piece(vocab, token, &size);
            if (size > longest && size <= length - at && memcmp(piece, text + at, size) == 0) {
                best = token;
                longest = size;
            }
        }
        if (n < capacity)
            tokens[n] = best;
    }
    return n;
}

int make_vocab(void **state) {
    (void)state;
    const char *pieces[N_TOKENS] = {[END] = "<|end|>",
                                    "<tool_call>",
                                    "</tool_call>",
                                    "<|python_tag|>",
                                    "[TOOL_CALLS]",
                                    "[CALL_ID]",
                                    "[ARGS]",
                                    "<arg_key>",
                                    "<think>",
                                    "</think>",
                                    "<|turn|>",
                                    "{\"",
                                    "\":",
                                    "\",",
                                    "\"}",
                                    "}}",
                                    "}}\n",
                                    "\"}}",
                                    " \"",
                                    "name",
                                    "arguments",
                                    "parameters",
                                    ">\n",
                                    "\n</",
                                    "parameter",
                                    "function",
                                    "[{\"",
                                    "}]",
                                    ".\n<",
                                    "\xc3\xa9"};
    char bytes[END];
    size_t lengths[N_TOKENS];
    for (int i = 0; i < N_TOKENS; i++) {
        if (i < END) {
            bytes[i] = (char)i;
            pieces[i] = &bytes[i];
        }
        lengths[i] = i < END ? 1 : strlen(pieces[i]);
    }
    lsv_token control[TURN - END + 1];
    for (size_t i = 0; i < COUNT(control); i++)
        control[i] = END + (lsv_token)i;
    assert_ok(lsv_vocab_new(pieces, lengths, N_TOKENS, &vocab));
    assert_ok(lsv_vocab_set_eog(vocab, control, 1));
    assert_ok(lsv_vocab_set_control(vocab, control, COUNT(control)));
    assert_ok(lsv_vocab_set_tokenizer(vocab, tokenize, NULL));
    return 0;
}

int free_vocab(void **state) {
    (void)state;
    lsv_vocab_free(vocab);
    return 0;
}

size_t split(const char *text, bool into_bytes, lsv_token tokens[1024]) {
    const size_t length = strlen(text);
    assert_true(length <= 1024);
    for (size_t i = 0; i < length; i++)
        tokens[i] = (unsigned char)text[i];
    return into_bytes ? length : (size_t)tokenize(NULL, text, length, true, tokens, 1024);
}

static void take_note(void *user, const char *text) {
    (void)user;
    const size_t length = strlen(messages);
    snprintf(messages + length, sizeof messages - length, "%s\n", text);
}

int reset_params(void **state) {
    (void)state;
    params = (lsv_schema_params)LSV_SCHEMA_PARAMS_INIT;
    params.note = take_note;
    return 0;
}

const char *printed(const char *format, ...) {
    static char texts[4][4096];
    static size_t n;
    char *text = texts[n++ % COUNT(texts)];
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, sizeof *texts, format, arguments);
    va_end(arguments);
    assert_true(length < (int)sizeof *texts);
    return text;
}

char *with_quotes(const char *text) {
    char *copy = NEW_ARRAY(char, strlen(text) + 1);
    for (size_t i = 0; text[i]; i++)
        copy[i] = text[i] == '\'' ? '"' : text[i];
    return copy;
}

json_object *parsed(const char *text) {
    char message[LSV_MESSAGE_SIZE];
    char *json = with_quotes(text);
    json_object *value;
    if (lsv_json_read(json, strlen(json), &(lsv_json_budget){.bytes = SIZE_MAX}, &value, message) !=
        LSV_OK)
        fail_with("%.400s: %s", text, message);
    free(json);
    return value;
}

/* ---- Compiling ---- */

static void preserve(void *user, const char *text, size_t length) {
    bool *is_preserved = user;
    lsv_token tokens[64];
    const int32_t n = tokenize(NULL, text, length, true, tokens, COUNT(tokens));
    for (int32_t i = 0; i < n && i < (int32_t)COUNT(tokens); i++)
        is_preserved[tokens[i]] = true;
}

static bool write_request(lsv_rules *rules, json_object *json, lsv_tag_visitor tags) {
    json_object *format = json_object_object_get(json, "tool_call_format");
    if (!format) {
        lsv_write_structural_tag(rules, json, tags);
        return true;
    }
    json_object *parallel = json_object_object_get(json, "parallel_tool_calls");
    json_object *schema = json_object_object_get(json, "answer");
    const lsv_rule_name answer =
        schema ? lsv_rules_add_schema(rules, schema, "answer", 0) : (lsv_rule_name){""};
    const lsv_tool_request request = {
        json_object_object_get(json, "tools"), json_object_object_get(json, "tool_choice"),
        json_object_get_string(format), !parallel || json_object_get_boolean(parallel),
        schema ? answer.text : NULL};
    return lsv_write_tool_calls(rules, &request, tags);
}

static void *allocate(void *user, size_t bytes) {
    (void)user;
    core_bytes += bytes;
    return malloc(bytes);
}

static void release(void *user, void *memory) {
    (void)user;
    free(memory);
}

static lsv_status compile_source(const char *source, const bool *is_preserved,
                                 lsv_grammar **grammar) {
    static const lsv_allocator counted = {sizeof counted, allocate, release, NULL};
    lsv_token preserved[N_TOKENS];
    lsv_grammar_params given = LSV_GRAMMAR_PARAMS_INIT;
    given.bar_control_tokens = 1;
    given.preserved_tokens = preserved;
    for (lsv_token token = 0; token < N_TOKENS; token++)
        if (is_preserved[token])
            preserved[given.n_preserved_tokens++] = token;
    char message[LSV_MESSAGE_SIZE];
    core_bytes = 0;
    const lsv_status status = lsv_grammar_new_with(vocab, source, source_bytes, &given, &counted,
                                                   grammar, message, sizeof message);
    if (status != LSV_OK)
        take_note(NULL, message);
    return status;
}

lsv_status compile(const char *request, lsv_grammar **grammar) {
    *grammar = NULL;
    messages[0] = '\0';
    bool is_preserved[N_TOKENS] = {false};
    json_object *json = parsed(request);
    lsv_rules *rules = lsv_rules_new(&params);
    const bool wrote = write_request(rules, json, (lsv_tag_visitor){preserve, is_preserved});
    const char *source = lsv_rules_text(rules, &source_bytes);
    schema_work = rules->work;
    lsv_status status = lsv_rules_status(rules);
    if (status != LSV_OK)
        take_note(NULL, lsv_rules_message(rules));
    else if (wrote)
        status = compile_source(source, is_preserved, grammar);
    lsv_rules_free(rules);
    json_object_put(json);
    return status;
}

lsv_matcher *matcher_for(const char *request) {
    lsv_grammar *grammar;
    if (compile(request, &grammar) != LSV_OK)
        fail_with("%.600s is refused: %s", request, messages);
    lsv_matcher *matcher;
    assert_ok(lsv_matcher_new(grammar, &matcher));
    lsv_grammar_free(grammar);
    return matcher;
}

/* ---- Checks ---- */

bool takes(lsv_matcher *matcher, const lsv_token *tokens, size_t n) {
    assert_ok(lsv_matcher_reset(matcher));
    for (size_t i = 0; i <= n; i++) {
        const lsv_token token = i < n ? tokens[i] : END;
        uint32_t mask[LSV_MASK_WORDS(N_TOKENS)];
        assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
        if (!(mask[token / 32] >> token % 32 & 1))
            return false;
        assert_ok(lsv_matcher_accept(matcher, token));
    }
    return true;
}

static void check_list(lsv_matcher *matcher, const char *request, const char *list, bool is_valid) {
    char *texts = list ? with_quotes(list) : NULL;
    for (char *text = texts, *next; text; text = next) {
        char *bar = strstr(text, " | ");
        next = bar ? bar + strlen(" | ") : NULL;
        if (bar)
            *bar = '\0';
        for (int into_bytes = 0; into_bytes < 2; into_bytes++) {
            lsv_token tokens[1024];
            if (takes(matcher, tokens, split(text, into_bytes, tokens)) != is_valid)
                fail_with("%.600s %s, as %s: %s", request, is_valid ? "refuses" : "takes",
                          into_bytes ? "bytes" : "tokens", text);
        }
    }
    free(texts);
}

void check(const char *request, const char *valid, const char *invalid) {
    lsv_matcher *matcher = matcher_for(request);
    check_list(matcher, request, valid, true);
    check_list(matcher, request, invalid, false);
    lsv_matcher_free(matcher);
}

void check_noted(const char *part) {
    char *quoted = with_quotes(part);
    if (!strstr(messages, quoted))
        fail_with("%s is not in: %s", quoted, messages);
    free(quoted);
}

void check_refused(const char *request, lsv_status status, const char *message_part) {
    lsv_grammar *grammar;
    const lsv_status got = compile(request, &grammar);
    if (got != status)
        fail_with("%.600s gives status %d, not %d: %s", request, got, status, messages);
    check_noted(message_part);
}
