#include "vocab/pieces.h"

#include "base/error.h"
#include "base/memory.h"

#include <string.h>

static lsv_status measure(lsv_pieces *pieces, const char *const *texts, const size_t *lengths) {
    size_t total = 0;
    for (int32_t i = 0; i < pieces->n; i++) {
        if (!texts[i] && (!lengths || lengths[i] > 0))
            return LSV_ERROR_NULL;
        const size_t length = lengths ? lengths[i] : strlen(texts[i]);
        if (length > LSV_MAX_PIECE || total - (size_t)i + length > LSV_MAX_VOCAB_TEXT)
            return LSV_ERROR_LIMIT;
        pieces->starts[i] = (uint32_t)total;
        total += length + 1;
    }
    pieces->starts[pieces->n] = (uint32_t)total;
    return LSV_OK;
}

/* ---- The two orders ---- */

enum {
    KEY_BYTES = 8
};

/* A token with its first eight bytes, which settle most comparisons without a visit to the text. */
typedef struct keyed {
    uint64_t prefix;
    lsv_token token;
} keyed;

static uint64_t key_of(lsv_text text, bool is_caseless) {
    uint64_t prefix = 0;
    for (size_t i = 0; i < KEY_BYTES && i < text.length && (is_caseless || text.bytes[i]); i++) {
        const char byte = is_caseless ? lsv_lower_ascii(text.bytes[i]) : text.bytes[i];
        prefix |= (uint64_t)(uint8_t)byte << (56 - 8 * i);
    }
    return prefix;
}

static int compare_caseless(lsv_text a, lsv_text b) {
    for (size_t i = 0; i < a.length && i < b.length; i++) {
        const int gap = (uint8_t)lsv_lower_ascii(a.bytes[i]) - (uint8_t)lsv_lower_ascii(b.bytes[i]);
        if (gap != 0)
            return gap;
    }
    return (a.length > b.length) - (a.length < b.length);
}

static bool precedes(const lsv_pieces *pieces, keyed a, keyed b, bool is_caseless) {
    if (a.prefix != b.prefix)
        return a.prefix < b.prefix;
    if (is_caseless)
        return compare_caseless(lsv_piece(pieces, a.token), lsv_piece(pieces, b.token)) < 0;
    return strcmp(lsv_piece_text(pieces, a.token), lsv_piece_text(pieces, b.token)) < 0;
}

/* Merges each pair of neighbouring runs. Equal pieces keep their order. */
static void merge_runs(const lsv_pieces *pieces, const keyed *from, keyed *to, size_t run,
                       bool is_caseless) {
    const size_t n = (size_t)pieces->n;
    for (size_t start = 0; start < n; start += 2 * run) {
        const size_t middle = start + run < n ? start + run : n;
        const size_t end = middle + run < n ? middle + run : n;
        size_t left = start;
        size_t right = middle;
        for (size_t i = start; i < end; i++) {
            const bool take_right =
                left == middle ||
                (right < end && precedes(pieces, from[right], from[left], is_caseless));
            to[i] = from[take_right ? right++ : left++];
        }
    }
}

/* `keys` has room for twice the tokens. The caseless sort starts from the other order, which is
 * nearly its own. */
static const keyed *sort_keys(const lsv_pieces *pieces, keyed *keys, bool is_caseless) {
    const size_t n = (size_t)pieces->n;
    for (size_t i = 0; i < n; i++) {
        const lsv_token token = is_caseless ? pieces->sorted[i] : (lsv_token)i;
        keys[i] = (keyed){key_of(lsv_piece(pieces, token), is_caseless), token};
    }
    size_t half = 0;
    for (size_t run = 1; run < n; run *= 2, half = n - half)
        merge_runs(pieces, keys + half, keys + (n - half), run, is_caseless);
    return keys + half;
}

static lsv_status sort(lsv_pieces *pieces, const lsv_allocator *allocator) {
    keyed *keys = lsv_allocate(allocator, 2 * (size_t)pieces->n, sizeof *keys);
    if (!keys)
        return LSV_ERROR_MEMORY;
    const keyed *order = sort_keys(pieces, keys, false);
    for (int32_t i = 0; i < pieces->n; i++)
        pieces->sorted[i] = order[i].token;
    order = sort_keys(pieces, keys, true);
    for (int32_t i = 0; i < pieces->n; i++) {
        pieces->caseless[i] = order[i].token;
        pieces->caseless_keys[i] = order[i].prefix;
    }
    lsv_release(allocator, keys);
    return LSV_OK;
}

/* ---- Making them ---- */

