#include "options/table.h"

#include <float.h>

const char *const lsv_dialect_names[N_DIALECTS] = {"neutral", "llama.cpp", "transformers", "vllm"};

/* clang-format off */

/* A type, with its range. */
#define RANGED(kind, from, to, how) .type = LSV_OPTION_##kind, .range = {from, to, RANGE_##how, 0}
#define TYPE(kind) RANGED(kind, -FLT_MAX, FLT_MAX, REFUSES)
#define LIST(kind) TYPE(kind)
#define ANY_NUMBER TYPE(NUMBER)
#define NUMBER(from, to) RANGED(NUMBER, from, to, REFUSES)
#define FRACTION NUMBER(0, 1), LLAMA(0, 1, CLAMPS)
#define POSITIVE RANGED(NUMBER, 0, FLT_MAX, REFUSES_LOW)
#define ZERO_OR_FROM(from) RANGED(NUMBER, from, FLT_MAX, OR_ZERO)
#define INTEGER(from, to) RANGED(INTEGER, from, to, REFUSES)
#define COUNT INTEGER(0, INT32_MAX)
#define WINDOW INTEGER(-1, INT32_MAX)
#define FLAG RANGED(FLAG, 0, 1, REFUSES)
#define OR_EMPTY .may_be_empty = true

/* A dialect's own range. */
#define OWN_RANGE(dialect, from, to, how) \
    .own_ranges[dialect].low = (from), .own_ranges[dialect].high = (to), \
    .own_ranges[dialect].rule = RANGE_##how
#define LLAMA(from, to, how) OWN_RANGE(DIALECT_LLAMA, from, to, how)
#define TRANSFORMERS(from, to, how) OWN_RANGE(DIALECT_TRANSFORMERS, from, to, how)
#define VLLM(from, to, how) OWN_RANGE(DIALECT_VLLM, from, to, how)
#define VLLM_RAISES_TO(least) .own_ranges[DIALECT_VLLM].least_positive = (least)

/* Defaults. */
#define EACH(neutral, llama, transformers, vllm) .defaults = {neutral, llama, transformers, vllm}
#define ALL(value) EACH(value, value, value, value)
#define EMPTY ALL(0)
#define TEXT(literal) {sizeof(lsv_item), literal, sizeof(literal) - 1, NULL, 0, 0}
#define ITEMS(...) .default_items = { \
    (const lsv_item[]){__VA_ARGS__}, sizeof((const lsv_item[]){__VA_ARGS__}) / sizeof(lsv_item)}

/* The values that turn off something that we lack. */
#define OFF_WITHIN(from, to) RANGED(LACKING, from, to, REFUSES)
#define OFF_AT(value) OFF_WITHIN(value, value)
#define OFF_IF(flag) RANGED(LACKING, flag, flag, OF_FLAG)
#define OFF_IF_EMPTY OFF_WITHIN(1, 0)

