/* Terms: what a schema asserts, as a formula over simple tests. Equal terms are one object, which
 * is what merges equal subschemas. */
#ifndef LSV_JSON_SCHEMA_TERM_H
#define LSV_JSON_SCHEMA_TERM_H

#include "compiler.h"

/* True and false are types of their own, so the first three need no cases. */
typedef enum lsv_json_type {
    LSV_JSON_NULL,
    LSV_JSON_FALSE,
    LSV_JSON_TRUE,
    LSV_JSON_NUMBER,
    LSV_JSON_STRING,
    LSV_JSON_ARRAY,
    LSV_JSON_OBJECT,
    LSV_N_JSON_TYPES
} lsv_json_type;

#define LSV_EVERY_TYPE ((1U << LSV_N_JSON_TYPES) - 1)
#define LSV_UNBOUNDED UINT32_MAX

typedef enum lsv_term_kind {
    LSV_TERM_VALUE,   /* no test, but a part of one: a string or number, in `bytes` */
    LSV_TERM_URI,     /* nor this: `site` is what an anchor names; `detail` if it is dynamic */
    LSV_TERM_MEMBER,  /* nor this: a value and perhaps its key, which have a rule together */
    LSV_TERM_UNKNOWN, /* a test that was dropped: every value passes it, and its negation too */
    LSV_TERM_TYPES,   /* `detail` has a bit for each type that passes */

    LSV_TERM_ALL,
    LSV_TERM_ANY,
    LSV_TERM_ONE,
    LSV_TERM_NOT,
    LSV_TERM_REFERENCE, /* its one part is filled in later */

    /* The rest test values of one `type`, and pass all others. */
    LSV_TERM_COUNT,      /* `min` to `max` characters, items or keys */
    LSV_TERM_AMONG,      /* one of the parts, which are sorted by id */
    LSV_TERM_MINIMUM,    /* the part; `detail` if it is exclusive */
    LSV_TERM_MAXIMUM,    /* likewise */
    LSV_TERM_MULTIPLE,   /* of the part; `detail` if it must be written as digits alone */
    LSV_TERM_PATTERN,    /* the part */
    LSV_TERM_FORMAT,     /* the part */
    LSV_TERM_PREFIX,     /* a part for each of the first items; `detail` if they are constants */
    LSV_TERM_ITEMS,      /* those from index `detail` on pass the part */
    LSV_TERM_CONTAINS,   /* `min` to `max` of those do */
    LSV_TERM_UNIQUE,     /* no two items are equal */
    LSV_TERM_PROPERTIES, /* parts in pairs: a key, and its value if it is there; see lsv_mention */
    LSV_TERM_REQUIRED,   /* the parts are keys */
    LSV_TERM_EACH        /* keys that pass part 0 have values that pass part 1; see lsv_each_role */
} lsv_term_kind;

/* How plainly a schema allows a key. It decides the key's order, and its fate in closed objects. */
typedef enum lsv_mention {
    LSV_MENTION_TESTED, /* only a condition or a negation names it */
    LSV_MENTION_NAMED,  /* it is required, or part of a constant */
    LSV_MENTION_LISTED  /* under "properties" */
} lsv_mention;

/* Which keyword made a test of each key. That matters to closed objects. */
typedef enum lsv_each_role {
    LSV_EACH_NAME,
    LSV_EACH_PATTERN,
    LSV_EACH_OTHER
} lsv_each_role;

/* All that tells one term from another. */
typedef struct lsv_term_form {
    lsv_term_kind kind;
    lsv_json_type type;
    uint32_t detail, min, max;
    const void *owner; /* keeps apart terms that a message may have to point at, and references */
    const char *bytes; /* `n` of them, and then a NUL; or else `n` parts */
    lsv_term **parts;
    size_t n;
} lsv_term_form;

struct lsv_term {
    lsv_term_form is;
    lsv_term *next; /* in its bucket */
    lsv_site *site; /* where it was first made */
    uint32_t id, hash;

    /* What the later steps find out. */
    uint32_t stamp;
    uint32_t rule;
    uint32_t round;
    uint16_t height;
    uint8_t may_pass, must_pass; /* a bit for each type */
    uint8_t summary, expansion;
    bool is_inhabited, is_probed;
    lsv_pointers *cases, *settled;
    union {
        lsv_grammar *probe; /* of a pattern, format or multiple; null if nothing matches */
        lsv_site *target;   /* of a reference */
    } link;
};

/* Gives false if memory ran out. */
bool lsv_terms_begin(lsv_compiler *c);

lsv_term *lsv_term_of(lsv_compiler *c, lsv_term_form form);
lsv_term *lsv_term_find(lsv_compiler *c, lsv_term_form form); /* null if it has not been made */

lsv_term *lsv_term_string(lsv_compiler *c, const char *bytes, size_t length);
lsv_term *lsv_term_types(lsv_compiler *c, unsigned types);
lsv_term *lsv_term_count(lsv_compiler *c, lsv_json_type type, uint32_t min, uint32_t max);

/* A test with one part. */
lsv_term *lsv_term_test(lsv_compiler *c, lsv_term_kind kind, lsv_json_type type, uint32_t detail,
                        lsv_term *part);
lsv_term *lsv_term_list(lsv_compiler *c, lsv_term_kind kind, lsv_json_type type, uint32_t detail,
                        const lsv_pointers *parts);

/* Sorts `values`. */
lsv_term *lsv_term_among(lsv_compiler *c, lsv_json_type type, lsv_pointers *values);
bool lsv_term_has(const lsv_term *among, const lsv_term *value);

lsv_term *lsv_term_each(lsv_compiler *c, lsv_each_role role, lsv_term *keys, lsv_term *value);

/* These simplify. The order of the parts is kept, because it is the order of an object's keys. */
lsv_term *lsv_term_all(lsv_compiler *c, const lsv_pointers *parts);
lsv_term *lsv_term_any(lsv_compiler *c, const lsv_pointers *parts);
lsv_term *lsv_term_and(lsv_compiler *c, lsv_term *a, lsv_term *b);
lsv_term *lsv_term_or(lsv_compiler *c, lsv_term *a, lsv_term *b);
lsv_term *lsv_term_not(lsv_compiler *c, lsv_term *a);

/* Sets may_pass and must_pass, once all references are filled in. It refuses a term that leads
 * back to itself with no item or key between, or that is too deep, so that later walks can trust
 * their stack. */
void lsv_term_summarise(lsv_compiler *c, lsv_term *term);

#endif
