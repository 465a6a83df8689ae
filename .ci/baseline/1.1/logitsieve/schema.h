/* JSON Schema, drafts 4 to 2020-12, to grammars. Link with logitsieve-json.
 * docs/structured.md has the keywords. Working memory comes from malloc. */
#ifndef LOGITSIEVE_SCHEMA_H
#define LOGITSIEVE_SCHEMA_H

#include <logitsieve/matcher.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lsv_schema_params {
    size_t size;
    void (*note)(void *user, const char *text); /* told what is not enforced; may be null */
    void *user;
    int32_t whitespace;     /* the most bytes in a run between JSON's tokens; 0 is compact */
    int32_t any_key_order;  /* nonzero: keys need not come in the schema's order */
    int32_t closed_objects; /* nonzero: no unlisted keys, where the schema is silent */
    int32_t lenient;        /* nonzero: drop what cannot be enforced, with a note for each */
    size_t memory_limit;    /* 0, or as the options of these names: see docs/limits.md */
    size_t work_limit;
} lsv_schema_params;

#define LSV_SCHEMA_PARAMS_INIT                                                                     \
    { sizeof(lsv_schema_params), NULL, NULL, 64, 0, 0, 0, 0, 0 }

/* Compiles a schema, in UTF-8, to a grammar of the JSON texts that satisfy it. Null `params` means
 * the defaults. `message`, which may be null, gets a failure's keyword, JSON pointer and cause:
 *   LSV_ERROR_SYNTAX       the JSON, a keyword or a pattern is malformed
 *   LSV_ERROR_EMPTY        nothing satisfies the schema
 *   LSV_ERROR_UNSUPPORTED  a keyword cannot be enforced exactly
 *   LSV_ERROR_LIMIT        the schema is too large, too deep or has too many alternatives */
LSV_API lsv_status lsv_schema_compile(const lsv_vocab *vocab, const char *text, size_t length,
                                      const lsv_schema_params *params, lsv_grammar **out,
                                      char *message, size_t message_size);

/* Writes that grammar as text that ends in NUL: to read, or to give to lsv_grammar_new_with along
 * with an allocator or triggers. *size counts the NUL; LSV_ERROR_BUFFER if that is above
 * `capacity`. Pass a null buffer to ask for the size. */
LSV_API lsv_status lsv_schema_write_grammar(const char *text, size_t length,
                                            const lsv_schema_params *params, char *buffer,
                                            size_t capacity, size_t *size, char *message,
                                            size_t message_size);

#ifdef __cplusplus
}
#endif

#endif
