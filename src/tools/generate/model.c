#include "model.h"

#include <errno.h>
#include <logitsieve/llama_adapter.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fatal.h"

static void print_only_errors(enum ggml_log_level level, const char *text, void *unused) {
    (void)unused;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

model model_load(const char *path) {
    if (access(path, R_OK) != 0)
        die("%s: %s", path, strerror(errno));
    llama_log_set(print_only_errors, NULL);
    llama_backend_init();
    model m = {.weights = llama_model_load_from_file(path, llama_model_default_params())};
    if (!m.weights)
        die("%s: libllama cannot load it as a GGUF model", path);
    if (llama_model_has_encoder(m.weights))
        die("%s: it has an encoder, and this program runs only decoders", path);
    m.llama_vocab = llama_model_get_vocab(m.weights);
    must(lsv_llama_vocab_new(m.llama_vocab, &m.vocab));
    m.n_vocab = lsv_vocab_size(m.vocab);
    return m;
}

void model_unload(model *m) {
    llama_free(m->context);
    lsv_vocab_free(m->vocab);
    llama_model_free(m->weights);
}

bool model_has_chat_template(const model *m) {
    return llama_model_chat_template(m->weights, NULL) != NULL;
}

token_list model_tokenize(const model *m, const char *text) {
    const int32_t length = (int32_t)strlen(text);
    const int32_t n = -llama_tokenize(m->llama_vocab, text, length, NULL, 0, true, true);
    const token_list tokens = {NEW_ARRAY(lsv_token, n), (size_t)n};
    llama_tokenize(m->llama_vocab, text, length, tokens.ids, n, true, true);
    return tokens;
}

static char *apply_template(const model *m, chat c, bool opens_reply) {
    const char *template = llama_model_chat_template(m->weights, NULL);
    const int32_t length =
        llama_chat_apply_template(template, c.messages, c.n, opens_reply, NULL, 0);
    if (length < 0)
        die("libllama does not know this model's chat template: use --raw");
    char *text = NEW_ARRAY(char, length + 1);
    llama_chat_apply_template(template, c.messages, c.n, opens_reply, text, length);
    return text;
}

token_list model_tokenize_chat(const model *m, chat c) {
    char *text = apply_template(m, c, true);
    const token_list tokens = model_tokenize(m, text);
    free(text);
    return tokens;
}

char *model_generation_prompt(const model *m, chat c) {
    char *closed = apply_template(m, c, false), *opened = apply_template(m, c, true);
    size_t n_shared = 0;
    while (closed[n_shared] && closed[n_shared] == opened[n_shared])
        n_shared++;
    memmove(opened, opened + n_shared, strlen(opened + n_shared) + 1);
    free(closed);
    return opened;
}

void model_start(model *m, size_t n_tokens, int32_t n_threads) {
    struct llama_context_params params = llama_context_default_params();
    params.n_ctx = (uint32_t)n_tokens;
    params.n_threads = params.n_threads_batch = n_threads;
    llama_free(m->context);
    m->context = llama_init_from_model(m->weights, params);
    if (!m->context)
        die("libllama cannot make a context of %zu tokens", n_tokens);
}

const float *model_decode(const model *m, lsv_token *tokens, size_t n) {
    const size_t most = llama_n_batch(m->context);
    for (size_t done = 0; done < n; done += most) {
        const int32_t count = (int32_t)(n - done < most ? n - done : most);
        const int32_t status = llama_decode(m->context, llama_batch_get_one(tokens + done, count));
        if (status != 0)
            die("llama_decode failed with %d", status);
    }
    const float *logits = llama_get_logits_ith(m->context, -1);
    if (!logits)
        die("the model gives no logits");
    return logits;
}

bool model_can_truncate(const model *m) {
    return !llama_model_is_recurrent(m->weights) && !llama_model_is_hybrid(m->weights);
}

void model_truncate(const model *m, size_t n) {
    if (!llama_memory_seq_rm(llama_get_memory(m->context), 0, (llama_pos)n, -1))
        die("this model cannot take tokens back: use --backtrack false");
}
