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

/* A token with its first eight bytes, which settle most comparisons without a visit to the text. */
typedef struct keyed {
    uint64_t prefix;
    lsv_token token;
} keyed;

static keyed key_of(const lsv_pieces *pieces, lsv_token token) {
    const unsigned char *text = (const unsigned char *)lsv_piece_text(pieces, token);
    uint64_t prefix = 0;
    for (int i = 0; i < 8 && text[i]; i++)
        prefix |= (uint64_t)text[i] << (56 - 8 * i);
    return (keyed){prefix, token};
}

static bool precedes(const lsv_pieces *pieces, keyed a, keyed b) {
    if (a.prefix != b.prefix)
        return a.prefix < b.prefix;
    return strcmp(lsv_piece_text(pieces, a.token), lsv_piece_text(pieces, b.token)) < 0;
}

/* Merges each pair of neighbouring runs. Equal pieces keep their order. */
static void merge_runs(const lsv_pieces *pieces, const keyed *from, keyed *to, size_t run) {
    const size_t n = (size_t)pieces->n;
    for (size_t start = 0; start < n; start += 2 * run) {
        const size_t middle = start + run < n ? start + run : n;
        const size_t end = middle + run < n ? middle + run : n;
        size_t left = start;
        size_t right = middle;
        for (size_t i = start; i < end; i++) {
            const bool take_right =
                left == middle || (right < end && precedes(pieces, from[right], from[left]));
            to[i] = from[take_right ? right++ : left++];
        }
    }
}

static lsv_status sort(lsv_pieces *pieces, const lsv_allocator *allocator) {
    const size_t n = (size_t)pieces->n;
    keyed *keys = lsv_allocate(allocator, 2 * n, sizeof *keys);
    if (!keys)
        return LSV_ERROR_MEMORY;
    for (size_t i = 0; i < n; i++)
        keys[i] = key_of(pieces, (lsv_token)i);
    size_t half = 0;
    for (size_t run = 1; run < n; run *= 2, half = n - half)
        merge_runs(pieces, keys + half, keys + (n - half), run);
    for (size_t i = 0; i < n; i++)
        pieces->sorted[i] = keys[half + i].token;
    lsv_release(allocator, keys);
    return LSV_OK;
}

lsv_status lsv_pieces_init(lsv_pieces *pieces, const char *const *texts, const size_t *lengths,
                           int32_t n, const lsv_allocator *allocator) {
    pieces->n = n;
    pieces->starts = lsv_allocate(allocator, (size_t)n + 1, sizeof *pieces->starts);
    pieces->sorted = lsv_allocate(allocator, (size_t)n, sizeof *pieces->sorted);
    if (!pieces->starts || !pieces->sorted)
        return LSV_ERROR_MEMORY;
    LSV_TRY(measure(pieces, texts, lengths));
    pieces->text = lsv_allocate(allocator, pieces->starts[n], 1);
    if (!pieces->text)
        return LSV_ERROR_MEMORY;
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
