/* The input is a byte for the dialect and strictness, and then JSON documents with NUL between:
 * the request, the server's settings and the model's. */
#include <logitsieve/json.h>

#include "fuzz.h"

static char *json_of(lsv_options *options) {
    size_t size;
    REQUIRE_OK(lsv_options_write_json(options, NULL, 0, &size));
    char *text = malloc(size);
    REQUIRE(text);
    REQUIRE_OK(lsv_options_write_json(options, text, size, &size));
    REQUIRE(strlen(text) + 1 == size);
    return text;
}

static void require_json(lsv_options *options, const char *expected) {
    char *text = json_of(options);
    REQUIRE(strcmp(text, expected) == 0);
    free(text);
}

static void read_layer(lsv_options *options, lsv_layer layer, input document) {
    char *before = json_of(options);
    char *text = exact_copy(document);
    if (lsv_options_read_json(options, layer, text, document.left) != LSV_OK) {
        REQUIRE(lsv_options_error(options)[0]);
        require_json(options, before);
    }
    free(text);
    free(before);
}

/* What is written reads back as the same values. */
static lsv_options *reread(lsv_options *options) {
    lsv_options *again;
    char *text = json_of(options);
    REQUIRE_OK(lsv_options_new(lsv_options_dialect(options), &again));
    REQUIRE_OK(lsv_options_read_json(again, LSV_LAYER_SERVER, text, strlen(text)));
    require_json(again, text);
    free(text);
    return again;
}

/* Equal values give equal chains. */
static void configure_both(const lsv_options *options, const lsv_options *again) {
    lsv_chain *chain = toy_chain(), *twin = toy_chain();
    const lsv_token prompt[] = {'a', 'b', '\n', 'a', 'b', TOY_THINK, 'a'};
    REQUIRE_OK(lsv_chain_seed(chain, 1, 0));
    REQUIRE_OK(lsv_chain_prompt(chain, prompt, COUNT(prompt)));
    REQUIRE_OK(lsv_chain_copy(twin, chain));
    const snapshot before = snapshot_of(chain);
    const lsv_status status = lsv_chain_configure(chain, options);
    REQUIRE(lsv_chain_configure(twin, again) == status);
    if (status == LSV_OK) {
        const snapshot after = snapshot_of(chain);
        REQUIRE(chain_matches(twin, after));
        free(after.bytes);
        char note[LSV_NOTE_SIZE];
        for (size_t i = 0; lsv_chain_note(chain, i, note); i++)
            REQUIRE(strlen(note) > 0);
        exercise_chain(chain);
    } else {
        REQUIRE(lsv_chain_error(chain)[0] && chain_matches(chain, before));
    }
    free(before.bytes);
    lsv_chain_free(twin);
    lsv_chain_free(chain);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const dialects[] = {"neutral", "llama.cpp", "transformers", "vllm"};
    input in = {data, size};
    const uint8_t choice = take_byte(&in);
    lsv_options *options;
    REQUIRE_OK(lsv_options_new(dialects[choice % 4], &options));
    REQUIRE_OK(lsv_options_set_strict(options, choice & 4));
    for (int layer = LSV_LAYER_REQUEST; layer >= LSV_LAYER_MODEL && in.left > 0; layer--)
        read_layer(options, (lsv_layer)layer, take_until(&in, '\0'));

    char note[LSV_NOTE_SIZE];
    bool has_fault = false;
    for (size_t i = 0; lsv_options_note(options, i, note); i++) {
        REQUIRE(strlen(note) > 0);
        has_fault |= !strstr(note, "no effect") && !strstr(note, "out of range");
    }
    lsv_options *again = reread(options);
    /* A fault that reading put off is not written. */
    configure_both(options, has_fault ? options : again);
    lsv_options_free(again);
    lsv_options_free(options);
    return 0;
}
