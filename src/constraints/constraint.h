/* What a constraint is: something that follows a sequence token by token, and says before every
 * stage which tokens may come next. Each kind is one file that fills in an lsv_constraint_kind. */
#ifndef LSV_CONSTRAINTS_CONSTRAINT_H
#define LSV_CONSTRAINTS_CONSTRAINT_H

#include "base/bytes.h"
#include "base/error.h"
#include "constraints/history.h"

#include <logitsieve/constraints.h>
#include <logitsieve/vocab.h>

/* These are not public, so that a release can raise them. docs/limits.md lists them. */
#define LSV_MAX_STRINGS (1 << 16)      /* in a list of stop strings or of banned phrases */
#define LSV_MAX_STRING 8192            /* bytes in one of those, a tag or a generation prompt */
#define LSV_MAX_STRINGS_TEXT (1 << 20) /* bytes in all of a list */

/* Every kind, with its bit in saved state. They are called, saved and loaded in this order. */
#define LSV_CONSTRAINT_TABLE(ROW)                                                                  \
    ROW(turn, 4) ROW(budget, 1) ROW(stop, 8) ROW(banned, 16) ROW(grammar, 2)

typedef struct lsv_constraint_kind lsv_constraint_kind;

#define LSV_DECLARE_CONSTRAINT(name, bit) extern const lsv_constraint_kind lsv_##name##_constraint;
#define LSV_NUMBER_CONSTRAINT(name, bit) lsv_slot_of_##name,

LSV_CONSTRAINT_TABLE(LSV_DECLARE_CONSTRAINT)
enum {
    LSV_CONSTRAINT_TABLE(LSV_NUMBER_CONSTRAINT) LSV_N_CONSTRAINTS
};

/* The start of each kind's own struct. */
typedef struct lsv_constraint {
    const lsv_constraint_kind *kind;
    bool is_fallback; /* it gives way to another of its kind */
} lsv_constraint;

/* A sequence has at most one of each kind. */
typedef struct lsv_constraints {
    size_t count;
    lsv_constraint *slots[LSV_N_CONSTRAINTS];
} lsv_constraints;

/* How the output ended. All zeros means that it has not. */
typedef struct lsv_ending {
    lsv_finish reason;
    uint64_t place;  /* after the token that ended it */
    uint32_t n_cut;  /* bytes before there that are no output: a stop string, and all after it */
    uint32_t string; /* the index of that string */
} lsv_ending;

/* What a constraint borrows from its chain for one call. */
typedef struct lsv_context {
    lsv_constraints *constraints; /* the set that it is in */
    const lsv_history *history;
    lsv_ending *ending;
    const lsv_vocab *vocab; /* may be null */
    int32_t n_vocab;
    size_t reserved; /* the length that lsv_chain_reserve has promised, or 0 */
    uint32_t *spare_mask;
    const lsv_allocator *allocator;
    lsv_error *error;
} lsv_context;

/* The constraint of that kind, or null. */
#define LSV_CONSTRAINT(constraints, name) ((void *)(constraints)->slots[lsv_slot_of_##name])

typedef struct lsv_allowed_tokens {
    const uint32_t *mask; /* null for every token; valid until the constraints' next call */
    lsv_token forced;     /* -1, or the token that must come whatever the row and the stages say */
} lsv_allowed_tokens;

/* The history in the context says which place is the current one. A call that fails changes nothing
 * that can be observed. A kind needs `equal`, `duplicate`, `save` and `load`, and sets only those
 * others that it has use for. */
struct lsv_constraint_kind {
    const char *name; /* for messages, after "a" */
    size_t slot;
    bool binds_vocab; /* it keeps something that it worked out from the vocabulary */

    /* ---- One step ---- */

