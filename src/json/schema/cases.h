/* Cases: the values of one JSON type that pass a term, with the term's "not", "or" and "if" worked
 * out. A case never changes once it has been given out. */
#ifndef LSV_JSON_SCHEMA_CASES_H
#define LSV_JSON_SCHEMA_CASES_H

#include "term.h"

#define LSV_MAX_CASES 1024
#define LSV_TOO_MANY_CASES                                                                         \
    "it makes more than 1,024 alternatives. Tags or closed objects make fewer"
#define LSV_NEEDS_DISTINCT_KEYS "here, two unlisted keys cannot be told to differ"

/* A key that the schema names, or else a class of those that it does not, or an item of a set. */
typedef struct lsv_case_member {
    lsv_term *key; /* a string, or for a class a test of strings */
    lsv_term *value;
    lsv_term *witness; /* of a class: the object's last key is of it, with this value; or null */
    double order;      /* among the listed keys */
    uint32_t within;   /* of a class: a bit for each negated test whose keys include it */
    uint8_t mention;
    bool is_required;
    bool is_distinct; /* of a class, or of a set's type: the core bars a repeat */
} lsv_case_member;

/* A state of the automaton that counts an array's items for "contains". */
typedef struct lsv_case_tally {
    lsv_pointers items, nexts; /* an edge is a term, and the state that it leads to */
    uint32_t rule, stamp;
    bool may_end;
} lsv_case_tally;

typedef struct lsv_case {
    lsv_json_type type;
    bool is_set;       /* of an array */
    bool is_sealed;    /* of an object: it is known that there can be no other key */
    bool lists_keys;   /* the schema declares keys, */
    bool is_open;      /* and says what becomes of others */
    uint32_t min, max; /* characters, items or keys */
    lsv_site *min_site;
    lsv_term **tests; /* those that have no field below, some negated; sorted by id */
    size_t n_tests;

    /* Numbers and strings. With `values`, nothing else is left to test. */
    lsv_term *values, *minimum, *maximum;

    /* Arrays. */
    lsv_term **prefix;
    size_t n_prefix;
    lsv_term *rest;
    lsv_term *constant; /* the items, if the array is a constant */

    /* Objects. Each member's value already has every test of keys that applies to it. */
    lsv_case_member *members; /* sorted by their keys' ids */
    size_t n_members;

    /* Once settled, an object's tests have become `others`. An array's have become `others` too,
     * if it is a set, or else `tallies`, which start with the first. */
    lsv_case_member *others;
    size_t n_others;
    lsv_pointers tallies;
} lsv_case;

/* Where a term's keys fall among those of the terms around it. */
typedef struct lsv_case_order {
    double first, span;
} lsv_case_order;

static inline lsv_case_order lsv_order_part(lsv_case_order whole, size_t i, size_t n) {
    const double span = whole.span / (double)n;
    return (lsv_case_order){whole.first + span * (double)i, span};
}

/* ---- expand.c ---- */

/* Looks through references. */
lsv_term *lsv_term_resolve(lsv_compiler *c, lsv_term *term);

lsv_pointers lsv_cases(lsv_compiler *c, lsv_term *term);

/* A quick proof that no value passes, which may fail although none does. */
bool lsv_is_surely_empty(lsv_compiler *c, lsv_term *term);

/* The same for a value that is to pass both. It makes no new term. */
bool lsv_are_surely_apart(lsv_compiler *c, lsv_term *a, lsv_term *b);

/* ---- case.c ---- */

lsv_case *lsv_case_copy(lsv_compiler *c, const lsv_case *original);

/* These narrow a case, and give null if nothing is left. They take null too. */
lsv_case *lsv_case_count(lsv_compiler *c, lsv_case *in, uint32_t min, uint32_t max);
lsv_case *lsv_case_test(lsv_compiler *c, lsv_case *in, lsv_term *test);

/* Whether it allows every value of its type. */
bool lsv_case_is_blank(const lsv_compiler *c, const lsv_case *one);

/* Removes the cases from `first` on that plainly add nothing to another of them. */
void lsv_cases_prune(lsv_compiler *c, lsv_pointers *cases, size_t first);

/* ---- scalars.c, arrays.c, objects.c: add to `out` what is left of a case under one test ---- */

void lsv_scalar_apply(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                      lsv_pointers *out);
void lsv_array_apply(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                     lsv_pointers *out);
void lsv_object_apply(lsv_compiler *c, lsv_case *in, lsv_term *test, bool negated,
                      lsv_case_order order, lsv_pointers *out);

/* Whether a string or number passes any term, or its negation. */
bool lsv_passes(lsv_compiler *c, lsv_term *value, lsv_term *term, bool negated);

/* A case that has `values`, under any term. */
lsv_case *lsv_values_filter(lsv_compiler *c, lsv_case *in, lsv_term *term, bool negated);

/* Whether the core can follow a pattern or a multiple; `cause` says why not. */
lsv_status lsv_test_check(lsv_compiler *c, lsv_term *test, char cause[LSV_MESSAGE_SIZE]);

bool lsv_is_integer_test(const lsv_term *test);

/* Whether any number or string is in the case. Exact. */
bool lsv_scalar_exists(lsv_compiler *c, const lsv_case *one);

/* Whether the term plainly fails every object of the case. */
bool lsv_object_clashes(lsv_compiler *c, const lsv_case *in, lsv_term *term);

/* Adds members, or narrows those that are there. */
lsv_case *lsv_object_add(lsv_compiler *c, lsv_case *in, const lsv_case_member *members, size_t n);
lsv_case_member *lsv_object_find(const lsv_case *one, const lsv_term *key);

/* ---- Settling: what can be done only when all of a value's tests are known ---- */

/* inhabited.c */
lsv_pointers lsv_settled_cases(lsv_compiler *c, lsv_term *term);
bool lsv_is_inhabited(lsv_compiler *c, lsv_term *term);

/* Refuses a schema that nothing satisfies, with the keyword that is most to blame. */
void lsv_refuse_empty(lsv_compiler *c, lsv_term *required_type);

/* settle_arrays.c, settle_objects.c */
void lsv_array_settle(lsv_compiler *c, lsv_case *in, lsv_pointers *out);
void lsv_object_settle(lsv_compiler *c, lsv_case *in, lsv_pointers *out);

/* Whether closing the object, as it stands, would leave nothing. */
bool lsv_object_needs_unlisted_key(lsv_compiler *c, const lsv_case *one);

/* If the term requires a key that closing would bar, bars it now, so that the case fails the term
 * in one way and not in many. */
lsv_case *lsv_object_shut_out(lsv_compiler *c, lsv_case *in, lsv_term *term);

#endif
