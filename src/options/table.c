#include "options/table.h"

#include <float.h>

/* clang-format off */

#define RANGE(from, to) {.low = (from), .high = (to)}
#define ANY RANGE(-FLT_MAX, FLT_MAX)

/* A type, with its range. */
#define NUMBER(from, to) LSV_OPTION_NUMBER, RANGE(from, to)
#define ANY_NUMBER LSV_OPTION_NUMBER, ANY
#define POSITIVE LSV_OPTION_NUMBER, {.low = 0, .high = FLT_MAX, .rule = RANGE_REFUSES_LOW}
#define ZERO_OR_FROM(from) \
    LSV_OPTION_NUMBER, {.low = (from), .high = FLT_MAX, .rule = RANGE_OR_ZERO}
#define INTEGER(from, to) LSV_OPTION_INTEGER, RANGE(from, to)
#define COUNT INTEGER(0, INT32_MAX)
#define WINDOW INTEGER(-1, INT32_MAX)
#define FLAG LSV_OPTION_FLAG, RANGE(0, 1)

/* Defaults: neutral, llama.cpp, transformers, vllm. */
#define ALL(value) {value, value, value, value}

/* These also stand for the defaults. */
#define LIST(type) LSV_OPTION_##type, ANY, ALL(0)
#define OFF_WITHIN(from, to) LSV_OPTION_LACKING, RANGE(from, to), ALL(0)
#define OFF_AT(value) OFF_WITHIN(value, value)
#define OFF_IF(flag) \
    LSV_OPTION_LACKING, {.low = (flag), .high = (flag), .rule = RANGE_OF_FLAG}, ALL(0)
#define OFF_IF_EMPTY OFF_WITHIN(1, 0)

