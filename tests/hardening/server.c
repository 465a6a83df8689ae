#include "server.h"

static int32_t tokenize(void *user, const char *text, size_t length, bool special,
                        lsv_token *tokens, int32_t capacity) {
    (void)user, (void)special;
    const bool is_tag = length > 2 && text[0] == '<';
    const int32_t n = is_tag ? 1 : (int32_t)length;
    for (int32_t i = 0; i < n && i < capacity; i++)
        tokens[i] = !is_tag ? (unsigned char)text[i] : text[1] == '/' ? END_THINK : THINK;
    return n;
}

lsv_status new_vocab(const lsv_allocator *allocator, lsv_vocab **out) {
    static const char *const tags[] = {"</s>", "<think>", "</think>"};
    static const char alphabet[] = "abcdefg0123,' \n";
    char text[N_VOCAB][4];
    const char *pieces[N_VOCAB];
    size_t lengths[N_VOCAB];
    rng r = {1};
    for (int t = 0; t < N_VOCAB; t++) {
        for (int i = 0; i < 4; i++)
            text[t][i] = t < EOS ? (char)t : alphabet[rng_below(&r, sizeof alphabet - 1)];
        const bool is_tag = t >= EOS && t <= END_THINK;
        pieces[t] = is_tag ? tags[t - EOS] : text[t];
        lengths[t] = is_tag ? strlen(pieces[t]) : t < EOS ? 1 : (size_t)rng_between(&r, 2, 4);
    }
    const lsv_status status = lsv_vocab_new_with(pieces, lengths, N_VOCAB, allocator, out);
    return status == LSV_OK ? lsv_vocab_set_tokenizer(*out, tokenize, NULL) : status;
}

#define LISTS                                                                                      \
    "root ::= (item | <think> | </think>)+ \\n"                                                    \
    "item ::= [[] (item ([,] item){0,9})? [\\\\]] | ['] [^']{0,40} ['] | [0-9]+"

lsv_status new_grammar(const lsv_vocab *vocab, bool lazy, const lsv_allocator *allocator,
                       lsv_grammar **out) {
    static const char source[] = "root ::= (item | <think> | !<[0]> \"\\n\")+\n"
                                 "item ::= \"[\" (item (\",\" item){0,9})? \"]\" | word | [0-9]+\n"
                                 "word ::= \"'\" [^'é]{0,40} \"'\" | \"true\" | \"truce\"\n";
    const lsv_trigger triggers[] = {
        {sizeof *triggers, NULL, 0, LSV_TRIGGER_TOKEN, THINK},
        {sizeof *triggers, "[[", 2, LSV_TRIGGER_WORD, -1},
        {sizeof *triggers, "\\w(\\[)(?!x)", 11, LSV_TRIGGER_PATTERN, -1}};
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.lazy = lazy;
    params.triggers = triggers;
    params.n_triggers = lazy ? COUNT(triggers) : 0;
    return lsv_grammar_new_with(vocab, source, strlen(source), &params, allocator, out, NULL, 0);
}

const char server_settings[] =
    "{\"seed\": 7, \"repeat_penalty\": 1.01, \"presence_penalty\": 0.1, \"presence_last_n\": -1,"
    " \"dry_multiplier\": 0.01, \"dry_base\": 1, \"dry_sequence_breakers\": [\"\\n\", \"ab\", [1, 2]],"
    " \"logit_bias\": [[48, 0.5], [\"xy\", -1]], \"sequence_bias\": [[[91, 49], 1]],"
    " \"suppress_tokens\": [3], \"begin_suppress_tokens\": [4], \"bad_words\": [\"bad\"],"
    " \"bad_words_ids\": [[50, 51]], \"min_tokens\": 500, \"stop_token_ids\": [5],"
    " \"penalize_nl\": false, \"forced_bos_token_id\": 91, \"forced_eos_token_id\": [6],"
    " \"max_new_tokens\": 9, \"exponential_decay_length_penalty\": [2, 1.01],"
    " \"eos_token_id\": 6, \"no_repeat_ngram_size\": 200, \"colour\": \"blue\"}";

const char eager_request[] =
    "{\"top_k\": 200, \"top_p\": 0.99, \"min_p\": 0.0001, \"typical_p\": 0.99, \"top_n_sigma\": 9,"
    " \"tfs_z\": 0.9999, \"top_h\": 0.99, \"smoothing_factor\": 0.05, \"infill\": true,"
    " \"xtc_probability\": 0.3, \"xtc_protected_tokens\": [10], \"dynatemp_range\": 0.2,"
    " \"grammar\": \"" LISTS "\"}";

const char lazy_request[] =
    "{\"mirostat\": 2, \"top_k\": null, \"grammar_lazy\": true, \"preserved_tokens\": [\"<think>\"],"
    " \"grammar_triggers\": [{\"type\": 2, \"value\": \"\\\\[\"}, {\"type\": 1, \"value\": \"[[\"}],"
    " \"reasoning_budget_tokens\": 5, \"reasoning_budget_start_tag\": \"<think>\","
    " \"reasoning_budget_end_tags\": [\"</think>\", \"zz\"], \"reasoning_budget_message\": \"12\","
    " \"grammar\": \"" LISTS "\"}";

const char preset_request[] =
    "{\"seed\": 7, \"sampler_order\": [6, 0, 2, 5], \"sampler_priority\": \"temperature, top_k\","
    " \"min_temp\": 0.5, \"max_temp\": 2, \"penalty_range\": 7, \"rep_pen_range\": 9,"
    " \"banned_tokens\": \"[97, 98]\\ncd\", \"custom_token_bans\": \"99,5000\", \"skew\": 1,"
    " \"sequence_bias\": {\"(5, 6)\": -2}, \"bad_words\": \"[\\\"e\\\"]\", \"logprobs\": 0,"
    " \"allowed_tokens\": [], \"temp_exponent\": \"hot\", \"grammar_string\": \"" LISTS "\"}";

lsv_status read_settings(lsv_options *options, lsv_layer layer, const char *text) {
    return lsv_options_read_json(options, layer, text, strlen(text));
}

void fill_row(rng *r, float row[N_VOCAB]) {
    for (int t = 0; t < N_VOCAB; t++)
        row[t] = (float)rng_uniform(r);
    row['['] = row[']'] = row['\''] = 6;
}
