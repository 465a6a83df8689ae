/* The text of every token, end to end, and their order by text. */
#ifndef LSV_VOCAB_PIECES_H
#define LSV_VOCAB_PIECES_H

#include "base/text.h"

#include <logitsieve/vocab.h>

typedef struct lsv_pieces {
    char *text;              /* each piece is followed by a NUL, and the last by eight */
    uint32_t *starts;        /* n + 1 offsets into the text */
    lsv_token *sorted;       /* by the text before the first NUL, then by id */
    lsv_token *caseless;     /* by the whole text in lower case, for ASCII */
    uint64_t *caseless_keys; /* the first eight bytes of each of those */
    int32_t n;
} lsv_pieces;

/* `pieces` starts zeroed, and needs lsv_pieces_release even after a failure. */
lsv_status lsv_pieces_init(lsv_pieces *pieces, const char *const *texts, const size_t *lengths,
                           int32_t n, const lsv_allocator *allocator);
void lsv_pieces_release(lsv_pieces *pieces, const lsv_allocator *allocator);

static inline const char *lsv_piece_text(const lsv_pieces *pieces, lsv_token token) {
    return pieces->text + pieces->starts[token];
}

static inline size_t lsv_piece_length(const lsv_pieces *pieces, lsv_token token) {
    return pieces->starts[token + 1] - pieces->starts[token] - 1;
}

static inline lsv_text lsv_piece(const lsv_pieces *pieces, lsv_token token) {
    return (lsv_text){lsv_piece_text(pieces, token), lsv_piece_length(pieces, token)};
}

/* The token that holds an offset into the text. It is `token` or a later one, and usually near. */
lsv_token lsv_piece_holding(const lsv_pieces *pieces, lsv_token token, size_t offset);

/* The tokens caseless[low] to caseless[high - 1]. */
typedef struct lsv_piece_range {
    int32_t low;
    int32_t high;
} lsv_piece_range;

/* The pieces that start with `text`, ignoring ASCII case. */
lsv_piece_range lsv_pieces_starting_with(const lsv_pieces *pieces, lsv_text text);

typedef struct lsv_prefix {
    lsv_token token;
    size_t length; /* 0 if there is none */
} lsv_prefix;

/* The longest piece that `text` starts with. Of equal pieces, it is the lowest token. */
lsv_prefix lsv_longest_prefix(const lsv_pieces *pieces, const char *text, size_t length);

const lsv_pieces *lsv_vocab_pieces(const lsv_vocab *vocab);

#endif
