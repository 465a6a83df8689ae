#include "puppet.h"

#include <gguf.h>

#include "support/support.h"

static void print_only_errors(enum ggml_log_level level, const char *text, void *unused) {
    (void)unused;
    if (level == GGML_LOG_LEVEL_ERROR)
        fputs(text, stderr);
}

/* Every weight is about 0.01. */
static void fill_tensor(struct ggml_tensor *tensor, void *unused) {
    (void)unused;
    ggml_backend_tensor_memset(tensor, 0x3c, 0, ggml_nbytes(tensor));
}

static struct llama_model *weights_for(int32_t n_vocab) {
    struct gguf_context *metadata = gguf_init_empty();
    gguf_set_val_str(metadata, "general.architecture", "llama");
    gguf_set_val_str(metadata, "tokenizer.ggml.model", "no_vocab");
    gguf_set_val_u32(metadata, "llama.vocab_size", (uint32_t)n_vocab);
    gguf_set_val_u32(metadata, "llama.context_length", 256);
    gguf_set_val_u32(metadata, "llama.embedding_length", 8);
    gguf_set_val_u32(metadata, "llama.feed_forward_length", 8);
    gguf_set_val_u32(metadata, "llama.block_count", 1);
    gguf_set_val_u32(metadata, "llama.attention.head_count", 1);
    gguf_set_val_f32(metadata, "llama.attention.layer_norm_rms_epsilon", 1e-5f);
    struct llama_model_params params = llama_model_default_params();
    params.n_gpu_layers = 1; /* the output's, if there is a GPU */
    struct llama_model *weights = llama_model_init_from_user(metadata, fill_tensor, NULL, params);
    gguf_free(metadata);
    assert_non_null(weights);
    return weights;
}

/* libllama asks whether to stop after each tensor, and calls again when it has. */
static bool replace_logits(struct ggml_tensor *tensor, bool is_asking, void *user) {
    puppet *p = user;
    if (is_asking)
        return strcmp(ggml_get_name(tensor), "result_output") == 0;
    ggml_backend_tensor_set(tensor, p->rows, 0, ggml_nbytes(tensor));
    p->rows += ggml_nelements(tensor);
    return true;
}

void puppet_init(puppet *p, int32_t n_vocab, struct llama_context_params params) {
    llama_log_set(print_only_errors, NULL);
    llama_backend_init();
    p->weights = weights_for(n_vocab);
    params.n_ctx = 256;
    params.n_threads = params.n_threads_batch = 1;
    params.kv_unified = true;
    params.op_offload = false;
    params.flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
    params.cb_eval = replace_logits;
    params.cb_eval_user_data = p;
    p->context = llama_init_from_model(p->weights, params);
    assert_non_null(p->context);
}

void puppet_free(puppet *p) {
    llama_free(p->context);
    llama_model_free(p->weights);
}

void puppet_decode(puppet *p, llama_seq_id first, int32_t n, const float *rows) {
    llama_batch batch = llama_batch_init(n, 0, 1);
    for (int32_t i = 0; i < n; i++) {
        batch.token[i] = 0;
        batch.pos[i] = 0;
        batch.n_seq_id[i] = 1;
        batch.seq_id[i][0] = first + i;
        batch.logits[i] = true;
    }
    batch.n_tokens = n;
    p->rows = rows;
    llama_memory_clear(llama_get_memory(p->context), false);
    assert_int_equal(llama_decode(p->context, batch), 0);
    llama_batch_free(batch);
}
