#include "vocab/completions.h"

#include "base/mask.h"
#include "base/memory.h"

bool lsv_token_list_clone(lsv_token_list *to, const lsv_token_list *from,
                          const lsv_allocator *allocator) {
    *to = (lsv_token_list){lsv_allocate(allocator, from->count, sizeof(lsv_token)), from->count};
    if (to->tokens && from->count > 0)
        memcpy(to->tokens, from->tokens, from->count * sizeof(lsv_token));
    return to->tokens != NULL;
}

/* Running the automaton over a whole vocabulary would take ten times as long as this filter, which
 * rules out nearly every place where a phrase could start. A place's first two bytes say how many
 * of its bytes to hash, and the hash must be that of a phrase's start. Setting bit 5 of every byte
 * joins both cases of each letter, so no true start is ruled out. */
enum {
    WINDOW = 8,
    PAIR_BITS = 14,
    HASH_BITS = 18
};

typedef struct filter {
    uint8_t n_hashed[1 << PAIR_BITS]; /* that of the shortest phrase that starts with the pair */
    uint32_t hashes[(1 << HASH_BITS) / 32];
    uint64_t first_bytes[WINDOW + 1]; /* masks */
} filter;

static uint64_t window_at(const char *bytes) {
    uint64_t window;
    memcpy(&window, bytes, sizeof window);
    return window | UINT64_C(0x2020202020202020);
}

static uint32_t pair_of(const char *bytes) {
    return ((uint8_t)(bytes[0] | 0x20) << 6 ^ (uint8_t)(bytes[1] | 0x20)) % (1U << PAIR_BITS);
}

static int32_t hash_of(const filter *f, const char *bytes) {
    const uint64_t key = window_at(bytes) & f->first_bytes[f->n_hashed[pair_of(bytes)]];
    return (int32_t)(key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - HASH_BITS));
}

/* A phrase of one byte can be followed by any second byte. */
static void add_to_filter(filter *f, lsv_text phrase, bool hashes) {
    const uint8_t n = phrase.length < WINDOW ? (uint8_t)phrase.length : WINDOW;
    char start[WINDOW] = {0};
    memcpy(start, phrase.bytes, n);
    for (int second = 0; second < (n == 1 ? 256 : 1); second++) {
        if (n == 1)
            start[1] = (char)second;
        uint8_t *n_hashed = &f->n_hashed[pair_of(start)];
        if (hashes)
            lsv_mask_add(f->hashes, hash_of(f, start));
        else if (n < *n_hashed)
            *n_hashed = n;
    }
}

static void fill_filter(filter *f, const lsv_phrases *phrases) {
    memset(f, 0, sizeof *f);
    memset(f->n_hashed, WINDOW, sizeof f->n_hashed);
    for (size_t n = 0; n <= WINDOW; n++)
        memset(&f->first_bytes[n], 0xff, n);
    for (int hashes = 0; hashes < 2; hashes++)
        for (uint32_t i = 0; i < phrases->count; i++)
            add_to_filter(f, lsv_phrase_at(phrases, i), hashes);
}

static bool starts_with_phrase(const lsv_phrases *phrases, const char *bytes, const char *end) {
    uint32_t state = 0;
    while (bytes < end && (state = lsv_phrases_child(phrases, state, *bytes++)) != 0)
        if (phrases->states[state].match != LSV_NO_PHRASE)
            return true;
    return false;
}

enum {
    BATCH = 256
};

/* Lists the offsets, from *at on, where a phrase may start, and moves *at past those it has tried.
 * It has no branch on the filter's answer, which could not be predicted. Tags often share their
 * first byte, and memchr finds that sooner still. */
static size_t list_starts(const lsv_pieces *pieces, const lsv_phrases *phrases, const filter *f,
                          uint32_t *at, uint32_t starts[BATCH]) {
    const char *text = pieces->text;
    const uint32_t total = pieces->starts[pieces->n];
    if (phrases->states[0].n_children == 1 && !phrases->ignores_case) {
        const char *hit = memchr(text + *at, phrases->last_bytes[1], total - *at);
        starts[0] = hit ? (uint32_t)(hit - text) : total;
        *at = starts[0] + 1;
        return hit != NULL;
    }
    const uint32_t end = total - *at > BATCH ? *at + BATCH : total;
    size_t n = 0;
    for (uint32_t i = *at; i < end; i++) {
        starts[n] = i;
        n += lsv_mask_has(f->hashes, hash_of(f, text + i));
    }
    *at = end;
    return n;
}

static bool list_holders(const lsv_pieces *pieces, const lsv_phrases *phrases, const filter *f,
                         const lsv_allocator *allocator, lsv_token_list *list) {
    size_t capacity = 0;
    lsv_token token = 0;
    uint32_t starts[BATCH] = {0};
    for (uint32_t at = 0; at < pieces->starts[pieces->n];) {
        for (size_t i = 0, n = list_starts(pieces, phrases, f, &at, starts); i < n; i++) {
            token = lsv_piece_holding(pieces, token, starts[i]);
            const char *end = pieces->text + pieces->starts[token + 1] - 1;
            const bool is_listed = list->count > 0 && list->tokens[list->count - 1] == token;
            if (is_listed || !starts_with_phrase(phrases, pieces->text + starts[i], end))
                continue;
            if (!LSV_GROW(allocator, list->tokens, capacity, list->count, list->count + 1))
                return false;
            list->tokens[list->count++] = token;
        }
    }
    return true;
}

bool lsv_tokens_holding_phrases(const lsv_pieces *pieces, const lsv_phrases *phrases,
                                const lsv_allocator *allocator, lsv_token_list *list) {
    *list = (lsv_token_list){NULL, 0};
    filter *f = lsv_allocate(allocator, 1, sizeof *f);
    if (!f)
        return false;
    fill_filter(f, phrases);
    const bool listed = list_holders(pieces, phrases, f, allocator, list);
    lsv_release(allocator, f);
    if (!listed) {
        lsv_release(allocator, list->tokens);
        *list = (lsv_token_list){NULL, 0};
    }
    return listed;
}

lsv_piece_range lsv_tokens_finishing_phrase(const lsv_pieces *pieces, const lsv_phrases *phrases,
                                            uint32_t state, uint32_t rank) {
    const lsv_text rest = lsv_text_after(lsv_phrase_at(phrases, phrases->sorted[rank]),
                                         lsv_phrases_depth(phrases, state));
    return rest.length > 0 ? lsv_pieces_starting_with(pieces, rest) : (lsv_piece_range){0, 0};
}
