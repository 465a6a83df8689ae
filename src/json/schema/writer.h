/* What the files that write rules share. */
#ifndef LSV_JSON_SCHEMA_WRITER_H
#define LSV_JSON_SCHEMA_WRITER_H

#include "write.h"

#include <string.h>

/* The core prunes what leads to it. */
#define LSV_MATCHES_NOTHING "@text(length(0) & length(1))"

typedef struct lsv_rule_writer {
    lsv_compiler *c;
    lsv_draft *draft;
    const lsv_parameter_tags *tags;
    lsv_pointers terms, tallies; /* named, and perhaps not yet written */
} lsv_rule_writer;

static inline void lsv_put(lsv_rule_writer *w, const char *text) {
    lsv_draft_text(w->draft, text);
}

static inline void lsv_put_literal(lsv_rule_writer *w, const char *text) {
    lsv_draft_literal(w->draft, text, strlen(text));
}

static inline void lsv_put_space(lsv_rule_writer *w) {
    lsv_put(w, " ");
    lsv_draft_common(w->draft, LSV_COMMON_SPACE);
}

/* Names the subject's rule, which on its first use joins the queue. */
void lsv_put_name(lsv_rule_writer *w, uint32_t *rule, lsv_pointers *queue, void *subject);
void lsv_put_value(lsv_rule_writer *w, lsv_term *term);

/* write_arrays.c: what is between the brackets of an array that is no set. */
void lsv_put_items(lsv_rule_writer *w, const lsv_case *one);
void lsv_put_tally(lsv_rule_writer *w, lsv_case_tally *tally, bool is_first);

#endif
