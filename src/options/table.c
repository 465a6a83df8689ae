#include "options/table.h"

#include "base/limits.h"

#include <logitsieve/matcher.h>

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
#define CUTOFF RANGED(NUMBER, 0, 1, SCALES)
#define POSITIVE RANGED(NUMBER, 0, FLT_MAX, REFUSES_LOW)
#define ZERO_OR_FROM(from) RANGED(NUMBER, from, FLT_MAX, OR_ZERO)
#define INTEGER(from, to) RANGED(INTEGER, from, to, REFUSES)
#define COUNT INTEGER(0, INT32_MAX)
#define WINDOW INTEGER(-1, INT32_MAX)
#define FLAG RANGED(FLAG, 0, 1, REFUSES)
#define JSON TYPE(STRING), .holds_json = true

/* More about an option: see lsv_option_row. Any new name was passed over by earlier releases. */
#define OR_EMPTY .may_be_empty = true
#define NEW_NAME .was_passed_over = true
#define ENGINES_OWN .is_engines_own = true
#define JOINED .is_joined = true
#define TAKES(words) .takes = (words)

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
#define OFF_OUTSIDE_0_TO_1 RANGED(LACKING, 1, FLT_MAX, OR_ZERO)
#define OFF_IF_EMPTY OFF_WITHIN(1, 0)

/* The words of samplers.h for an option's note. */
#define SWITCH true
#define SWITCH_STOPPED_BY(why) true
#define PARAMETER false
#define PARAMETER_OFF_IF(test) false
#define OWN(function) false

