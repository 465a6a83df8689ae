/* Settings by name, in layers, with one engine's defaults and meanings. They configure a chain.
 *
 * An option that is accepted takes effect, or a note says why it cannot. Any alias serves as a
 * name. docs/options.md lists the options, and json.h reads them from a request. */
#ifndef LOGITSIEVE_OPTIONS_H
#define LOGITSIEVE_OPTIONS_H

#include <logitsieve/chain.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lsv_options lsv_options;

/* A later layer beats an earlier one, and any layer beats the dialect's default.
 * When the server or the request asks for greedy, the model's three penalties are dropped. */
typedef enum lsv_layer {
    LSV_LAYER_MODEL = 0,
    LSV_LAYER_SERVER = 1,
    LSV_LAYER_REQUEST = 2
} lsv_layer;

/* ---- Creating ---- */

/* The dialect is "neutral", "llama.cpp", "transformers" or "vllm"; else LSV_ERROR_NAME. */
LSV_API lsv_status lsv_options_new(const char *dialect, lsv_options **out);
LSV_API lsv_status lsv_options_new_with(const char *dialect, const lsv_allocator *allocator,
                                        lsv_options **out);

/* A server sets its two layers once, and clones them for each request. */
LSV_API lsv_status lsv_options_clone(const lsv_options *options, lsv_options **out);
LSV_API void lsv_options_free(lsv_options *options);

/* The last failure in words, or "" if there was none. */
LSV_API const char *lsv_options_error(const lsv_options *options);

LSV_API const char *lsv_options_dialect(const lsv_options *options);

/* In strict mode, an unknown key in a document is an error instead of a note. */
LSV_API lsv_status lsv_options_set_strict(lsv_options *options, bool strict);

/* ---- Configuring a chain ---- */

/* Replaces the chain's stages and constraints, also those that calls added, and applies the seed.
 * The history and the stream stay, as does the state of each unchanged stage. The chain copies what
 * it needs, and holds any error message. */
LSV_API lsv_status lsv_chain_configure(lsv_chain *chain, const lsv_options *options);

/* Only appends the options' stages, so that stages of your own can come first. To replace stages
 * this way, call it between lsv_chain_begin_stages and the commit, and give the result of
 * lsv_options_get_seed to lsv_chain_request_seed. */
LSV_API lsv_status lsv_chain_add_options(lsv_chain *chain, const lsv_options *options);

/* ---- Setting ---- */

/* For a number, an integer, or a flag as 0 or 1. */
LSV_API lsv_status lsv_options_set(lsv_options *options, lsv_layer layer, const char *name,
                                   double value);

/* The same. A seed below -1 wraps modulo 2^64. */
LSV_API lsv_status lsv_options_set_integer(lsv_options *options, lsv_layer layer, const char *name,
                                           int64_t value);

LSV_API lsv_status lsv_options_set_seed(lsv_options *options, lsv_layer layer, uint64_t seed);

/* For a string, a list of one string, or the stage order as letters or as "name;name". */
LSV_API lsv_status lsv_options_set_string(lsv_options *options, lsv_layer layer, const char *name,
                                          const char *text);

/* For a list of strings, the stage order by name, or sequences given as text. */
LSV_API lsv_status lsv_options_set_strings(lsv_options *options, lsv_layer layer, const char *name,
                                           const char *const *texts, size_t n);

/* For a list of tokens, or sequences of one token each. */
LSV_API lsv_status lsv_options_set_tokens(lsv_options *options, lsv_layer layer, const char *name,
                                          const lsv_token *tokens, size_t n);

/* One entry of a list: text or tokens, with a number where the list has one. */
typedef struct lsv_item {
    size_t size;
    const char *text; /* null if the item is tokens; when read back, it also ends in NUL */
    size_t length;
    const lsv_token *tokens;
    size_t n_tokens;
    double number; /* a bias, where -INFINITY bans; or the type of a trigger; otherwise 0 */
} lsv_item;

#define LSV_ITEM_INIT                                                                              \
    { sizeof(lsv_item), NULL, 0, NULL, 0, 0.0 }

/* For any list. A string is one item, and so is a whole list of tokens. */
LSV_API lsv_status lsv_options_set_items(lsv_options *options, lsv_layer layer, const char *name,
                                         const lsv_item *items, size_t n);

/* Removes one value from a layer, so that the layers below show through. */
LSV_API lsv_status lsv_options_unset(lsv_options *options, lsv_layer layer, const char *name);

/* Removes all of a layer's values and notes. */
LSV_API lsv_status lsv_options_clear(lsv_options *options, lsv_layer layer);

/* ---- Reading back the value in force ----
 *
 * These fail with LSV_ERROR_NAME for an unknown name, and LSV_ERROR_ARGUMENT for another type.
 * What they point to is valid until the options change. */

LSV_API lsv_status lsv_options_get(const lsv_options *options, const char *name, double *value);

/* The seed, or null if the options ask for none. */
LSV_API const uint64_t *lsv_options_get_seed(const lsv_options *options);

LSV_API lsv_status lsv_options_get_string(const lsv_options *options, const char *name,
                                          const char **text);
LSV_API lsv_status lsv_options_get_tokens(const lsv_options *options, const char *name,
                                          const lsv_token **tokens, size_t *n);