#define ROW(id, spellings, takes, defaults, words) \
    [OPT_##id] = {.names = {LSV_UNPACK spellings}, LSV_UNPACK takes, defaults, .help = (words)},
#define SAMPLER_ROW(id, spellings, takes, defaults, note, words) \
    [OPT_##id] = {.names = {LSV_UNPACK spellings}, LSV_UNPACK takes, defaults, .help = (words)},
#define LACKING_ROW(spellings, off, what) {.names = {LSV_UNPACK spellings}, off, .help = (what)},
#define LACKING_SAMPLER_ROW(stage_names, letter, spellings, off, what) \
    {.names = {LSV_UNPACK spellings}, off, .help = (what)},

const lsv_option_row lsv_option_rows[] = {
    ROW(SAMPLERS, ("samplers", "sampler_seq", "sampling_seq"), (LIST(ORDER)), EMPTY,
        "The stages, in order. One that is left out does not run, and one listed twice runs twice.")
    ROW(DO_SAMPLE, ("do_sample"), (FLAG), EACH(1, 1, 0, 1),
        "False is greedy: bias, bans, penalties and DRY apply, and the other stages do not.")
    ROW(SEED, ("seed", "sampler_seed", "random_seed"), (TYPE(SEED)), ALL(-1),
        "-1 asks for a fresh seed, as does 4294967295 under llama.cpp. 0 is an ordinary seed.")
    ROW(MIN_KEEP, ("min_keep", "min_tokens_to_keep"), (COUNT), ALL(0),
        "The fewest tokens that a truncating stage leaves, if it is one that takes a minimum.")

    LSV_SAMPLERS(LSV_ITS_OPTIONS, SAMPLER_ROW)

    ROW(LOGIT_BIAS, ("logit_bias"), (LIST(BIASES), VLLM(-100, 100, CLAMPS)), EMPTY,
        "Adds to the logits of tokens. Each token of a string or a list gets the bias.")
    ROW(SEQUENCE_BIAS, ("sequence_bias"), (LIST(BIASES)), EMPTY,
        "Adds to the last token of a sequence when the history ends with the rest of it.")
    ROW(SUPPRESS_TOKENS, ("suppress_tokens"), (LIST(TOKENS)), EMPTY,
        "Bans these tokens.")
    ROW(BEGIN_SUPPRESS_TOKENS, ("begin_suppress_tokens"), (LIST(TOKENS)), EMPTY,
        "Bans these as the first generated token.")
    ROW(BAD_WORDS_IDS, ("bad_words_ids"), (LIST(SEQUENCES)), EMPTY,
        "Bans the last token of a sequence when the history ends with the rest of it.")
    ROW(BAD_WORDS, ("bad_words"), (LIST(STRINGS)), EMPTY,
        "Like bad_words_ids, for each word and for the same word after a space, if that takes "
        "no more tokens.")
    ROW(NO_REPEAT_NGRAM_SIZE, ("no_repeat_ngram_size"), (COUNT), ALL(0),
        "Bans each token that would repeat an n-gram of the history, prompt included. 0 is off.")
    ROW(ALLOWED_TOKEN_IDS, ("allowed_token_ids"), (LIST(TOKENS)), EMPTY,
        "Bans every other token. An empty list is refused.")
    ROW(IGNORE_EOS, ("ignore_eos", "ban_eos_token"), (FLAG), ALL(0),
        "Bans the end-of-generation tokens, unless only they are left. Under vllm it bans "
        "nothing, and asks the engine not to stop.")
    ROW(MIN_TOKENS, ("min_tokens", "min_new_tokens"), (COUNT), ALL(0),
        "Holds back the end-of-generation and stop tokens until this many tokens are generated.")
    ROW(MIN_LENGTH, ("min_length"), (COUNT), ALL(0),
        "Like min_tokens, but the prompt counts. Under transformers, min_tokens replaces it.")

    ROW(GRAMMAR, ("grammar"), (LIST(STRING)), EMPTY,
        "GBNF that the output must match. Empty is off. It needs a vocabulary.")
    ROW(GRAMMAR_LAZY, ("grammar_lazy"), (FLAG), ALL(0),
        "The grammar waits for one of its triggers.")
    ROW(GRAMMAR_TRIGGERS, ("grammar_triggers"), (LIST(TRIGGERS)), EMPTY,
        "What wakes a lazy grammar. The types are 0 token, 1 word, 2 pattern and 3 full pattern.")
    ROW(REASONING_BUDGET_TOKENS, ("reasoning_budget_tokens", "thinking_token_budget",
                                      "thinking_budget_tokens", "reasoning_budget"),
        (WINDOW), ALL(-1),
        "After this many tokens, a reasoning block is closed. -1 is no limit. It needs both tags.")
    ROW(REASONING_BUDGET_START_TAG, ("reasoning_budget_start_tag"), (LIST(STRING)), EMPTY,
        "The text that opens a reasoning block.")
    ROW(REASONING_BUDGET_END_TAGS, ("reasoning_budget_end_tags", "reasoning_budget_end_tag"),
        (LIST(STRINGS)), EMPTY,
        "The texts that close a reasoning block. The first is the one that is forced.")
    ROW(REASONING_BUDGET_MESSAGE, ("reasoning_budget_message"), (LIST(STRING)), EMPTY,
        "Text that is forced before the end tag.")
    ROW(REASONING_CONTROL, ("reasoning_control"), (FLAG), ALL(0),
        "Follows reasoning blocks even with no budget, for lsv_chain_end_reasoning.")

    ROW(N, ("n", "n_cmpl", "candidate_count", "num_return_sequences"),
        (INTEGER(1, INT32_MAX)), ALL(1),
        "How many completions to make. Give them the streams 0 to n - 1.")
    ROW(N_PROBS, ("n_probs", "logprobs", "top_logprobs"),
        (COUNT, LLAMA(0, INT32_MAX, CLAMPS)), ALL(0),
        "How many of the likeliest tokens to report at each step.")
    ROW(POST_SAMPLING_PROBS, ("post_sampling_probs"), (FLAG), ALL(0),
        "Report the final probabilities instead of the model's own.")
    ROW(BACKEND_SAMPLING, ("backend_sampling"), (FLAG), ALL(0),
        "Sample on the device where that is possible.")
    ROW(EOS_TOKEN_ID, ("eos_token_id", "eos_token_ids"), (LIST(TOKENS)), EMPTY,
        "Tokens at which the engine should stop. ignore_eos, min_tokens and min_length hold them "
        "back, with the vocabulary's end tokens. Grammars and lsv_chain_verify do not see them: "
        "they know only those of lsv_vocab_set_eog.")
    ROW(STOP_TOKEN_IDS, ("stop_token_ids"), (LIST(TOKENS)), EMPTY,
        "More tokens at which to stop. min_tokens and min_length hold them back.")
    ROW(PRESERVED_TOKENS, ("preserved_tokens"), (LIST(STRINGS)), EMPTY,
        "Special tokens to print. A trigger word that is a single token must be listed here.")

    [N_OPTIONS] =
    LSV_LACKING_SAMPLERS(LACKING_SAMPLER_ROW)
    LACKING_ROW(("json_schema", "guided_json"), OFF_AT(0), "A JSON schema: convert it to a grammar")
    LACKING_ROW(("guided_regex"), OFF_IF_EMPTY, "vLLM's pattern: convert it to a grammar")
    LACKING_ROW(("guided_choice"), OFF_IF_EMPTY, "vLLM's choice: convert it to a grammar")
    LACKING_ROW(("guided_grammar"), OFF_IF_EMPTY, "vLLM's grammar: give it as grammar")
    LACKING_ROW(("structured_outputs"), OFF_IF_EMPTY, "vLLM's constraints: convert them")
    LACKING_ROW(("penalize_newline", "penalize_nl"), OFF_IF(true),
        "Sparing the newline from penalties")
    LACKING_ROW(("num_beams"), OFF_WITHIN(0, 1), "Beam search")
    LACKING_ROW(("use_beam_search"), OFF_IF(false), "Beam search")
    LACKING_ROW(("penalty_alpha"), OFF_AT(0), "Contrastive search")
    LACKING_ROW(("guidance_scale"), OFF_AT(1), "Classifier-free guidance")
    LACKING_ROW(("encoder_repetition_penalty"), OFF_AT(1), "A penalty over an encoder's input")
    LACKING_ROW(("encoder_no_repeat_ngram_size"), OFF_AT(0), "N-gram bans over an encoder's input")
    LACKING_ROW(("forced_bos_token_id"), OFF_IF_EMPTY, "A forced first token")
    LACKING_ROW(("forced_eos_token_id"), OFF_IF_EMPTY, "A forced last token")
    LACKING_ROW(("force_words_ids"), OFF_IF_EMPTY, "Words that beam search must include")
    LACKING_ROW(("exponential_decay_length_penalty"), OFF_IF_EMPTY, "A growing bias toward the end")
    LACKING_ROW(("watermarking_config"), OFF_IF_EMPTY, "Watermarking")
};

/* clang-format on */

const size_t lsv_n_option_rows = sizeof lsv_option_rows / sizeof *lsv_option_rows;