#define ROW(id, spellings, takes, defaults, words) \
    [OPT_##id] = {.names = {LSV_UNPACK spellings}, LSV_UNPACK takes, defaults, .help = (words)},
#define SAMPLER_ROW(id, spellings, takes, defaults, note, words) \
    [OPT_##id] = {.names = {LSV_UNPACK spellings}, LSV_UNPACK takes, defaults, .help = (words), \
                  .is_switch = (note)},
#define LACKING_ROW(spellings, off, what) {.names = {LSV_UNPACK spellings}, off, .help = (what)},
#define NOTED_ROW(spellings, off, what) \
    {.names = {LSV_UNPACK spellings}, off, NEW_NAME, .help = (what)},

const lsv_option_row lsv_option_rows[] = {
    ROW(SAMPLERS, ("samplers", "sampler_seq", "sampling_seq"), (LIST(ORDER)), EMPTY,
        "The stages, in order. One that is left out does not run, and one listed twice runs twice.")
    ROW(SAMPLER_PRIORITY, ("sampler_priority"),
        (LIST(ORDER), NEW_NAME, TAKES("a list of stage names")), EMPTY,
        "text-generation-webui's order. Stages that it leaves out run first.")
    ROW(SAMPLER_ORDER, ("sampler_order"),
        (LIST(TOKENS), NEW_NAME, TAKES("a list of up to 7 numbers from 0 to 6")), EMPTY,
        "KoboldCpp's order: 0 top-k, 1 top-a, 2 top-p and the other cuts, 3 tail-free, "
        "4 typical-p, 5 temperature, smoothing and top-n-sigma, 6 the penalties. DRY comes first, "
        "and XTC last.")
    ROW(TEMPERATURE_LAST, ("temperature_last"), (FLAG, NEW_NAME), EACH(1, 1, 0, 0),
        "Moves temperature and smoothing to the end of the default order or of sampler_priority. "
        "False puts them before the default order's cuts.")
    ROW(DO_SAMPLE, ("do_sample"), (FLAG), EACH(1, 1, 0, 1),
        "False is greedy: bias, bans, penalties and DRY apply, and the other stages do not.")
    ROW(SEED, ("seed", "sampler_seed", "random_seed"), (TYPE(SEED)), ALL(-1),
        "-1 asks for a fresh seed, as does 4294967295 under llama.cpp. 0 is an ordinary seed.")
    ROW(MIN_KEEP, ("min_keep", "min_tokens_to_keep"), (COUNT), ALL(0),
        "The fewest tokens that a truncating stage leaves, if it is one that takes a minimum.")
    ROW(DYNATEMP_LOW, ("dynatemp_low", "min_temp", "dynatemp_min"), (NUMBER(0, FLT_MAX), NEW_NAME),
        ALL(1), "The least that a dynamic temperature can be.")
    ROW(DYNATEMP_HIGH, ("dynatemp_high", "max_temp", "dynatemp_max"),
        (NUMBER(0, FLT_MAX), NEW_NAME), ALL(1),
        "The most. If it is above dynatemp_low, the two replace temperature and dynatemp_range, "
        "unless a later layer sets one of those.")
    ROW(DYNAMIC_TEMPERATURE, ("dynamic_temperature", "dynatemp"), (FLAG, NEW_NAME), ALL(1),
        "False turns dynatemp_low and dynatemp_high off.")

    LSV_SAMPLERS(LSV_ITS_OPTIONS, SAMPLER_ROW)

    ROW(LOGIT_BIAS, ("logit_bias"), (LIST(BIASES), VLLM(-100, 100, CLAMPS)), EMPTY,
        "Adds to the logits of tokens. Each token of a string or a list gets the bias.")
    ROW(SEQUENCE_BIAS, ("sequence_bias"), (LIST(BIASES)), EMPTY,
        "Adds to the last token of a sequence when the history ends with the rest of it.")
    ROW(SUPPRESS_TOKENS, ("suppress_tokens"), (LIST(TOKENS)), EMPTY,
        "Bans these tokens.")
    ROW(BEGIN_SUPPRESS_TOKENS, ("begin_suppress_tokens"), (LIST(TOKENS)), EMPTY,
        "Bans these as the first generated token, or the second if forced_bos_token_id forces that.")
    ROW(BAD_WORDS_IDS, ("bad_words_ids"), (LIST(SEQUENCES)), EMPTY,
        "Bans the last token of a sequence when the history ends with the rest of it.")
    ROW(BAD_WORDS, ("bad_words"), (LIST(STRINGS)), EMPTY,
        "Like bad_words_ids, for each word and for the same word after a space, if that takes "
        "no more tokens.")
    ROW(NO_REPEAT_NGRAM_SIZE, ("no_repeat_ngram_size"), (COUNT), ALL(0),
        "Bans each token that would repeat an n-gram of the history, prompt included. 0 is off.")
    ROW(ALLOWED_TOKEN_IDS, ("allowed_token_ids"), (LIST(TOKENS)), EMPTY,
        "Bans every other token. An empty list is refused.")
    ROW(IGNORE_EOS, ("ignore_eos", "ban_eos_token"), (FLAG, JOINED), ALL(0),
        "Bans the end-of-generation tokens, unless only they are left. Under vllm it bans "
        "nothing, and only stop_token_ids and stop finish the output. If two names disagree, "
        "it is true.")
    ROW(MIN_TOKENS, ("min_tokens", "min_new_tokens"), (COUNT), ALL(0),
        "Holds back the end-of-generation and stop tokens until this many tokens are generated.")
    ROW(MIN_LENGTH, ("min_length"), (COUNT), ALL(0),
        "Like min_tokens, but the prompt counts. Under transformers, min_tokens replaces it.")
    ROW(FORCED_BOS_TOKEN_ID, ("forced_bos_token_id"), (INTEGER(-1, LSV_MAX_VOCAB - 1), OR_EMPTY),
        ALL(-1), "The token that must follow a history of one token, a decoder's start. -1 is off.")
    ROW(FORCED_EOS_TOKEN_ID, ("forced_eos_token_id"), (LIST(TOKENS), OR_EMPTY), EMPTY,
        "The last token that max_new_tokens, or else max_length, has room for is one of these.")
    ROW(EXPONENTIAL_DECAY_LENGTH_PENALTY, ("exponential_decay_length_penalty"),
        (LIST(PAIR), OR_EMPTY), EMPTY,
        "[start, factor]: k generated tokens after the start, an end token's logit z gains "
        "abs(z) times (factor^k - 1).")

    ROW(STOP, ("stop", "stop_sequences", "stop_strings", "stop_sequence", "stopping_strings"),
        (LIST(STRINGS), NEW_NAME, JOINED), EMPTY,
        "The output ends where one of these starts. The lists under its names are joined.")
    ROW(BANNED_STRINGS, ("banned_strings"), (LIST(STRINGS), NEW_NAME), EMPTY,
        "Phrases that the output never holds, in any ASCII case.")
    ROW(BANNED_TOKENS, ("banned_tokens", "custom_token_bans"), (LIST(SEQUENCES), NEW_NAME, JOINED),
        EMPTY, "Each id is banned, and each string is a banned phrase. The lists under its names "
        "are joined.")
    ROW(BACKTRACK, ("backtrack"), (FLAG, NEW_NAME, ENGINES_OWN), ALL(0),
        "The engine calls lsv_chain_backtrack after each token, so a banned phrase leaves no "
        "stump. A request cannot set it.")
    ROW(GENERATION_PROMPT, ("generation_prompt"), (TYPE(STRING), NEW_NAME), EMPTY,
        "The text at the prompt's end that opens the reply.")

    ROW(JSON_SCHEMA, ("json_schema", "guided_json"), (JSON, OR_EMPTY), EMPTY,
        "A JSON Schema that the reply must satisfy. {} is off, and true is any JSON.")
    ROW(STRUCTURED_OUTPUTS, ("structured_outputs"), (JSON, OR_EMPTY), EMPTY,
        "vLLM's object, with one of json, json_object, regex, choice, grammar and structural_tag.")
    ROW(RESPONSE_FORMAT, ("response_format"), (JSON, NEW_NAME), EMPTY,
        "OpenAI's object, of type text, json_object, json_schema or structural_tag. The Responses "
        "API's text.format sets it too.")
    ROW(FORMAT, ("format"), (JSON, NEW_NAME), EMPTY,
        "Ollama's: \"json\" for any object, or a JSON Schema.")
    ROW(REGEX, ("regex"), (TYPE(STRING), NEW_NAME), EMPTY,
        "An ECMAScript pattern that the whole reply must match.")
    ROW(GUIDED_REGEX, ("guided_regex"), (TYPE(STRING), OR_EMPTY), EMPTY, "vLLM's form of regex.")
    ROW(CHOICE, ("choice"), (LIST(STRINGS), NEW_NAME, OR_EMPTY), EMPTY,
        "The reply is one of these texts.")
    ROW(GUIDED_CHOICE, ("guided_choice"), (LIST(STRINGS), OR_EMPTY), EMPTY,
        "vLLM's form of choice.")
    ROW(GUIDED_GRAMMAR, ("guided_grammar"), (TYPE(STRING), OR_EMPTY), EMPTY,
        "vLLM's form of grammar, in GBNF.")
    ROW(GRAMMAR_STRING, ("grammar_string"), (TYPE(STRING), NEW_NAME), EMPTY,
        "text-generation-webui's form of grammar, in GBNF.")

    ROW(SCHEMA_ANY_KEY_ORDER, ("schema_any_key_order"), (FLAG, NEW_NAME), ALL(0),
        "Keys may come in any order, not only the schema's.")
    ROW(SCHEMA_CLOSED_OBJECTS, ("schema_closed_objects"), (FLAG, NEW_NAME), EACH(0, 1, 0, 0),
        "Bars unlisted keys where the schema is silent about them, as OpenAI's strict does.")
    ROW(SCHEMA_WHITESPACE, ("schema_whitespace"), (COUNT, NEW_NAME), ALL(64),
        "The most bytes in a run of white space between JSON's tokens. 0 is compact.")
    ROW(SCHEMA_LENIENT, ("schema_lenient"), (FLAG, NEW_NAME), ALL(0),
        "Drops what cannot be enforced, with a note for each, instead of refusing the schema.")
    ROW(TOOLS, ("tools"), (JSON, NEW_NAME), EMPTY,
        "OpenAI's list of tools, which calls must fit. It needs tool_call_format.")
    ROW(TOOL_CHOICE, ("tool_choice"), (JSON, NEW_NAME), EMPTY,
        "\"auto\", which is the default, \"none\", \"required\", or an object that names a tool.")
    ROW(PARALLEL_TOOL_CALLS, ("parallel_tool_calls"), (FLAG, NEW_NAME), ALL(1),
        "A reply may hold more than one call.")
    ROW(TOOL_CALL_FORMAT, ("tool_call_format"), (TYPE(STRING), NEW_NAME), EMPTY,
        "How the model writes a call: hermes, llama3_json, mistral or qwen3_coder.")

    ROW(GRAMMAR, ("grammar"), (LIST(STRING)), EMPTY,
        "GBNF that the output must match. Empty is off. It needs a vocabulary.")
    ROW(GRAMMAR_START_RULE, ("grammar_start_rule"), (TYPE(STRING), NEW_NAME), EMPTY,
        "The rule that the output must match, if not root.")
    ROW(GRAMMAR_BARS_CONTROL_TOKENS, ("grammar_bars_control_tokens"), (FLAG, NEW_NAME), ALL(0),
        "Control tokens that are not preserved never match GBNF as text. In a format they never "
        "do.")
    ROW(GRAMMAR_AFTER_REASONING, ("grammar_after_reasoning"), (FLAG, NEW_NAME), ALL(1),
        "With reasoning tags, a grammar or a format waits while a block is open. Until it is set, "
        "GBNF or a structural tag that names the end tag does not wait.")
    ROW(GRAMMAR_LAZY, ("grammar_lazy"), (FLAG), ALL(0),
        "The grammar waits for one of its triggers.")
    ROW(GRAMMAR_TRIGGERS, ("grammar_triggers"), (LIST(TRIGGERS)), EMPTY,
        "What wakes a lazy grammar. The types are 0 token, 1 word, 2 pattern and 3 full pattern.")
    ROW(REASONING_BUDGET_TOKENS, ("reasoning_budget_tokens", "thinking_token_budget",
                                      "thinking_budget_tokens", "reasoning_budget"),
        (WINDOW), ALL(-1),
        "After this many tokens, a reasoning block is closed. -1 is no limit, but in a request "
        "under llama.cpp it leaves the server's in force. It needs both tags.")
    ROW(REASONING_BUDGET_START_TAG, ("reasoning_budget_start_tag"), (LIST(STRING)), EMPTY,
        "The text that opens a reasoning block.")
    ROW(REASONING_BUDGET_END_TAGS, ("reasoning_budget_end_tags", "reasoning_budget_end_tag"),
        (LIST(STRINGS)), EMPTY,
        "The texts that close a reasoning block. The first is the one that is forced.")
    ROW(REASONING_BUDGET_MESSAGE, ("reasoning_budget_message"), (LIST(STRING)), EMPTY,
        "Text that is forced before the end tag.")
    ROW(REASONING_CONTROL, ("reasoning_control"), (FLAG), ALL(0),
        "Follows reasoning blocks even with no budget, for lsv_chain_end_reasoning.")

    ROW(MEMORY_LIMIT, ("memory_limit"),
        (INTEGER(LSV_LEAST_MEMORY_LIMIT, LSV_MOST_MEMORY_LIMIT), NEW_NAME, ENGINES_OWN),
        ALL(64 << 20),
        "The bytes that reading a request, compiling it or following its grammar may take. A "
        "request cannot set it.")
    ROW(WORK_LIMIT, ("work_limit"), (INTEGER(100000, LSV_MOST_WORK_LIMIT), NEW_NAME, ENGINES_OWN),
        ALL(12000000),
        "The units of work, each of a few nanoseconds, that a part of configuring or one step of "
        "a grammar may take. A request cannot set it.")
    ROW(CACHE_LIMIT, ("cache_limit"), (INTEGER(0, LSV_MOST_MEMORY_LIMIT), NEW_NAME, ENGINES_OWN),
        ALL(LSV_DEFAULT_CACHE_LIMIT),
        "The bytes of a chain's own cache for its grammar. Less is slower, and gives the same "
        "tokens. A request cannot set it.")

    ROW(N, ("n", "n_cmpl", "candidate_count", "num_return_sequences"),
        (INTEGER(1, INT32_MAX)), ALL(1),
        "How many completions to make. Give them the streams 0 to n - 1.")
    ROW(N_PROBS, ("n_probs", "logprobs", "top_logprobs"),
        (COUNT, LLAMA(0, INT32_MAX, CLAMPS)), ALL(0),
        "How many of the likeliest tokens to report at each step. Under vllm, -1 is all of them, "
        "and reads back as LSV_MAX_VOCAB.")
    ROW(RETURN_LOGPROB, ("return_logprob"), (FLAG, NEW_NAME), ALL(0),
        "Report the chosen token's log-probability. A request's logprobs of true or 0 sets it, "
        "and an n_probs above 0 implies it.")
    ROW(POST_SAMPLING_PROBS, ("post_sampling_probs"), (FLAG), ALL(0),
        "Report the final probabilities instead of the model's own.")
    ROW(BACKEND_SAMPLING, ("backend_sampling"), (FLAG), ALL(0),
        "Sample on the device where that is possible.")
    ROW(MAX_NEW_TOKENS, ("max_new_tokens"), (INTEGER(INT32_MIN, INT32_MAX), NEW_NAME), ALL(0),
        "Where the engine ends the output, for forced_eos_token_id. 0 or less is no limit.")
    ROW(MAX_LENGTH, ("max_length"), (INTEGER(INT32_MIN, INT32_MAX), NEW_NAME), ALL(0),
        "The same with the prompt counted, if max_new_tokens sets no limit.")
    ROW(EOS_TOKEN_ID, ("eos_token_id", "eos_token_ids"), (LIST(TOKENS)), EMPTY,
        "End tokens, beside the vocabulary's. They finish the output and end a grammar.")
    ROW(STOP_TOKEN_IDS, ("stop_token_ids"), (LIST(TOKENS)), EMPTY,
        "More end tokens, which ignore_eos leaves alone.")
    ROW(PRESERVED_TOKENS, ("preserved_tokens"), (LIST(STRINGS)), EMPTY,
        "Control tokens whose text is part of the output. A trigger word that is a single token "
        "must be listed here.")

    [N_OPTIONS] =
    LACKING_ROW(("num_beams"), OFF_WITHIN(0, 1), "Beam search")
    LACKING_ROW(("use_beam_search"), OFF_IF(false), "Beam search")
    LACKING_ROW(("penalty_alpha"), OFF_AT(0), "Contrastive search")
    LACKING_ROW(("guidance_scale"), OFF_AT(1), "Classifier-free guidance")
    LACKING_ROW(("encoder_repetition_penalty"), OFF_AT(1), "A penalty over an encoder's input")
    LACKING_ROW(("encoder_no_repeat_ngram_size"), OFF_AT(0), "N-gram bans over an encoder's input")
    LACKING_ROW(("force_words_ids"), OFF_IF_EMPTY, "Words that beam search must include")
    LACKING_ROW(("watermarking_config"), OFF_IF_EMPTY, "Watermarking")

    NOTED_ROW(("watermarking"), OFF_IF(false), "Watermarking")
    NOTED_ROW(("rep_pen_slope"), OFF_OUTSIDE_0_TO_1, "A weaker penalty on the window's older half")
    NOTED_ROW(("repetition_decay", "rep_pen_decay"), OFF_AT(0), "A penalty that fades with age")
    NOTED_ROW(("skew"), OFF_AT(0), "A skewed draw")
    NOTED_ROW(("encoder_rep_pen"), OFF_AT(1), "A penalty over an encoder's input")
    NOTED_ROW(("cfg_scale"), OFF_AT(1), "Classifier-free guidance")
    NOTED_ROW(("num_beam_groups"), OFF_WITHIN(0, 1), "Beam search in groups")
    NOTED_ROW(("diversity_penalty"), OFF_AT(0), "Beam search in groups")
    NOTED_ROW(("constraints"), OFF_IF_EMPTY, "Constrained beam search")
    NOTED_ROW(("dola_layers"), OFF_IF_EMPTY, "Contrasting layers")
    NOTED_ROW(("repetition_detection"), OFF_IF_EMPTY, "Stopping at a loop")
    NOTED_ROW(("loop_detect_window"), OFF_WITHIN(0, 1), "Stopping at a loop")
    NOTED_ROW(("reasoning_override", "reasoning_overrides"), OFF_IF_EMPTY,
              "Other settings inside a reasoning block")
    NOTED_ROW(("bypass_eos"), OFF_IF(false), "Going on after an end token")
    NOTED_ROW(("grammar_retain_state"), OFF_IF(false), "A grammar that goes on from the last reply")
    NOTED_ROW(("guided_whitespace_pattern"), OFF_IF_EMPTY, "A pattern for JSON's white space")
};

/* clang-format on */

const size_t lsv_n_option_rows = sizeof lsv_option_rows / sizeof *lsv_option_rows;
