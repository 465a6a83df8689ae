/* Random walks through the masks. A reader of its own parses each reply, as an engine would, and
 * checks the arguments against what the schemas say. */
#include "fixture.h"

#include <json_tokener.h>

#define TOOLS                                                                                       \
    "[{'name': 'move', 'strict': true, 'parameters': {'required': ['to', 'steps'], 'properties': {" \
    "'to': {'enum': ['up', 'a\\'b']}, 'steps': {'type': 'integer', 'minimum': 1, 'maximum': 9}, "   \
    "'why': {'type': 'string', 'maxLength': 20}}}}, {'name': 'move_on'}]"

static bool take(const char **at, const char *text) {
    const bool found = strncmp(*at, text, strlen(text)) == 0;
    *at += found ? strlen(text) : 0;
    return found;
}

static json_object *read_json(const char **at) {
    json_tokener *reader = json_tokener_new();
    json_object *value = json_tokener_parse_ex(reader, *at, (int)strlen(*at) + 1);
    if (json_tokener_get_error(reader) != json_tokener_success)
        fail_with("this is not JSON: %s", *at);
    *at += json_tokener_get_parse_end(reader);
    json_tokener_free(reader);
    return value;
}

/* The text up to `end`, which is skipped too. */
static json_object *read_until(const char **at, const char *end) {
    const char *found = strstr(*at, end);
    assert_non_null(found);
    json_object *text = json_object_new_string_len(*at, (int)(found - *at));
    *at = found + strlen(end);
    return text;
}

static void check_arguments(const char *name, json_object *arguments) {
    assert_true(json_object_is_type(arguments, json_type_object));
    if (strcmp(name, "move_on") == 0) {
        assert_int_equal(json_object_object_length(arguments), 0);
        return;
    }
    assert_string_equal(name, "move");
    const char *to = json_object_get_string(json_object_object_get(arguments, "to"));
    assert_true(to && (strcmp(to, "up") == 0 || strcmp(to, "a\"b") == 0));
    const double steps = json_object_get_double(json_object_object_get(arguments, "steps"));
    assert_true(steps >= 1 && steps <= 9 && steps == (int)steps);
    json_object *why = json_object_object_get(arguments, "why");
    assert_true(!why || json_object_is_type(why, json_type_string));
    int n_characters = 0;
    for (int i = 0; i < json_object_get_string_len(why); i++)
        n_characters += (json_object_get_string(why)[i] & 0xc0) != 0x80;
    assert_true(n_characters <= 20);
    assert_int_equal(json_object_object_length(arguments), why ? 3 : 2);
}

static void check_call(json_object *call, const char *key) {
    const char *name = json_object_get_string(json_object_object_get(call, "name"));
    assert_non_null(name);
    check_arguments(name, json_object_object_get(call, key));
}

/* ---- Each reads from where calls start, and returns how many it found ---- */

static size_t read_hermes(const char **at) {
    assert_true(take(at, "<tool_call>"));
    json_object *call = read_json(at);
    check_call(call, "arguments");
    json_object_put(call);
    assert_true(take(at, "</tool_call>"));
    return 1;
}

static size_t read_qwen(const char **at) {
    assert_true(take(at, "<tool_call>\n<function="));
    json_object *name = read_until(at, ">\n");
    json_object *arguments = json_object_new_object();
    while (take(at, "<parameter=")) {
        json_object *key = read_until(at, ">\n");
        json_object_object_add(arguments, json_object_get_string(key),
                               read_until(at, "\n</parameter>\n"));
        json_object_put(key);
    }
    assert_true(take(at, "</function>\n</tool_call>"));
    check_arguments(json_object_get_string(name), arguments);
    json_object_put(name);
    json_object_put(arguments);
    return 1;
}

static size_t read_llama(const char **at) {
    take(at, "<|python_tag|>");
    size_t n = 0;
    do {
        json_object *call = read_json(at);
        check_call(call, "parameters");
        json_object_put(call);
        n++;
    } while (take(at, ";"));
    return n;
}

