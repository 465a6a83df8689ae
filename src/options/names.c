#include "options/names.h"

#include "base/structs.h"

#include <string.h>

/* clang-format off */
const char *const lsv_known_fields[] = {
    /* Input */
    "model", "prompt", "messages", "input", "instructions", "system", "system_prompt", "template",
    "suffix", "raw", "images", "image_data", "context", "input_prefix", "input_suffix",
    "input_extra", "modalities", "audio", "prediction", "documents",
    "add_special_tokens", "truncate_prompt_tokens",
    /* Stopping and time limits */
    "max_tokens", "max_completion_tokens",
    "max_output_tokens", "n_predict", "num_predict", "n_indent",
    "t_max_predict_ms", "t_max_prompt_ms", "max_time", "timeout", "best_of",
    /* Context, cache and hardware */
    "n_keep", "num_keep", "n_discard", "cache_prompt", "n_cache_reuse", "id_slot", "lora",
    "keep_alive", "cache_salt", "prompt_cache_key", "prompt_cache_retention", "use_cache",
    "cache_implementation", "truncate", "shift", "n_ctx", "num_ctx", "num_batch", "num_gpu",
    "main_gpu", "num_thread", "numa", "use_mmap", "use_mlock", "low_vram", "vocab_only",
    /* Speculation */
    "draft_num_predict", "speculative", "speculative.n_max", "speculative.n_min",
    "speculative.p_min", "speculative.type", "speculative.ngram_size_n",
    "speculative.ngram_size_m", "speculative.ngram_min_hits",
    /* The response */
    "stream", "stream_options", "sse_ping_interval", "return_tokens", "return_progress",
    "timings_per_token", "response_fields", "verbose", "echo", "prompt_logprobs", "detokenize",
    "skip_special_tokens", "spaces_between_special_tokens", "include_stop_str_in_output",
    "return_token_ids", "output_attentions", "output_hidden_states", "output_scores",
    "return_dict_in_generate",
    /* Chat */
    "chat_format", "chat_parser", "chat_template", "chat_template_kwargs", "reasoning_format",
    "reasoning_effort", "think", "add_generation_prompt", "parse_tool_calls",
    "continue_final_message", "grammar_type",
    /* Accounts and files */
    "type", "user", "metadata", "store", "service_tier", "speed", "safety_identifier", "priority",
    "request_id", "transformers_version", "_from_model_config",
    /* OpenAI's and Anthropic's */
    "verbosity", "web_search_options", "prompt_cache_options", "moderation", "access_programs",
    "background", "background_options", "context_management", "conversation", "image", "include",
    "max_tool_calls", "previous_response_id", "reasoning", "storage_routing", "truncation",
    "thinking",
    /* Ollama's */
    "f16_kv", "logits_all", "embedding_only", "width", "height", "steps",
    /* vLLM's */
    "include_reasoning", "truncation_side", "prompt_embeds", "logprob_token_ids", "session_id",
    "media_io_kwargs", "mm_processor_kwargs", "mm_payload", "return_mm_kwargs", "vllm_xargs",
    "return_tokens_as_token_ids", "return_weight_versions", "return_token_offsets",
    "return_prompt_text", "routed_experts_prompt_start", "kv_transfer_params", "stream_interval",
    "ec_transfer_params", "guided_decoding_backend", "enable_response_messages",
    "previous_input_messages",
    /* transformers'. The first three only tune beam search, which is refused by itself. */
    "length_penalty", "early_stopping", "low_memory", "renormalize_logits", "remove_invalid_values",
    "token_healing", "output_logits", "cache_config", "max_cache_len", "compile_config",
    "disable_compile", "continuous_batching_config", "prefill_chunk_size", "use_mtp",
    "speculation_type", "is_assistant", "num_assistant_tokens", "num_assistant_tokens_schedule",
    "assistant_confidence_threshold", "assistant_early_exit", "assistant_lookbehind",
    "assistant_ensemble_weight", "target_lookbehind", "prompt_lookup_num_tokens",
    "max_matching_ngram_size", "_commit_hash",
    /* KoboldCpp's */
    "max_context_length", "memory", "genkey", "trim_stop", "render_special", "quiet", "adapter",
    "replace_instruct_placeholders", "gui_settings", "use_story", "use_memory", "use_world_info",
    "use_authors_note", "singleline", "can_abort", "disable_input_formatting", "frmtadsnsp",
    "frmtrmblln", "frmtrmspch", "frmttriminc", "sampler_full_determinism",
    /* text-generation-webui's and TabbyAPI's */
    "preset", "negative_prompt", "add_bos_token", "truncation_length", "auto_max_new_tokens",
    "max_tokens_second", "static_cache", "enable_thinking", "instruction_template",
    "instruction_template_str", "chat_template_str", "chat_instruct_command", "character",
    "bot_name", "user_name", "user_bio", "name1", "name2", "greeting", "continue_",
    "mode", "impersonate",
    "generate_window", "speculative_ngram", "prompt_template", "template_vars", "response_prefix",
    /* SillyTavern's, in requests and presets */
    "api_type", "api_server", "streaming", "provider", "quantizations", "allow_fallbacks", "genamt",
    "rep_pen_size", "samplers_priorities", "json_schema_allow_empty", "global_banned_tokens",
    "send_banned_tokens", "extensions", "minimum_message_content_tokens",
    /* OpenRouter's */
    "models", "plugins", "route", "transforms", "usage",
    NULL,
};

