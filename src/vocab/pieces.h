/* The text of every token, end to end, and their order by text. */
#ifndef LSV_VOCAB_PIECES_H
#define LSV_VOCAB_PIECES_H

#include <logitsieve/vocab.h>

typedef struct lsv_pieces {
    char *text;        /* each piece is followed by a NUL */
    uint32_t *starts;  /* n + 1 offsets into the text */
    lsv_token *sorted; /* by the text before the first NUL, then by id */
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

typedef struct lsv_prefix {
    lsv_token token;
    size_t length; /* 0 if there is none */
} lsv_prefix;

/* The longest piece that `text` starts with. Of equal pieces, it is the lowest token. */
lsv_prefix lsv_longest_prefix(const lsv_pieces *pieces, const char *text, size_t length);

const lsv_pieces *lsv_vocab_pieces(const lsv_vocab *vocab);

#endif
