/* What every other header shares: tokens, statuses, limits and the allocator.
 *
 * Conventions of the whole library:
 * - A call that fails changes nothing, and leaves its cause in the handle's error message.
 * - A constructor that fails sets *out to null.
 * - A struct starts with its own size, so that it can grow. Begin from its LSV_*_INIT macro, then
 *   set fields. Setting one that is reserved, or too new, is LSV_ERROR_UNSUPPORTED.
 * - Arrays and structs that you pass are copied or used only during the call.
 * - One thread at a time may use a handle. Const handles can be shared. */
#ifndef LOGITSIEVE_BASE_H
#define LOGITSIEVE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LSV_VERSION "1.1.0"
#define LSV_VERSION_MAJOR 1
#define LSV_VERSION_MINOR 1
#define LSV_VERSION_PATCH 0

#if defined(_WIN32) && defined(LSV_BUILDING_DLL)
#define LSV_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define LSV_API __attribute__((visibility("default")))
#else
#define LSV_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t lsv_token;

#define LSV_MAX_VOCAB (1 << 22)   /* tokens in a vocabulary */
#define LSV_MAX_HISTORY (1 << 24) /* tokens in a history, and in any list of tokens */
#define LSV_MAX_STAGES 256        /* stages in a chain */

#define LSV_NOTE_SIZE 256 /* bytes that hold any note, with its NUL */

/* A token mask has one bit per token: bit t % 32 of word t / 32, where 1 means allowed. */
#define LSV_MASK_WORDS(n_vocab) (((size_t)(n_vocab) + 31) / 32)

typedef enum lsv_logit_type {
    LSV_F32 = 0,
    LSV_F16 = 1,
    LSV_BF16 = 2
} lsv_logit_type;

typedef enum lsv_status {
    LSV_OK = 0,
    LSV_ERROR_NULL = 1,        /* a required pointer is null */
    LSV_ERROR_ARGUMENT = 2,    /* a value is out of range, not finite or of the wrong kind */
    LSV_ERROR_TOKEN = 3,       /* a token is outside the vocabulary */
    LSV_ERROR_LOGIT = 4,       /* a logit is NaN or +infinity */
    LSV_ERROR_EMPTY = 5,       /* no token is left to draw */
    LSV_ERROR_ORDER = 6,       /* the call is not valid at this point */
    LSV_ERROR_MEMORY = 7,      /* an allocation failed */
    LSV_ERROR_LIMIT = 8,       /* a stated limit is exceeded */
    LSV_ERROR_UNSUPPORTED = 9, /* this build, CPU or version cannot do that */
    LSV_ERROR_VOCAB = 10,      /* the vocabulary is missing, is another one, or lacks that text */
    LSV_ERROR_INEXACT = 11,    /* a shortlist or a record is not enough: pass the whole row */
    LSV_ERROR_CALLBACK = 12,   /* a callback of yours failed */
    LSV_ERROR_CORRUPT = 13,    /* saved state is truncated or damaged */
    LSV_ERROR_SYNTAX = 14,     /* a grammar, pattern or JSON text is malformed */
    LSV_ERROR_FORBIDDEN = 15,  /* the grammar does not allow this token here */
    LSV_ERROR_NAME = 16,       /* no option, stage, dialect or kernel set has this name */
    LSV_ERROR_BUFFER = 17,     /* an output buffer is too small; the call reports the size needed */
    LSV_ERROR_SYSTEM = 18      /* the system gave no random seed */
} lsv_status;

/* Static text for a status. */
LSV_API const char *lsv_status_text(lsv_status status);

/* The LSV_VERSION of the library that is linked. */
LSV_API const char *lsv_version(void);

/* Where a handle gets its memory. A null allocator means malloc and free. */
typedef struct lsv_allocator {
    size_t size;
    void *(*allocate)(void *user, size_t bytes); /* aligned like malloc; null on failure */
    void (*release)(void *user, void *memory);   /* never given null */
    void *user;
} lsv_allocator;

#define LSV_ALLOCATOR_INIT                                                                         \
    { sizeof(lsv_allocator), NULL, NULL, NULL }

#ifdef __cplusplus
}
#endif

#endif