static size_t read_mistral(const char **at) {
    assert_true(take(at, "[TOOL_CALLS]"));
    const bool is_list = **at == '[' || **at == ' ';
    json_object *head = is_list ? NULL : read_until(at, "[ARGS]");
    json_object *value = read_json(at);
    const size_t n = is_list ? json_object_array_length(value) : 1;
    for (size_t i = 0; is_list && i < n; i++)
        check_call(json_object_array_get_idx(value, i), "arguments");
    if (head) {
        const char *name = json_object_get_string(head);
        const char *id = strstr(name, "[CALL_ID]");
        check_arguments(printed("%.*s", id ? (int)(id - name) : (int)strlen(name), name), value);
    }
    json_object_put(head);
    json_object_put(value);
    return n;
}

/* ---- Walking ---- */

static lsv_token pick(rng *r, const uint32_t *mask, bool wants_end) {
    if (wants_end && mask[END / 32] >> END % 32 & 1)
        return END;
    /* Tags and punctuation come first half the time, so that calls start and get finished. */
    const bool prefers_pieces = rng_below(r, 2);
    lsv_token allowed[N_TOKENS];
    size_t n = 0;
    for (lsv_token token = N_TOKENS; token-- > 0 && !(prefers_pieces && token <= END && n > 0);)
        if (mask[token / 32] >> token % 32 & 1)
            allowed[n++] = token;
    if (n == 0)
        fail_with("a dead end");
    return allowed[rng_below(r, n)];
}

static const char *walk(lsv_matcher *matcher, rng *r) {
    static char reply[1 << 16];
    size_t used = 0;
    assert_ok(lsv_matcher_reset(matcher));
    for (size_t step = 0;; step++) {
        uint32_t mask[LSV_MASK_WORDS(N_TOKENS)];
        assert_ok(lsv_matcher_mask(matcher, mask, COUNT(mask)));
        const lsv_token token = pick(r, mask, step > 150);
        assert_ok(lsv_matcher_accept(matcher, token));
        reply[used] = '\0';
        if (token == END)
            return reply;
        size_t length;
        const char *piece = lsv_vocab_piece(vocab, token, &length);
        assert_true(used + length < sizeof reply);
        memcpy(reply + used, piece, length);
        used += length;
    }
}

static void check_walks(const char *format, const char *trigger, size_t (*read)(const char **)) {
    rng r = {1};
    for (int variant = 0; variant < 4; variant++) {
        const bool is_required = variant & 1, is_parallel = variant & 2;
        lsv_matcher *matcher = matcher_for(printed(
            "{'tool_call_format': '%s', 'tool_choice': '%s', 'parallel_tool_calls': %s, 'tools': " TOOLS
            "}",
            format, is_required ? "required" : "auto", is_parallel ? "true" : "false"));
        size_t most = 0;
        for (int i = 0; i < 40; i++) {
            const char *at = walk(matcher, &r);
            size_t n = is_required ? read(&at) : 0;
            for (const char *next; (next = strstr(at, trigger));) {
                at = next;
                n += read(&at);
            }
            if (is_required || (n > 0 && !is_parallel))
                assert_true(!*at || strcmp(at, "\n") == 0);
            most = n > most ? n : most;
        }
        assert_true(is_parallel ? most > 1 : most == 1);
        lsv_matcher_free(matcher);
    }
}

static void hermes(void **state) {
    (void)state;
    check_walks("hermes", "<tool_call>", read_hermes);
}

static void llama3_json(void **state) {
    (void)state;
    check_walks("llama3_json", "<|python_tag|>", read_llama);
}

static void mistral(void **state) {
    (void)state;
    check_walks("mistral", "[TOOL_CALLS]", read_mistral);
}

static void qwen3_coder(void **state) {
    (void)state;
    check_walks("qwen3_coder", "<tool_call>", read_qwen);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TOOL_TEST(hermes),
        TOOL_TEST(llama3_json),
        TOOL_TEST(mistral),
        TOOL_TEST(qwen3_coder),
    };
    return cmocka_run_group_tests(tests, make_vocab, free_vocab);
}
