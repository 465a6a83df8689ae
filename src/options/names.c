#include "options/names.h"

#include "base/structs.h"

#include <string.h>

/* clang-format off */
const char *const lsv_known_fields[] = {
    /* Input */
    "model", "prompt", "messages", "input", "instructions", "system", "system_prompt", "template",
    "suffix", "raw", "images", "image_data", "context", "input_prefix", "input_suffix",
    "input_extra", "functions", "function_call", "modalities", "audio", "prediction", "documents",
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
    "request_id", "bos_token_id", "pad_token_id", "unk_token_id", "eot_token_id", "eod_token_id",
    "boi_token_id", "eoi_token_id", "boa_token_id", "eoa_token_id", "decoder_start_token_id",
    "transformers_version", "_from_model_config",
    NULL,
};
/* clang-format on */

/* Most comparisons end at the first letter, without a call. */
static bool same(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

lsv_key lsv_find_option(const char *name) {
    for (size_t i = 0; i < lsv_n_option_rows; i++)
        for (const char *const *spelling = lsv_option_rows[i].names; *spelling; spelling++)
            if (same(*spelling, name))
                return (lsv_key){&lsv_option_rows[i], *spelling};
    return (lsv_key){NULL, NULL};
}

bool lsv_is_known_field(const char *name) {
    for (const char *const *field = lsv_known_fields; *field; field++)
        if (same(*field, name))
            return true;
    return false;
}

/* ---- Near misses ---- */

enum {
    MOST_EDITS = 2,
    LONGEST_NAME = 40
};

/* A name in lower case and without separators, so that topK and top-k are top_k. */
typedef struct folded {
    char letters[LONGEST_NAME];
    int length;
} folded;

static bool fold(const char *name, folded *out) {
    out->length = 0;
    for (; *name; name++) {
        if (*name == '_' || *name == '-' || *name == ' ' || *name == '.')
            continue;
        if (out->length == LONGEST_NAME)
            return false;
        out->letters[out->length++] = lsv_lower(*name);
    }
    return true;
}

static int lesser(int a, int b) {
    return a < b ? a : b;
}

/* How many insertions, deletions, changes and swaps of neighbours turn one into the other, or any
 * greater number once that exceeds `limit`. */
static int count_edits(const folded *a, const folded *b, int limit) {
    int edits[LONGEST_NAME + 1][LONGEST_NAME + 1];
    if (a->length - b->length > limit || b->length - a->length > limit)
        return limit + 1;
    for (int j = 0; j <= b->length; j++)
        edits[0][j] = j;
    for (int i = 1; i <= a->length; i++) {
        int least = edits[i][0] = i;
        for (int j = 1; j <= b->length; j++) {
            const char x = a->letters[i - 1];
            const char y = b->letters[j - 1];
            int best = lesser(edits[i - 1][j], edits[i][j - 1]) + 1;
            best = lesser(best, edits[i - 1][j - 1] + (x != y));
            if (i > 1 && j > 1 && x == b->letters[j - 2] && y == a->letters[i - 2])
                best = lesser(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
            least = lesser(least, best);
        }
        if (least > limit)
            return least;
    }
    return edits[a->length][b->length];
}

/* Short names are near too many ordinary words to allow for much. */
static int edits_allowed(const folded *name) {
    return name->length < 4 ? 0 : name->length < 8 ? 1 : MOST_EDITS;
}

/* The name or alias that `name` is a near miss of, or null. */
static const char *suggest_name(const char *name, bool among_all) {
    folded given;
    if (!fold(name, &given))
        return NULL;
    const char *nearest = NULL;
    int fewest = MOST_EDITS + 1;
    for (size_t i = 0; i < lsv_n_option_rows; i++) {
        if (lsv_option_rows[i].was_passed_over && !among_all)
            continue;
        for (const char *const *spelling = lsv_option_rows[i].names; *spelling; spelling++) {
            folded known;
            if (!fold(*spelling, &known))
                continue;
            const int limit = lesser(edits_allowed(&known), fewest - 1);
            const int edits = count_edits(&given, &known, limit);
            if (edits <= limit) {
                nearest = *spelling;
                fewest = edits;
            }
        }
    }
    return nearest;
}

/* A key that is near a later option, as "step" is near "stop", was no error before that came. */
bool lsv_is_typo(const char *name) {
    return suggest_name(name, false) != NULL;
}

lsv_status lsv_fail_unknown_name(const char *name, lsv_error *error) {
    const lsv_shown shown = lsv_show_text(name, strlen(name));
    const char *meant = lsv_is_known_field(name) ? NULL : suggest_name(name, true);
    if (meant)
        return LSV_FAIL(error, LSV_ERROR_NAME, "%s is not an option: did you mean %s?", shown.text,
                        meant);
    return LSV_FAIL(error, LSV_ERROR_NAME, "%s is not an option", shown.text);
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