    /* Changes `allowed`, which starts as every token. A forced token overrides the other kinds. */
    lsv_status (*mask)(lsv_constraint *self, const lsv_context *context,
                       lsv_allowed_tokens *allowed);
    /* Makes *allowed false unless these tokens, which another kind would force, may come next. */
    lsv_status (*allows)(lsv_constraint *self, const lsv_context *context, const lsv_token *tokens,
                         size_t n, bool *allowed);
    /* The place before which it will take back no token. */
    uint64_t (*settled)(const lsv_constraint *self, const lsv_context *context);
    /* How many bytes of the text before that place it may yet cut from the output. */
    size_t (*held)(const lsv_constraint *self, const lsv_context *context, uint64_t place);

    /* ---- Following the history ---- */

    /* Called before the token joins the history. If it never does, `rewind` follows. */
    lsv_status (*accept)(lsv_constraint *self, const lsv_context *context, lsv_token token);
    /* Called after the history has been shortened. */
    void (*rewind)(lsv_constraint *self, const lsv_context *context);
    /* Called after the whole history has become the prompt. */
    void (*restart)(lsv_constraint *self, const lsv_context *context);
    /* A quicker `restart`, for a prompt that ended at that place and has grown. */
    void (*extend_prompt)(lsv_constraint *self, const lsv_context *context, uint64_t place);
    /* Called after it, or any other constraint, has joined or left the set. */
    void (*adapt)(lsv_constraint *self, const lsv_context *context);
    /* Makes room to follow the history up to its capacity, or up to the reserved length. */
    lsv_status (*reserve)(lsv_constraint *self, const lsv_context *context);

    /* ---- Copying and saving. `source` is the context of `from`. ---- */

    /* Whether their parameters are the same, so that one can take the other's state. */
    bool (*equal)(const lsv_constraint *a, const lsv_constraint *b);
    /* Takes from an equal constraint the settings that change no result. */
    void (*take_settings)(lsv_constraint *self, const lsv_constraint *from);
    /* Whether it differs from `old` in its limits alone, and if so, following within its own what
     * that one has followed. A failure leaves it fit only to restart or to be freed. */
    bool (*can_resume)(const lsv_constraint *self, const lsv_constraint *old);
    lsv_status (*resume)(lsv_constraint *self, const lsv_context *context,
                         const lsv_constraint *old);
    /* Makes an equal one in the context's memory, with no state yet. */
    lsv_status (*duplicate)(const lsv_constraint *from, const lsv_context *context,
                            lsv_constraint **out);
    /* Taking an equal one's state is two calls, of which the first only makes room. Nothing can
     * fail after the last kind's first call, so that one may do it all. */
    lsv_status (*prepare_copy)(lsv_constraint *self, const lsv_context *context,
                               const lsv_constraint *from, const lsv_context *source);
    void (*copy)(lsv_constraint *self, const lsv_constraint *from, const lsv_context *source);

    void (*save)(const lsv_constraint *self, const lsv_context *context, lsv_writer *writer);
    /* Runs with the loaded history. After this or `duplicate` fails, the caller frees any *out. */
    lsv_status (*load)(lsv_reader *reader, uint32_t version, const lsv_context *context,
                       lsv_constraint **out);

    /* Releases what it points to. */
    void (*release)(lsv_constraint *self, const lsv_allocator *allocator);
};

/* Allocates a kind's struct of `size` bytes, zeroed but for the kind. */
lsv_status lsv_constraint_new(const lsv_constraint_kind *kind, size_t size,
                              const lsv_context *context, lsv_constraint **out);

/* Accepts null. */
void lsv_constraint_free(lsv_constraint *constraint, const lsv_allocator *allocator);

/* For `load`. */
static inline lsv_status lsv_fail_saved(const lsv_context *context, const lsv_constraint *self) {
    return LSV_FAIL(context->error, LSV_ERROR_CORRUPT, "the saved %s is invalid", self->kind->name);
}

static inline lsv_status lsv_check_saved_vocab(const lsv_context *context,
                                               const lsv_constraint *self) {
    return context->vocab ? LSV_OK
                          : LSV_FAIL(context->error, LSV_ERROR_VOCAB,
                                     "the saved %s needs a vocabulary", self->kind->name);
}

#endif
