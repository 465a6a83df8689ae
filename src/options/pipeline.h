/* Which stages a set of options runs, and why the others do not. The chain is built from the
 * pipeline and the notes are read from it, so that the two cannot disagree. */
#ifndef LSV_OPTIONS_PIPELINE_H
#define LSV_OPTIONS_PIPELINE_H

#include "options/store.h"

/* Why a stage does not run. */
typedef enum lsv_skip {
    SKIP_NONE,        /* it runs */
    SKIP_OFF,         /* by its own options */
    SKIP_UNLISTED,    /* in samplers */
    SKIP_REPLACED,    /* by Mirostat */
    SKIP_NO_SAMPLING, /* do_sample is false */
    SKIP_GREEDY       /* temperature 0 gives the same token without it */
} lsv_skip;

/* The options of one of the three penalties. */
typedef struct lsv_penalty {
    lsv_option amount;
    lsv_option window;
    lsv_option counts_prompt;
} lsv_penalty;

enum {
    PENALTY_REPEAT,
    PENALTY_FREQUENCY,
    PENALTY_PRESENCE,
    N_PENALTIES
};

extern const lsv_penalty lsv_penalty_options[N_PENALTIES];

bool lsv_penalty_is_on(const lsv_options *options, const lsv_penalty *penalty);

#define NO_FORMAT N_OPTIONS

typedef struct lsv_pipeline {
    const lsv_options *options;
    lsv_sampler samplers[LSV_MAX_ORDER + 1]; /* with an unlisted infill, but no selecting stage */
    size_t n_samplers;
    lsv_skip skipped[N_SAMPLERS];
    bool dynamic_temperature;
    bool greedy; /* one token gets to the draw */

    bool bans_end_tokens;
    bool min_length;
    lsv_option format; /* what the reply must match: OPT_GRAMMAR, a format, or NO_FORMAT */
    bool tools;
    bool lazy_grammar;
    bool wants_reasoning_blocks; /* for more than to make an eager grammar wait */
    bool has_reasoning_tags;
} lsv_pipeline;

void lsv_make_pipeline(const lsv_options *options, lsv_pipeline *pipeline);

/* Why the last layer's value is not in force, or null if that changes nothing. */
const char *lsv_why_dropped(const lsv_options *options, lsv_option option);

/* Why the value in force has no effect, or null. */
const char *lsv_why_idle(const lsv_pipeline *pipeline, lsv_option option);

/* Whether a request whose option is idle for that reason misses something that it asked for. */
bool lsv_is_missed(const lsv_pipeline *pipeline, lsv_option option, const char *reason);

/* Whether a string or a list of them asks for something: it holds text, or has a fault. */
bool lsv_is_given(const lsv_options *options, lsv_option option);

/* Front ends' presets hold "json_schema": {} for off. */
bool lsv_schema_is_blank(const lsv_options *options);

static inline bool lsv_is_format(lsv_option option) {
    return option >= OPT_JSON_SCHEMA && option <= OPT_GRAMMAR_STRING;
}

static inline bool lsv_is_json_format(lsv_option option) {
    return lsv_is_format(option) && lsv_option_rows[option].holds_json;
}

static inline bool lsv_is_gbnf(lsv_option option) {
    return option == OPT_GRAMMAR || option == OPT_GUIDED_GRAMMAR || option == OPT_GRAMMAR_STRING;
}

static inline bool lsv_is_constrained(const lsv_pipeline *pipeline) {
    return pipeline->format != NO_FORMAT || pipeline->tools;
}

static inline bool lsv_runs(const lsv_pipeline *pipeline, lsv_sampler sampler) {
    return pipeline->skipped[sampler] == SKIP_NONE;
}

#endif
