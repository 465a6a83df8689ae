/* What stop strings, banned phrases and tags share: a caller's list as a set of phrases. */
#ifndef LSV_CONSTRAINTS_PHRASE_LISTS_H
#define LSV_CONSTRAINTS_PHRASE_LISTS_H

#include "constraints/turn.h"
#include "vocab/phrases.h"

/* Checks a string against LSV_MAX_STRING, and reads no further. `name` follows "a". */
lsv_status lsv_check_string(const char *string, const char *name, lsv_error *error, lsv_text *text);

/* Checks the limits first, and leaves out empty strings. *out stays null if that is all of them. */
lsv_status lsv_phrases_of_strings(const char *const *strings, size_t n, const char *name,
                                  bool ignores_case, const lsv_context *context, lsv_phrases **out);

/* Reads what lsv_phrases_save wrote for the constraint `owner`. */
lsv_status lsv_phrases_load(lsv_reader *reader, bool ignores_case, const lsv_context *context,
                            const lsv_constraint *owner, lsv_phrases **out);

/* The state after the output's tokens before `end`, whatever phrases they hold. */
uint32_t lsv_phrases_state_at(const lsv_phrases *phrases, const lsv_context *context, uint64_t end);

#endif
