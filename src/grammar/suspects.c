#include "grammar/suspects.h"

#include "base/mask.h"
#include "base/memory.h"

#include <string.h>

enum {
    WIDE_SET = 64,      /* bytes; a loop over more would take in much of the vocabulary */
    MOST_WORK = 1 << 24 /* steps run in one call, after which every token is a suspect */
};

/* Steps that take a byte. */
typedef struct step_list {
    uint16_t *items;
    size_t n;
} step_list;

typedef struct step_info {
    uint64_t round; /* the last in which it was visited */
    bool is_root;
    bool may_end; /* a match can follow without a byte */
} step_info;

struct lsv_suspects {
    const lsv_patterns *patterns;
    const lsv_pieces *pieces;
    const lsv_allocator *allocator;

    step_info *info;
    uint16_t *scratch; /* holds the lists, and the stack */
    step_list roots;
    step_list start;
    step_list turns[2];
    uint16_t *stack;

    uint64_t round;
    size_t work;
    uint32_t pairs[1 << 11]; /* the first two bytes of the texts that are worth running */
};

/* ---- Running loosely ---- */

static bool takes_a_byte(const lsv_pattern_step *step) {
    return step->op == LSV_PATTERN_BYTE || step->op == LSV_PATTERN_SET;
}

/* Where a step goes without a byte, as distances. Returns how many ways there are. */
static size_t list_ways(const lsv_pattern_step *step, bool at_start, int32_t ways[2]) {
    ways[0] = step->value;
    ways[1] = 1;
    switch (step->op) {
    case LSV_PATTERN_BYTE:
    case LSV_PATTERN_SET:
    case LSV_PATTERN_MATCH:
        return 0;
    case LSV_PATTERN_PREFER_NEXT:
    case LSV_PATTERN_PREFER_JUMP:
        return 2;
    case LSV_PATTERN_JUMP:
    case LSV_PATTERN_AHEAD:
    case LSV_PATTERN_NOT_AHEAD:
        return 1;
    default:
        ways[0] = 1;
        return step->op != LSV_PATTERN_AT_START || at_start;
    }
}

static void begin_list(lsv_suspects *s, step_list *list) {
    list->n = 0;
    s->round++;
}

/* Lists the steps that want the next byte from `index` on, but for roots. True if it matches. */
static bool enter(lsv_suspects *s, int32_t index, bool at_start, step_list *list) {
    for (size_t n_stacked = 0;; index = s->stack[--n_stacked]) {
        const lsv_pattern_step *step = &s->patterns->steps[index];
        step_info *info = &s->info[index];
        if (step->op == LSV_PATTERN_MATCH || ++s->work > MOST_WORK)
            return true;
        if (info->round != s->round && !info->is_root) {
            info->round = s->round;
            if (takes_a_byte(step))
                list->items[list->n++] = (uint16_t)index;
            int32_t ways[2];
            for (size_t i = list_ways(step, at_start, ways); i > 0; i--)
                s->stack[n_stacked++] = (uint16_t)(index + ways[i - 1]);
        }
        if (n_stacked == 0)
            return false;
    }
}

static bool move(lsv_suspects *s, const step_list *from, int byte, step_list *to) {
    s->work += from->n;
    for (size_t i = 0; i < from->n; i++)
        if (lsv_pattern_takes_byte(s->patterns, &s->patterns->steps[from->items[i]], byte) &&
            enter(s, from->items[i] + 1, false, to))
            return true;
    return s->work > MOST_WORK;
}

/* Whether a match ends in the text. `anywhere` starts the roots anew at each byte. */
static bool run(lsv_suspects *s, const step_list **list, const char *text, size_t length,
                bool anywhere) {
    for (size_t i = 0; i < length && (anywhere || (*list)->n > 0); i++) {
        step_list *next = &s->turns[i % 2];
        const int byte = (unsigned char)text[i];
        begin_list(s, next);
        if (move(s, *list, byte, next) || (anywhere && move(s, &s->roots, byte, next)))
            return true;
        *list = next;
    }
    return false;
}

static void examine(lsv_suspects *s, lsv_token token, bool anywhere, uint32_t *mask) {
    const step_list *list = &s->start;
    if (run(s, &list, lsv_piece_text(s->pieces, token), lsv_piece_length(s->pieces, token),
            anywhere))
        lsv_mask_add(mask, token);
}

static void suspect_all(const lsv_suspects *s, uint32_t *mask) {
    for (lsv_token token = 0; token < s->pieces->n; token++)
        lsv_mask_add(mask, token);
}

/* A first byte that matches by itself is paired with every byte, the NUL after a piece too. */
static void find_pairs(lsv_suspects *s, const step_list *from) {
    step_list *next = &s->turns[0];
    for (int first = 0; first < 256; first++) {
        uint32_t *seconds = s->pairs + (size_t)8 * first;
        begin_list(s, next);
        memset(seconds, move(s, from, first, next) ? 0xff : 0, 8 * sizeof *seconds);
        for (size_t i = 0; i < next->n; i++) {
            const lsv_pattern_step *step = &s->patterns->steps[next->items[i]];
            if (step->op == LSV_PATTERN_BYTE)
                lsv_mask_add(seconds, step->value);
            for (size_t j = 0; step->op == LSV_PATTERN_SET && j < 8; j++)
                seconds[j] |= s->patterns->sets[step->value].words[j];
        }
    }
}

static int32_t pair_at(const char *text) {
    return (unsigned char)text[0] << 8 | (unsigned char)text[1];
}

