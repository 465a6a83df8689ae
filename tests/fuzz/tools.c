/* The input is a byte of options, a JSON object, a NUL, and then a path to walk through its
 * grammar. The object has `tools` and `tool_choice`, or else is a structural tag. */
#include "dead_ends.h"

#include "json/parse.h"
#include "json/tools/tools.h"

static void check_note(void *user, const char *text) {
    (void)user;
    REQUIRE(text[0] && strlen(text) < LSV_MESSAGE_SIZE);
}

static void check_tag(void *user, const char *text, size_t length) {
    (void)user;
    REQUIRE(length > 0 && text[length] == '\0');
}

static bool write_root(lsv_rules *rules, json_object *json, uint8_t options) {
    static const char *const formats[] = {"hermes", "llama3_json", "mistral", "qwen3_coder"};
    const lsv_tag_visitor tags = {check_tag, NULL};
    const lsv_tool_request request = {json_object_object_get(json, "tools"),
                                      json_object_object_get(json, "tool_choice"),
                                      formats[options & 3], options & 4, NULL};
    if (request.tools)
        return lsv_write_tool_calls(rules, &request, tags);
    lsv_write_structural_tag(rules, json, tags);
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    input in = {data, size};
    const uint8_t options = take_byte(&in);
    const input source = take_until(&in, '\0');
    char message[LSV_MESSAGE_SIZE];
    json_object *json;
    if (lsv_json_read((const char *)source.data, source.left, &(lsv_json_budget){.bytes = SIZE_MAX},
                      &json, message) != LSV_OK)
        return 0;
    lsv_schema_params params = LSV_SCHEMA_PARAMS_INIT;
    params.note = check_note;
    params.lenient = options & 8;
    params.whitespace = options >> 4 & 1;
    lsv_rules *rules = lsv_rules_new(&params);
    const bool wrote = write_root(rules, json, options);
    json_object_put(json);

    size_t length;
    const char *text = lsv_rules_text(rules, &length);
    REQUIRE(text ? wrote : lsv_rules_message(rules)[0]);
    lsv_grammar *grammar = NULL;
    /* No text of the user's can break the notation. */
    if (text)
        REQUIRE(lsv_grammar_new(toy_vocab(), text, length, NULL, &grammar, NULL, 0) !=
                LSV_ERROR_SYNTAX);
    if (grammar)
        require_no_dead_end(grammar, in);
    lsv_grammar_free(grammar);
    lsv_rules_free(rules);
    return 0;
}
