/* The table of options, and what each dialect makes of them. The samplers' are in samplers.h. */
#ifndef LSV_OPTIONS_TABLE_H
#define LSV_OPTIONS_TABLE_H

#include "options/samplers.h"

#include <logitsieve/options.h>

#define LSV_UNPACK(...) __VA_ARGS__

/* For a use of LSV_SAMPLERS that wants only the options, or only the samplers. */
#define LSV_ITS_OPTIONS(id, names, letter, places, traits, on, add, its_options) its_options
#define LSV_NO_OPTION(id, names, takes, defaults, note, help)

#define LSV_OPTION_ID(id, names, takes, defaults, note, help) OPT_##id,

/* In the order of the reference page. */
typedef enum lsv_option {
    OPT_SAMPLERS, /* the first of three that give the order */
    OPT_SAMPLER_PRIORITY,
    OPT_SAMPLER_ORDER,
    OPT_TEMPERATURE_LAST,
    OPT_DO_SAMPLE,
    OPT_SEED,
    OPT_MIN_KEEP,
    OPT_DYNATEMP_LOW,
    OPT_DYNATEMP_HIGH,
    OPT_DYNAMIC_TEMPERATURE,

    /* clang-format off */
    LSV_SAMPLERS(LSV_ITS_OPTIONS, LSV_OPTION_ID)

    OPT_LOGIT_BIAS,
    /* clang-format on */
    OPT_SEQUENCE_BIAS,
    OPT_SUPPRESS_TOKENS,
    OPT_BEGIN_SUPPRESS_TOKENS,
    OPT_BAD_WORDS_IDS,
    OPT_BAD_WORDS,
    OPT_NO_REPEAT_NGRAM_SIZE,
    OPT_ALLOWED_TOKEN_IDS,
    OPT_IGNORE_EOS,
    OPT_MIN_TOKENS,
    OPT_MIN_LENGTH,
    OPT_FORCED_BOS_TOKEN_ID,
    OPT_FORCED_EOS_TOKEN_ID,
    OPT_EXPONENTIAL_DECAY_LENGTH_PENALTY,

    OPT_STOP,
    OPT_BANNED_STRINGS,
    OPT_BANNED_TOKENS,
    OPT_BACKTRACK,
    OPT_GENERATION_PROMPT,

    /* The formats of the reply. Of those in one layer, the first applies. */
    OPT_JSON_SCHEMA,
    OPT_STRUCTURED_OUTPUTS,
    OPT_RESPONSE_FORMAT,
    OPT_FORMAT,
    OPT_REGEX,
    OPT_GUIDED_REGEX,
    OPT_CHOICE,
    OPT_GUIDED_CHOICE,
    OPT_GUIDED_GRAMMAR,
    OPT_GRAMMAR_STRING,

    OPT_SCHEMA_ANY_KEY_ORDER,
    OPT_SCHEMA_CLOSED_OBJECTS,
    OPT_SCHEMA_WHITESPACE,
    OPT_SCHEMA_LENIENT,
    OPT_TOOLS,
    OPT_TOOL_CHOICE,
    OPT_PARALLEL_TOOL_CALLS,
    OPT_TOOL_CALL_FORMAT,

    OPT_GRAMMAR,
    OPT_GRAMMAR_START_RULE,
    OPT_GRAMMAR_BARS_CONTROL_TOKENS,
    OPT_GRAMMAR_AFTER_REASONING,
    OPT_GRAMMAR_LAZY,
    OPT_GRAMMAR_TRIGGERS,
    OPT_REASONING_BUDGET_TOKENS,
    OPT_REASONING_BUDGET_START_TAG,
    OPT_REASONING_BUDGET_END_TAGS,
    OPT_REASONING_BUDGET_MESSAGE,
    OPT_REASONING_CONTROL,

    OPT_MEMORY_LIMIT,
    OPT_WORK_LIMIT,
    OPT_CACHE_LIMIT,

    OPT_FIRST_FOR_ENGINE,
    OPT_N = OPT_FIRST_FOR_ENGINE,
    OPT_N_PROBS,
    OPT_RETURN_LOGPROB,
    OPT_POST_SAMPLING_PROBS,
    OPT_BACKEND_SAMPLING,
    OPT_MAX_NEW_TOKENS,
    OPT_MAX_LENGTH,
    OPT_EOS_TOKEN_ID,
    OPT_STOP_TOKEN_IDS,
    OPT_PRESERVED_TOKENS,

    /* Rows from here on are samplers that we lack. They hold no value, and so need no id. */
    N_OPTIONS
} lsv_option;

typedef enum lsv_dialect {
    DIALECT_NEUTRAL,
    DIALECT_LLAMA,
    DIALECT_TRANSFORMERS,
    DIALECT_VLLM,
    N_DIALECTS
} lsv_dialect;

typedef enum lsv_range_rule {
    RANGE_AS_USUAL, /* a dialect has no range of its own */
    RANGE_REFUSES,
    RANGE_REFUSES_LOW, /* `low` itself is refused too */
    RANGE_OR_ZERO,     /* refuses all outside but 0, which is off */
    RANGE_OF_FLAG,     /* refuses, and speaks of false and true */
    RANGE_SCALES,      /* takes a value above it as ten-thousandths, and refuses all else */
    RANGE_CLAMPS,
    RANGE_IGNORES /* a value outside leaves the layers below in force */
} lsv_range_rule;

/* text-generation-webui and its front ends give cutoffs in ten-thousandths, up to 20. */
#define LSV_MOST_SCALED 100

typedef struct lsv_range {
    double low;
    double high;
    lsv_range_rule rule;
    double least_positive; /* a smaller positive value is raised to this */
} lsv_range;

typedef struct lsv_items {
    const lsv_item *items;
    size_t n;
} lsv_items;

typedef struct lsv_option_row {
    const char *names[7]; /* the name, then its aliases, then null */
    lsv_option_type type;
    lsv_range range; /* of a number or a bias; for a sampler that we lack, what means off */
    lsv_range own_ranges[N_DIALECTS];
    double defaults[N_DIALECTS];
    lsv_items default_items;
    bool may_be_empty;    /* a release lacked it, and took an empty value for off */
    bool was_passed_over; /* a release took any value, so a fault in a document is put off */
    bool is_engines_own;  /* a request cannot set it */
    bool is_joined;       /* given twice in a document, its lists are joined, or a true flag wins */
    bool holds_json;
    bool is_switch;    /* it turns a sampler on */
    const char *takes; /* in words, if its type and range do not say */
    const char *help;
} lsv_option_row;

extern const lsv_option_row lsv_option_rows[];
extern const size_t lsv_n_option_rows;
extern const char *const lsv_dialect_names[N_DIALECTS];

static inline const char *lsv_option_name(lsv_option option) {
    return lsv_option_rows[option].names[0];
}

static inline bool lsv_is_scalar(lsv_option_type type) {
    return type <= LSV_OPTION_SEED;
}

static inline const lsv_range *lsv_range_of(const lsv_option_row *row, lsv_dialect dialect) {
    const lsv_range *own = &row->own_ranges[dialect];
    return own->rule == RANGE_AS_USUAL ? &row->range : own;
}

typedef struct lsv_phrase {
    char text[160];
} lsv_phrase;

/* What an option takes, in words that can follow "it must be". */
lsv_phrase lsv_allowed(const lsv_option_row *row, lsv_dialect dialect);

#endif
