#include "fixture.h"

#include <logitsieve/json.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77
};

model load_test_model(void) {
    const char *path = getenv("LSV_MODEL");
    if (!path)
        path = SOURCE_ROOT "/.deps/model.gguf";
    if (access(path, F_OK) != 0) {
        printf("skipped: there is no %s; run ./run setup model\n", path);
        exit(EXIT_SKIPPED);
    }
    return model_load(path);
}

token_list tokenize_request(const model *m, const char *text) {
    llama_chat_message message = {"user", text};
    return model_has_chat_template(m) ? model_tokenize_chat(m, (chat){&message, 1})
                                      : model_tokenize(m, text);
}

lsv_options *options_of(const char *settings) {
    lsv_options *options;
    assert_ok(lsv_options_new("neutral", &options));
    if (lsv_options_read_json(options, LSV_LAYER_REQUEST, settings, strlen(settings)) != LSV_OK)
        fail_with("%s: %s", settings, lsv_options_error(options));
    return options;
}

lsv_chain *chain_of(const model *m, const char *settings, token_list prompt) {
    lsv_options *options = options_of(settings);
    lsv_chain *chain;
    assert_ok(lsv_chain_new(m->n_vocab, &chain));
    assert_ok(lsv_chain_set_vocab(chain, m->vocab));
    assert_ok(lsv_chain_configure(chain, options));
    assert_ok(lsv_chain_prompt(chain, prompt.ids, prompt.n));
    lsv_options_free(options);
    return chain;
}