const lsv_option_row lsv_option_rows[] = {
    [OPT_SAMPLERS] = {{"samplers", "sampler_seq", "sampling_seq"}, LIST(ORDER),
        "The stages, in order. One that is left out does not run, and one listed twice runs twice."},
    [OPT_DO_SAMPLE] = {{"do_sample"}, FLAG, {1, 1, 0, 1},
        "False is greedy: bias, bans, penalties and DRY apply, and the other stages do not."},
    [OPT_SEED] = {{"seed", "sampler_seed", "random_seed"}, LSV_OPTION_SEED, ANY, ALL(-1),
        "-1 asks for a fresh seed, as does 4294967295 under llama.cpp. 0 is an ordinary seed."},
    [OPT_TEMPERATURE] = {{"temperature", "temp"}, NUMBER(0, FLT_MAX), {1, 0.8, 1, 1},
        "Divides the logits. 1 is off, and 0 is greedy over what the earlier stages left."},
    [OPT_DYNATEMP_RANGE] = {{"dynatemp_range"}, ANY_NUMBER, ALL(0),
        "Moves the temperature by up to this much either way, with the entropy. 0 or less is off."},
    [OPT_DYNATEMP_EXPONENT] = {{"dynatemp_exponent", "dynatemp_exp"}, NUMBER(0, FLT_MAX), ALL(1),
        "The power to which dynamic temperature raises the relative entropy."},

    [OPT_TOP_K] = {{"top_k"}, INTEGER(INT32_MIN, INT32_MAX), {0, 40, 50, 0},
        "Keeps the k likeliest tokens. 0 or less is off."},
    [OPT_TOP_K_KEEPS_TIES] = {{"top_k_keeps_ties"}, FLAG, {0, 0, 1, 1},
        "Also keeps every token that ties with the kth."},
    [OPT_TOP_P] = {{"top_p"}, NUMBER(0, 1), {1, 0.95, 1, 1},
        "Keeps the fewest likeliest tokens whose mass is at least this. 1 is off."},
    [OPT_MIN_P] = {{"min_p"}, NUMBER(0, 1), {0, 0.05, 0, 0},
        "Keeps tokens at least this many times as likely as the likeliest. 0 is off."},
    [OPT_TYPICAL_P] = {{"typical_p", "typical", "typ_p"}, NUMBER(0, 1), ALL(1),
        "Keeps this mass of the tokens whose surprise is nearest the entropy. 1 is off."},
    [OPT_TYPICAL_P_KEEPS_TIES] = {{"typical_p_keeps_ties"}, FLAG, {0, 0, 1, 0},
        "A mass equal to typical_p is enough, and tokens that tie with the last one stay."},
    [OPT_TOP_N_SIGMA] = {{"top_n_sigma", "top_nsigma", "nsigma"}, ANY_NUMBER, ALL(-1),
        "Keeps logits within this many standard deviations of the greatest. 0 or less is off."},
    [OPT_EPSILON_CUTOFF] = {{"epsilon_cutoff"}, NUMBER(0, 1), ALL(0),
        "Keeps tokens at least this likely, and the likeliest. 0 and 1 are off."},
    [OPT_ETA_CUTOFF] = {{"eta_cutoff"}, NUMBER(0, 1), ALL(0),
        "Like epsilon_cutoff, with a threshold that falls as the entropy rises. 0 and 1 are off."},
    [OPT_XTC_PROBABILITY] = {{"xtc_probability"}, NUMBER(0, 1), ALL(0),
        "How often XTC removes all tokens that reach its threshold but the least likely. 0 is off."},
    [OPT_XTC_THRESHOLD] = {{"xtc_threshold"}, NUMBER(0, 1), ALL(0.1),
        "The probability that a token must reach for XTC. Above 0.5 is off."},
    [OPT_XTC_PROTECTED_TOKENS] = {{"xtc_protected_tokens", "xtc_special_tokens"}, LIST(TOKENS),
        "XTC does nothing at a step where it would remove one of these."},
    [OPT_MIN_KEEP] = {{"min_keep", "min_tokens_to_keep"}, COUNT, ALL(0),
        "Top-p, min-p, typical-p and XTC leave at least this many tokens."},

    [OPT_REPEAT_PENALTY] = {{"repeat_penalty", "repetition_penalty", "rep_pen"}, POSITIVE, ALL(1),
        "Divides the positive logit of a token in the window, and multiplies a negative one. "
        "1 is off."},
    [OPT_REPEAT_LAST_N] = {{"repeat_last_n", "rep_window", "rep_pen_range",
                            "repetition_context_size", "repetition_penalty_range"},
        WINDOW, {64, 64, -1, -1},
        "The window of the three penalties, in tokens. 0 is off, and -1 is all history."},
    [OPT_REPEAT_COUNTS_PROMPT] = {{"repeat_counts_prompt"}, FLAG, ALL(1),
        "The repetition penalty's window reaches into the prompt."},
    [OPT_REPEAT_PER_OCCURRENCE] = {{"repeat_per_occurrence"}, FLAG, ALL(0),
        "The repetition penalty instead subtracts ln(repeat_penalty) for each occurrence."},
    [OPT_FREQUENCY_PENALTY] = {{"frequency_penalty", "freq_pen"}, ANY_NUMBER, ALL(0),
        "Subtracted from a token's logit for each time that it is in the window. 0 is off."},
    [OPT_FREQUENCY_LAST_N] = {{"frequency_last_n", "frequency_context_size"},
        WINDOW, {64, 64, -1, -1},
        "The frequency penalty's own window. Until it is set, it follows repeat_last_n."},
    [OPT_FREQUENCY_COUNTS_PROMPT] = {{"frequency_counts_prompt"}, FLAG, {1, 1, 1, 0},
        "The frequency penalty's window reaches into the prompt."},
    [OPT_PRESENCE_PENALTY] = {{"presence_penalty", "presence_pen"}, ANY_NUMBER, ALL(0),
        "Subtracted once from the logit of a token in the window. 0 is off."},
    [OPT_PRESENCE_LAST_N] = {{"presence_last_n", "presence_context_size"},
        WINDOW, {64, 64, -1, -1},
        "The presence penalty's own window. Until it is set, it follows repeat_last_n."},
    [OPT_PRESENCE_COUNTS_PROMPT] = {{"presence_counts_prompt"}, FLAG, {1, 1, 1, 0},
        "The presence penalty's window reaches into the prompt."},

    [OPT_DRY_MULTIPLIER] = {{"dry_multiplier"}, ANY_NUMBER, ALL(0),
        "What a token loses for extending a repeat of dry_allowed_length tokens. 0 is off."},
    [OPT_DRY_BASE] = {{"dry_base"}, ZERO_OR_FROM(1), ALL(1.75),
        "The loss grows by this factor with each further token of the repeat. 0 is off, except "
        "under llama.cpp."},
    [OPT_DRY_ALLOWED_LENGTH] = {{"dry_allowed_length"}, COUNT, ALL(2),
        "The shortest repeat that it costs to extend."},
    [OPT_DRY_PENALTY_LAST_N] = {{"dry_penalty_last_n"}, WINDOW, {64, 64, -1, -1},
        "DRY's window, in tokens. 0 is off, and -1 is all history."},
    [OPT_DRY_COUNTS_PROMPT] = {{"dry_counts_prompt"}, FLAG, ALL(1),
        "DRY's window reaches into the prompt."},
    [OPT_DRY_SEQUENCE_BREAKERS] = {{"dry_sequence_breakers"}, LIST(SEQUENCES),
        "A repeat never reaches back over one of these. An empty list means none. Strings, the "
        "default ones too, need a vocabulary."},

    [OPT_MIROSTAT] = {{"mirostat", "mirostat_mode"}, INTEGER(0, 2), ALL(0),
        "The Mirostat version, or 0 for none. It replaces samplers with a plain temperature."},
    [OPT_MIROSTAT_TAU] = {{"mirostat_tau", "mirostat_ent"}, NUMBER(0, FLT_MAX), ALL(5),
        "The surprise that Mirostat aims for, in bits."},
    [OPT_MIROSTAT_ETA] = {{"mirostat_eta", "mirostat_lr"}, NUMBER(0, FLT_MAX), ALL(0.1),
        "Mirostat's learning rate."},
    [OPT_ADAPTIVE_TARGET] = {{"adaptive_target"}, NUMBER(-FLT_MAX, 1), ALL(-1),
        "The probability that adaptive-p favours. Below 0 is off. It needs adaptive_p in samplers."},
    [OPT_ADAPTIVE_DECAY] = {{"adaptive_decay"}, NUMBER(0, 0.99), ALL(0.9),
        "How much of its average adaptive-p keeps at each step."},

    [OPT_LOGIT_BIAS] = {{"logit_bias"}, LIST(BIASES),
        "Adds to the logits of tokens. Each token of a string or a list gets the bias."},
    [OPT_SEQUENCE_BIAS] = {{"sequence_bias"}, LIST(BIASES),
        "Adds to the last token of a sequence when the history ends with the rest of it."},
    [OPT_SUPPRESS_TOKENS] = {{"suppress_tokens"}, LIST(TOKENS),
        "Bans these tokens."},
    [OPT_BEGIN_SUPPRESS_TOKENS] = {{"begin_suppress_tokens"}, LIST(TOKENS),
        "Bans these as the first generated token."},
    [OPT_BAD_WORDS_IDS] = {{"bad_words_ids"}, LIST(SEQUENCES),
        "Bans the last token of a sequence when the history ends with the rest of it."},
    [OPT_BAD_WORDS] = {{"bad_words"}, LIST(STRINGS),
        "Like bad_words_ids, for each word and for the same word after a space, if that takes "
        "no more tokens."},
    [OPT_NO_REPEAT_NGRAM_SIZE] = {{"no_repeat_ngram_size"}, COUNT, ALL(0),
        "Bans each token that would repeat an n-gram of the history, prompt included. 0 is off."},
    [OPT_ALLOWED_TOKEN_IDS] = {{"allowed_token_ids"}, LIST(TOKENS),
        "Bans every other token. An empty list is refused."},
    [OPT_IGNORE_EOS] = {{"ignore_eos", "ban_eos_token"}, FLAG, ALL(0),
        "Bans the end-of-generation tokens, unless only they are left. Under vllm it bans "
        "nothing, and asks the engine not to stop."},
    [OPT_MIN_TOKENS] = {{"min_tokens", "min_new_tokens"}, COUNT, ALL(0),
        "Holds back the end-of-generation and stop tokens until this many tokens are generated."},
    [OPT_MIN_LENGTH] = {{"min_length"}, COUNT, ALL(0),
        "Like min_tokens, but the prompt counts. Under transformers, min_tokens replaces it."},

    [OPT_GRAMMAR] = {{"grammar"}, LIST(STRING),
        "GBNF that the output must match. Empty is off. It needs a vocabulary."},
    [OPT_GRAMMAR_LAZY] = {{"grammar_lazy"}, FLAG, ALL(0),
        "The grammar waits for one of its triggers."},
    [OPT_GRAMMAR_TRIGGERS] = {{"grammar_triggers"}, LIST(TRIGGERS),
        "What wakes a lazy grammar. The types are 0 token, 1 word, 2 pattern and 3 full pattern."},
    [OPT_REASONING_BUDGET_TOKENS] = {{"reasoning_budget_tokens", "thinking_token_budget",
                                      "thinking_budget_tokens", "reasoning_budget"},
        WINDOW, ALL(-1),
        "After this many tokens, a reasoning block is closed. -1 is no limit. It needs both tags."},
    [OPT_REASONING_BUDGET_START_TAG] = {{"reasoning_budget_start_tag"}, LIST(STRING),
        "The text that opens a reasoning block."},
    [OPT_REASONING_BUDGET_END_TAGS] = {{"reasoning_budget_end_tags", "reasoning_budget_end_tag"},
        LIST(STRINGS),
        "The texts that close a reasoning block. The first is the one that is forced."},
    [OPT_REASONING_BUDGET_MESSAGE] = {{"reasoning_budget_message"}, LIST(STRING),
        "Text that is forced before the end tag."},
    [OPT_REASONING_CONTROL] = {{"reasoning_control"}, FLAG, ALL(0),
        "Follows reasoning blocks even with no budget, for lsv_chain_end_reasoning."},

    [OPT_N] = {{"n", "n_cmpl", "candidate_count", "num_return_sequences"},
        INTEGER(1, INT32_MAX), ALL(1),
        "How many completions to make. Give them the streams 0 to n - 1."},
    [OPT_N_PROBS] = {{"n_probs", "logprobs", "top_logprobs"}, COUNT, ALL(0),
        "How many of the likeliest tokens to report at each step."},
    [OPT_POST_SAMPLING_PROBS] = {{"post_sampling_probs"}, FLAG, ALL(0),
        "Report the final probabilities instead of the model's own."},
    [OPT_BACKEND_SAMPLING] = {{"backend_sampling"}, FLAG, ALL(0),
        "Sample on the device where that is possible."},
    [OPT_EOS_TOKEN_ID] = {{"eos_token_id", "eos_token_ids"}, LIST(TOKENS),
        "Tokens at which the engine should stop. ignore_eos, min_tokens and min_length hold them "
        "back, with the vocabulary's end tokens. Grammars and lsv_chain_verify do not see them: "
        "they know only those of lsv_vocab_set_eog."},
    [OPT_STOP_TOKEN_IDS] = {{"stop_token_ids"}, LIST(TOKENS),
        "More tokens at which to stop. min_tokens and min_length hold them back."},
    [OPT_PRESERVED_TOKENS] = {{"preserved_tokens"}, LIST(STRINGS),
        "Special tokens to print. A trigger word that is a single token must be listed here."},

    [N_OPTIONS] =
    {{"top_a"}, OFF_AT(0), "Top-a"},
    {{"tfs_z", "tfs"}, OFF_WITHIN(1, FLT_MAX), "Tail-free sampling"},
    {{"smoothing_factor", "quadratic_sampling"}, OFF_AT(0), "Quadratic smoothing"},
    {{"top_h"}, OFF_AT(0), "Top-H"},
    {{"infill"}, OFF_IF(false), "llama.cpp's infill stage"},
    {{"json_schema", "guided_json"}, OFF_AT(0), "A JSON schema: convert it to a grammar"},
    {{"guided_regex", "guided_choice", "guided_grammar", "structured_outputs"}, OFF_IF_EMPTY,
        "vLLM's constraints: convert them to a grammar"},
    {{"penalize_newline", "penalize_nl"}, OFF_IF(true), "Sparing the newline from penalties"},
    {{"num_beams"}, OFF_WITHIN(0, 1), "Beam search"},
    {{"use_beam_search"}, OFF_IF(false), "Beam search"},
    {{"penalty_alpha"}, OFF_AT(0), "Contrastive search"},
    {{"guidance_scale"}, OFF_AT(1), "Classifier-free guidance"},
    {{"encoder_repetition_penalty"}, OFF_AT(1), "A penalty over an encoder's input"},
    {{"encoder_no_repeat_ngram_size"}, OFF_AT(0), "N-gram bans over an encoder's input"},
    {{"forced_bos_token_id", "forced_eos_token_id", "force_words_ids"}, OFF_IF_EMPTY,
        "Forced tokens"},
    {{"exponential_decay_length_penalty"}, OFF_IF_EMPTY, "A growing bias toward the end"},
    {{"watermarking_config"}, OFF_IF_EMPTY, "Watermarking"},
};

/* clang-format on */

const size_t lsv_n_option_rows = sizeof lsv_option_rows / sizeof *lsv_option_rows;
