/* The rules of a reasoning budget: its tags, and what it forces. They never change. */
#ifndef LSV_CONSTRAINTS_TAGS_H
#define LSV_CONSTRAINTS_TAGS_H

#include "constraints/phrase_lists.h"
#include "vocab/completions.h"

/* Tags that are ids are matched as text too, with each id spelt in this many bytes. Only the first
 * has its top bit set, so a match cannot start inside an id. */
#define LSV_ID_BYTES 4

typedef struct lsv_tags {
    int32_t budget;
    lsv_grammar_scope scope;
    bool are_ids;
    bool uses_vocab;  /* fixed at first, since saved state may load into a chain that has one */
    bool has_message; /* the closing is more than the first end */
    lsv_phrases *start;
    lsv_phrases *ends;
    lsv_token_list closing;

    /* Derived from the vocabulary, for tags that are text. */
    lsv_token_list holders; /* the tokens with a whole end inside them */
    bool *can_open;         /* by bytes of the start written: whether tokens can spell the rest */
} lsv_tags;

/* For these four, `tags` starts zeroed, and is released even after a failure. */
lsv_status lsv_tags_init(lsv_tags *tags, const lsv_reasoning_params *given,
                         const lsv_context *context);
lsv_status lsv_tags_clone(lsv_tags *tags, const lsv_tags *from, const lsv_context *context);
lsv_status lsv_tags_load(lsv_tags *tags, lsv_reader *reader, const lsv_context *context,
                         const lsv_constraint *owner);
lsv_status lsv_tags_load_version_1(lsv_tags *tags, lsv_reader *reader, const lsv_context *context,
                                   const lsv_constraint *owner);
void lsv_tags_release(lsv_tags *tags, const lsv_allocator *allocator);

/* Fills in what is derived from the vocabulary. */
lsv_status lsv_tags_derive(lsv_tags *tags, const lsv_context *context);

bool lsv_tags_equal(const lsv_tags *a, const lsv_tags *b);
void lsv_tags_save(const lsv_tags *tags, lsv_writer *writer);

static inline lsv_text lsv_spell_id(lsv_token token, char bytes[LSV_ID_BYTES]) {
    for (int i = 0; i < LSV_ID_BYTES; i++)
        bytes[i] = (char)((token >> 7 * (LSV_ID_BYTES - 1 - i) & 0x7f) | (i == 0 ? 0x80 : 0));
    return (lsv_text){bytes, LSV_ID_BYTES};
}

static inline lsv_token lsv_read_id(const char *bytes) {
    lsv_token token = 0;
    for (int i = 0; i < LSV_ID_BYTES; i++)
        token = token << 7 | (bytes[i] & 0x7f);
    return token;
}

#endif
