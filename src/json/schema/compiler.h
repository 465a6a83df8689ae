/* One schema on its way to rules. The steps, and their headers:
 *
 * 1. read.h: each subschema becomes a term, a formula over simple tests (term.h).
 * 2. cases.h: a term becomes a union of cases, each of one JSON type and with no "not" or "or" left
 *    at its own level. Items and values stay terms, so recursion needs no special care.
 * 3. write.h: each term that the root leads to becomes a rule.
 *
 * No step unwinds on failure. It records the failure, allocations give null, terms become the one
 * that nothing satisfies, lists stop growing, and lsv_spend ends the loops. */
#ifndef LSV_JSON_SCHEMA_COMPILER_H
#define LSV_JSON_SCHEMA_COMPILER_H

#include "builder.h"

typedef struct lsv_term lsv_term;

typedef struct lsv_pointers {
    void **at;
    size_t n, capacity;
} lsv_pointers;

/* A value in the document that has been read: a subschema, or else a keyword of one. */
typedef struct lsv_site {
    struct lsv_site *parent, *first_child, *last_child, *next;
    struct lsv_site *resource; /* the nearest with a URI of its own, or the root */
    json_object *json;
    const char *token; /* its part of the JSON pointer; null if it is an index or adds nothing */
    size_t index;      /* plus one */
    lsv_term *term;    /* what it asserts */
    lsv_term *uri;     /* of a resource, once it is needed */
    lsv_term *scope;   /* the URIs of the resources on the way here, if any anchor is dynamic */
    int draft;         /* 4, 6, 7, 2019 or 2020; 0 if the document does not say */
    bool is_keyword, is_noted, is_blamed;
} lsv_site;

typedef struct lsv_compiler {
    lsv_rules *rules;
    const char *label;
    bool closed;

    struct lsv_compiler_block *block; /* all memory is freed at the end */
    size_t n_bytes;

    lsv_term **buckets;
    uint32_t n_buckets, n_terms, stamp;
    lsv_term *always, *never, *unknown;

    lsv_site *root;
    lsv_site *site;          /* where the work is, for messages */
    lsv_pointers references; /* terms, whose targets are read in turn */
    lsv_pointers deferred;   /* terms for the unevaluated keywords, which look through references */
    lsv_pointers probes;     /* grammars to free */
    bool is_indexed, has_dynamic_anchors, has_draft_4_integer;
    size_t n_dropped;

    struct lsv_case *blanks; /* for each type, the case of all its values */
    int depth;
    bool is_guessing, guess_failed;
    bool is_blaming; /* parts of the schema are being tried alone, so nothing is refused */
    uint32_t round;  /* of the search for a value, in inhabited.c */
    size_t n_inhabited;
} lsv_compiler;

void lsv_compiler_free(lsv_compiler *c);

/* Counts work. False once anything has failed. */
bool lsv_spend(lsv_compiler *c, size_t units);

/* Cleared memory that lasts as long as the compiler. */
void *lsv_arena_new(lsv_compiler *c, size_t count, size_t item_size);
void lsv_push(lsv_compiler *c, lsv_pointers *list, void *item);

/* ---- Messages, which start with the label, the keyword and its JSON pointer ---- */

void lsv_refuse(lsv_compiler *c, lsv_site *site, lsv_status status, const char *cause);
void lsv_remark(lsv_compiler *c, lsv_site *site, const char *text);

/* Refuses, unless the compiler is lenient: then it leaves a note, and the caller goes on without
 * the keyword. Gives the term for a test that is not known. */
lsv_term *lsv_drop(lsv_compiler *c, lsv_site *site, lsv_status status, const char *cause);

#endif