/* How many items a list has, and one of them. */
LSV_API lsv_status lsv_options_count_items(const lsv_options *options, const char *name, size_t *n);
LSV_API lsv_status lsv_options_get_item(const lsv_options *options, const char *name, size_t index,
                                        lsv_item *item);

#define LSV_FROM_DIALECT (-1)

/* The lsv_layer that the value came from, or LSV_FROM_DIALECT. */
LSV_API lsv_status lsv_options_get_layer(const lsv_options *options, const char *name,
                                         int32_t *layer);

/* ---- Notes: what was accepted, but does not act as it was written ---- */

/* Writes one note, which starts with the name that it concerns. False past the last one. */
LSV_API bool lsv_options_note(const lsv_options *options, size_t index, char text[LSV_NOTE_SIZE]);

/* The same for the warnings alone: the notes which say that the request does not get something
 * that it asked for. A server forwards these, and lsv_chain_warning's, to its user. */
LSV_API bool lsv_options_warning(const lsv_options *options, size_t index,
                                 char text[LSV_NOTE_SIZE]);

/* ---- The option table ---- */

/* Later releases may add types. */
typedef enum lsv_option_type {
    LSV_OPTION_NUMBER = 0,
    LSV_OPTION_INTEGER = 1,
    LSV_OPTION_FLAG = 2,
    LSV_OPTION_SEED = 3,
    LSV_OPTION_STRING = 4,
    LSV_OPTION_STRINGS = 5,
    LSV_OPTION_ORDER = 6, /* stage names */
    LSV_OPTION_TOKENS = 7,
    LSV_OPTION_SEQUENCES = 8, /* items of text or tokens */
    LSV_OPTION_BIASES = 9,    /* the same, each with a bias */
    LSV_OPTION_TRIGGERS = 10, /* items of text or one token, each with a type */
    LSV_OPTION_LACKING = 11,  /* a sampler that logitsieve lacks: only "off" is accepted */
    LSV_OPTION_PAIR = 12      /* two items with a number alone: a count and a factor */
} lsv_option_type;

typedef struct lsv_option_info {
    size_t size;
    const char *name;
    const char *const *aliases; /* ends with null */
    const char *help;
    int32_t type;       /* an lsv_option_type */
    int32_t for_engine; /* nonzero: it is checked and kept for the engine to act on */
} lsv_option_info;

#define LSV_OPTION_INFO_INIT                                                                       \
    { sizeof(lsv_option_info), NULL, NULL, NULL, 0, 0 }

/* Both return LSV_ERROR_NAME if there is no such option. Indexes may change between releases. */
LSV_API lsv_status lsv_option_at(size_t index, lsv_option_info *info);
LSV_API lsv_status lsv_option_named(const char *name, lsv_option_info *info);

/* ---- Schemas and tools ----
 *
 * Options keep them as text, and configuring calls a compiler. lsv_options_read_json sets the one
 * in logitsieve-json. With none, a schema in force is LSV_ERROR_UNSUPPORTED. */

typedef enum lsv_compiled_part {
    LSV_COMPILED_GRAMMAR = 0, /* last, and at most once */
    LSV_COMPILED_TAG = 1,     /* text whose control tokens the grammar may use */
    LSV_COMPILED_NOTE = 2
} lsv_compiled_part;

/* Takes a part of the compiler's result. It words a failure in the compiler's `message`. */
typedef lsv_status (*lsv_compiled_visitor)(void *user, lsv_compiled_part what, const char *text,
                                           size_t length);

/* Lowers the option named `format`, if that is not null, and the tools, if `with_tools`, to a
 * grammar's text. `message` has LSV_MESSAGE_SIZE bytes. Any thread that configures may call it. */
typedef lsv_status (*lsv_format_compiler)(const lsv_options *options, const char *format,
                                          bool with_tools, lsv_compiled_visitor visit, void *user,
                                          char *message);

/* Clones keep it. */
LSV_API lsv_status lsv_options_set_compiler(lsv_options *options, lsv_format_compiler compiler);

/* ---- For readers of a document format, such as logitsieve-json ----
 *
 * Begin, set or skip each key, then commit or cancel. The document's values all go to one layer,
 * and take effect together at the commit. Two values for one option must agree.
 *
 * A bad value for a key that an earlier release passed over, such as `stop` or `tools`, is no
 * failure in a document. It leaves a note, and configuring fails if the option is in force. */

LSV_API lsv_status lsv_options_begin(lsv_options *options, lsv_layer layer);
LSV_API lsv_status lsv_options_commit(lsv_options *options);
LSV_API void lsv_options_cancel(lsv_options *options);

/* Deals with a key that is no option. A known field of a request passes, a near miss of
 * an option's name is an error, and any other key leaves a note or, in strict mode, is an error. */
LSV_API lsv_status lsv_options_skip(lsv_options *options, lsv_layer layer, const char *key);

/* Fails with a message that quotes a value as it was written, and says what the option takes.
 * For such a key as above, it keeps that message for later, and succeeds. */
LSV_API lsv_status lsv_options_refuse(lsv_options *options, const char *name, const char *written);

/* Sets the error message. */
LSV_API void lsv_options_set_error(lsv_options *options, const char *message);

#ifdef __cplusplus
}
#endif

#endif