/* ---- Roots. Any choice of them is right; this one keeps both kinds of suspect few. ---- */

static bool is_wide(const lsv_patterns *patterns, const lsv_pattern_step *step) {
    int n = 0;
    for (int byte = 0; step->op == LSV_PATTERN_SET && byte < 256 && n <= WIDE_SET; byte++)
        n += lsv_pattern_takes_byte(patterns, step, byte);
    return n > WIDE_SET;
}

/* A loop that can end its pattern is left out: a thread that came to it has matched already.
 * Where `enter` stops early there are just fewer roots. */
static void choose_roots(lsv_suspects *s) {
    const lsv_patterns *patterns = s->patterns;
    int32_t loop_start = INT32_MAX;
    begin_list(s, &s->roots);
    for (int32_t i = (int32_t)patterns->n_steps - 1; i >= 0; i--) {
        const lsv_pattern_step *step = &patterns->steps[i];
        int32_t ways[2];
        s->info[i].may_end = step->op == LSV_PATTERN_MATCH;
        for (size_t n = list_ways(step, false, ways); n > 0; n--) {
            const int32_t to = i + ways[n - 1];
            loop_start = to < i && to < loop_start ? to : loop_start;
            s->info[i].may_end |= s->info[to < i ? i + 1 : to].may_end;
        }
        if (i >= loop_start && is_wide(patterns, step) && !s->info[i + 1].may_end)
            (void)enter(s, i + 1, false, &s->roots);
    }
    for (size_t i = 0; i < s->roots.n; i++)
        s->info[s->roots.items[i]].is_root = true;
}

lsv_suspects *lsv_suspects_new(const lsv_patterns *patterns, const lsv_pieces *pieces,
                               const lsv_allocator *allocator) {
    const size_t n = patterns->n_steps;
    lsv_suspects *s = lsv_allocate(allocator, 1, sizeof *s);
    if (!s)
        return NULL;
    *s = (lsv_suspects){.patterns = patterns, .pieces = pieces, .allocator = allocator};
    s->info = lsv_allocate(allocator, n, sizeof *s->info);
    s->scratch = lsv_allocate(allocator, 5 * n + 1, sizeof *s->scratch);
    if (!s->info || !s->scratch) {
        lsv_suspects_free(s);
        return NULL;
    }
    memset(s->info, 0, n * sizeof *s->info);
    s->roots.items = s->scratch;
    s->start.items = s->scratch + n;
    s->turns[0].items = s->scratch + 2 * n;
    s->turns[1].items = s->scratch + 3 * n;
    s->stack = s->scratch + 4 * n;
    choose_roots(s);
    return s;
}

void lsv_suspects_free(lsv_suspects *s) {
    if (!s)
        return;
    lsv_release(s->allocator, s->info);
    lsv_release(s->allocator, s->scratch);
    lsv_release(s->allocator, s);
}

/* ---- The two kinds ---- */

/* Threads that come to a root are dropped, so the last root on a way begins with a listed pair. */
void lsv_suspects_add_usual(lsv_suspects *s, uint32_t *mask) {
    const lsv_pieces *pieces = s->pieces;
    s->work = 0;
    s->start.n = 0;
    find_pairs(s, &s->roots);
    lsv_token token = 0;
    const size_t end = s->roots.n > 0 ? pieces->starts[pieces->n] - 1 : 0;
    for (size_t at = 0; at < end; at++) {
        if (!lsv_mask_has(s->pairs, pair_at(pieces->text + at)))
            continue;
        token = lsv_piece_holding(pieces, token, at);
        examine(s, token, true, mask);
        at = pieces->starts[token + 1] - 1;
    }
}

static void examine_those_starting(lsv_suspects *s, lsv_text start, uint32_t *mask) {
    const lsv_piece_range range = lsv_pieces_starting_with(s->pieces, start);
    for (int32_t rank = range.low; rank < range.high; rank++)
        examine(s, s->pieces->caseless[rank], false, mask);
}

/* Fills `start` with the steps that want the next token's first byte. True if it matches. */
static bool find_start(lsv_suspects *s, const lsv_outlook *outlook) {
    begin_list(s, &s->start);
    for (size_t i = 0; i < outlook->n_threads; i++)
        if (enter(s, outlook->threads[i].step, outlook->is_at_start, &s->start))
            return true;
    const step_list *list = &s->start;
    if (run(s, &list, outlook->tail, outlook->n_tail, true))
        return true;
    memmove(s->start.items, list->items, list->n * sizeof *list->items);
    s->start.n = list->n;
    return false;
}

void lsv_suspects_add_present(lsv_suspects *s, const lsv_outlook *outlook, uint32_t *mask) {
    s->work = 0;
    if (find_start(s, outlook)) {
        suspect_all(s, mask);
        return;
    }
    if (s->start.n == 0)
        return;
    find_pairs(s, &s->start);
    for (int32_t pair = 0; pair < 1 << 16; pair++) {
        pair |= s->pairs[pair / 32] ? 0 : 31;
        if (!lsv_mask_has(s->pairs, pair))
            continue;
        /* A NUL may be the end of a piece, so then the first byte alone picks them. */
        const char bytes[] = {(char)(pair >> 8), (char)(pair & 0xff)};
        examine_those_starting(s, (lsv_text){bytes, bytes[1] ? 2 : 1}, mask);
        pair |= bytes[1] ? 0 : 0xff;
    }
}
