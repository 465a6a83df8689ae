/* The inside of lsv_rules, for the schema compiler. */
#ifndef LSV_JSON_SCHEMA_BUILDER_H
#define LSV_JSON_SCHEMA_BUILDER_H

#include "rules.h"

/* A unit is about ten nanoseconds. All the schemas of a grammar share the limit. */
#define LSV_USUAL_SCHEMA_WORK 4000000

/* Text that grows, and always ends in NUL once it has begun. */
typedef struct lsv_draft {
    lsv_rules *rules; /* told of a failure */
    char *bytes;
    size_t length, capacity;
} lsv_draft;

/* The rules that every schema of a grammar shares. */
typedef enum lsv_common_rule {
    LSV_COMMON_SPACE,
    LSV_COMMON_COMMA,
    LSV_COMMON_COLON,
    LSV_COMMON_NOTHING,
    LSV_COMMON_STRING,
    LSV_COMMON_NUMBER,
    LSV_COMMON_ARRAY,
    LSV_COMMON_OBJECT,
    LSV_COMMON_VALUE,
    LSV_N_COMMON_RULES
} lsv_common_rule;

struct lsv_rules {
    lsv_schema_params params;
    lsv_status status;
    char message[LSV_MESSAGE_SIZE];
    lsv_draft own;   /* the caller's rules */
    lsv_draft added; /* the schemas' */
    lsv_draft trial; /* the grammar of the next probe */
    uint32_t n_names;
    unsigned used, written; /* a bit for each common rule */
    size_t work, most_work;
    lsv_vocab *bytes; /* a token for each byte, made for the first probe */
    lsv_allocator metered;
    const lsv_grammar *last_probe; /* which its matcher keeps alive */
    lsv_matcher *matcher;
};

void lsv_draft_add(lsv_draft *draft, const char *bytes, size_t length);
void lsv_draft_text(lsv_draft *draft, const char *text);
void lsv_draft_count(lsv_draft *draft, uint32_t count);

/* `{min,max}`. A `max` of UINT32_MAX is no limit. */
void lsv_draft_bounds(lsv_draft *draft, uint32_t min, uint32_t max);

void lsv_draft_literal(lsv_draft *draft, const char *bytes, size_t length);
void lsv_draft_json_literal(lsv_draft *draft, const char *bytes, size_t length);

/* Writes the rule's name, and sees that the rule will be defined. */
void lsv_draft_common(lsv_draft *draft, lsv_common_rule rule);

lsv_rule_name lsv_rule_numbered(uint32_t number);

/* The core's message less its line and column, which are in a grammar that the user never saw. */
const char *lsv_without_position(const char *message);

/* ---- Probes: the core answers questions about patterns, so that it alone reads them ---- */

/* Begins a grammar of one terminal, and gives the draft to write it to. */
lsv_draft *lsv_probe_begin(lsv_rules *rules);

/* Compiles it, and gives it to the caller unless `probe` is null. LSV_ERROR_EMPTY means that
 * nothing matches. A fault is not yet the builder's failure: `cause` gets it. */
lsv_status lsv_probe_end(lsv_rules *rules, lsv_grammar **probe, char cause[LSV_MESSAGE_SIZE]);

bool lsv_probe_matches(lsv_rules *rules, const lsv_grammar *probe, const char *bytes,
                       size_t length);

#endif