lsv_status lsv_pieces_init(lsv_pieces *pieces, const char *const *texts, const size_t *lengths,
                           int32_t n, const lsv_allocator *allocator) {
    pieces->n = n;
    pieces->starts = lsv_allocate(allocator, (size_t)n + 1, sizeof *pieces->starts);
    pieces->sorted = lsv_allocate(allocator, (size_t)n, sizeof *pieces->sorted);
    pieces->caseless = lsv_allocate(allocator, (size_t)n, sizeof *pieces->caseless);
    pieces->caseless_keys = lsv_allocate(allocator, (size_t)n, sizeof *pieces->caseless_keys);
    if (!pieces->starts || !pieces->sorted || !pieces->caseless || !pieces->caseless_keys)
        return LSV_ERROR_MEMORY;
    LSV_TRY(measure(pieces, texts, lengths));
    pieces->text = lsv_allocate(allocator, pieces->starts[n] + KEY_BYTES - 1, 1);
    if (!pieces->text)
        return LSV_ERROR_MEMORY;
    memset(pieces->text + pieces->starts[n], 0, KEY_BYTES - 1);
    for (lsv_token token = 0; token < n; token++) {
        char *copy = pieces->text + pieces->starts[token];
        const size_t length = lsv_piece_length(pieces, token);
        if (texts[token])
            memcpy(copy, texts[token], length);
        copy[length] = '\0';
    }
    return sort(pieces, allocator);
}

void lsv_pieces_release(lsv_pieces *pieces, const lsv_allocator *allocator) {
    lsv_release(allocator, pieces->text);
    lsv_release(allocator, pieces->starts);
    lsv_release(allocator, pieces->sorted);
    lsv_release(allocator, pieces->caseless);
    lsv_release(allocator, pieces->caseless_keys);
}

/* ---- Searching ---- */

lsv_token lsv_piece_holding(const lsv_pieces *pieces, lsv_token token, size_t offset) {
    for (int32_t stride = 64; stride > 0; stride /= 8)
        while (stride < pieces->n - token && pieces->starts[token + stride] <= offset)
            token += stride;
    return token;
}

/* Below 0, 0 or above 0 as the piece at that rank comes before those that start with `text`, is one
 * of them, or comes after them. `key` is the text's, and `used` masks the bytes that it has. */
static int compare_start(const lsv_pieces *pieces, int32_t rank, lsv_text text, uint64_t key,
                         uint64_t used) {
    const uint64_t start = pieces->caseless_keys[rank] & used;
    if (start != key)
        return start < key ? -1 : 1;
    lsv_text piece = lsv_piece(pieces, pieces->caseless[rank]);
    piece.length = piece.length < text.length ? piece.length : text.length;
    return compare_caseless(piece, text);
}

/* The first rank from `low` whose comparison is at least `least`. */
static int32_t first_start(const lsv_pieces *pieces, int32_t low, lsv_text text, int least) {
    const uint64_t key = key_of(text, true);
    const uint64_t used = text.length < KEY_BYTES ? ~(UINT64_MAX >> 8 * text.length) : UINT64_MAX;
    /* Most texts start no piece, and the second search then ends here. */
    if (low == pieces->n || compare_start(pieces, low, text, key, used) >= least)
        return low;
    for (int32_t high = pieces->n; low < high;) {
        const int32_t middle = low + (high - low) / 2;
        if (compare_start(pieces, middle, text, key, used) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lsv_piece_range lsv_pieces_starting_with(const lsv_pieces *pieces, lsv_text text) {
    const int32_t low = first_start(pieces, 0, text, 0);
    return (lsv_piece_range){low, first_start(pieces, low, text, 1)};
}

static int byte_at(const lsv_pieces *pieces, int32_t rank, size_t depth) {
    return (unsigned char)lsv_piece_text(pieces, pieces->sorted[rank])[depth];
}

/* Among ranks whose pieces agree before `depth`, the first with `byte` or a greater one there. */
static int32_t first_from(const lsv_pieces *pieces, int32_t low, int32_t high, size_t depth,
                          int byte) {
    while (low < high) {
        const int32_t middle = low + (high - low) / 2;
        if (byte_at(pieces, middle, depth) < byte)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

lsv_prefix lsv_longest_prefix(const lsv_pieces *pieces, const char *text, size_t length) {
    lsv_prefix longest = {-1, 0};
    int32_t low = 0;
    int32_t high = pieces->n;
    for (size_t depth = 0; low < high; depth++) {
        const int byte = depth < length ? (unsigned char)text[depth] : 0;
        /* Pieces that end here sort first, mixed with those that go on after a NUL. At depth 0
         * they are the empty ones, which may be many, and so only a NUL is worth the search. */
        const bool may_fit = depth > 0 || byte == 0;
        for (; may_fit && low < high && byte_at(pieces, low, depth) == 0; low++) {
            const lsv_token token = pieces->sorted[low];
            const size_t size = lsv_piece_length(pieces, token);
            if (size > longest.length && size <= length &&
                memcmp(lsv_piece_text(pieces, token), text, size) == 0)
                longest = (lsv_prefix){token, size};
        }
        low = first_from(pieces, low, high, depth, byte);
        high = first_from(pieces, low, high, depth, byte + 1);
    }
    return longest;
}