const lsv_later_alias lsv_later_aliases[] = {
    {"penalty_range", OPT_REPEAT_LAST_N, false},
    {"repetition_range", OPT_REPEAT_LAST_N, false},
    {"dry_range", OPT_DRY_PENALTY_LAST_N, true},
    {"temp_exponent", OPT_DYNATEMP_EXPONENT, false},
    {"dynatemp_mode", OPT_DYNAMIC_TEMPERATURE, false},
    {"allowed_tokens", OPT_ALLOWED_TOKEN_IDS, false},
    {"ignore_eos_token", OPT_IGNORE_EOS, false},
    {"use_default_badwordsids", OPT_IGNORE_EOS, false},
    {"regex_pattern", OPT_REGEX, false},
    {"functions", OPT_TOOLS, false},
    {"function_call", OPT_TOOL_CHOICE, false},
    {NULL, N_OPTIONS, false},
};
/* clang-format on */

/* Most comparisons end at the first letter, without a call. */
static bool same(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

static bool is_among(const char *const *names, const char *name) {
    while (*names && !same(*names, name))
        names++;
    return *names != NULL;
}

lsv_key lsv_find_option(const char *name) {
    for (size_t i = 0; i < lsv_n_option_rows; i++)
        for (const char *const *spelling = lsv_option_rows[i].names; *spelling; spelling++)
            if (same(*spelling, name))
                return (lsv_key){&lsv_option_rows[i], *spelling, NULL};
    for (const lsv_later_alias *alias = lsv_later_aliases; alias->name; alias++)
        if (same(alias->name, name))
            return (lsv_key){&lsv_option_rows[alias->option], alias->name, alias};
    return (lsv_key){NULL, NULL, NULL};
}

/* Models name their special tokens freely. But stop_token_id is a slip for stop_token_ids. */
static bool names_a_token(const char *name) {
    static const char ending[] = "_token_id";
    const size_t length = strlen(name);
    return length >= sizeof ending && same(name + length - strlen(ending), ending) &&
           !same(name, "stop_token_id") && !same(name, "allowed_token_id");
}

bool lsv_is_known_field(const char *name) {
    return is_among(lsv_known_fields, name) || names_a_token(name);
}

/* Of what decides the draw, vLLM reads seven keys. The later options describe the model, as its end
 * tokens and reasoning tags do, or serve a feature of our own. */
bool lsv_vllm_passes_over(lsv_key key) {
    const lsv_option option = lsv_key_option(key);
    switch (option) {
    case OPT_TEMPERATURE:
    case OPT_TOP_K:
    case OPT_TOP_P:
    case OPT_MIN_P:
    case OPT_REPEAT_PENALTY:
    case OPT_FREQUENCY_PENALTY:
    case OPT_PRESENCE_PENALTY:
        return false;
    default:
        return option <= OPT_BANNED_TOKENS || option == OPT_N ||
               key.row->type == LSV_OPTION_LACKING;
    }
}

/* ---- The table, for callers ---- */

static lsv_status describe(const lsv_option_row *row, lsv_option_info *info) {
    lsv_option_info own;
    LSV_TRY(LSV_READ_STRUCT(lsv_option_info, for_engine, &own, info, NULL));
    if (!row)
        return LSV_ERROR_NAME;
    const ptrdiff_t index = row - lsv_option_rows;
    own.name = row->names[0];
    own.aliases = row->names + 1;
    own.help = row->help;
    own.type = (int32_t)row->type;
    own.for_engine = index >= OPT_FIRST_FOR_ENGINE && index < N_OPTIONS;
    lsv_write_struct(info, &own, sizeof own);
    return LSV_OK;
}

lsv_status lsv_option_at(size_t index, lsv_option_info *info) {
    return describe(index < lsv_n_option_rows ? &lsv_option_rows[index] : NULL, info);
}

lsv_status lsv_option_named(const char *name, lsv_option_info *info) {
    return name ? describe(lsv_find_option(name).row, info) : LSV_ERROR_NULL;
}
