#include "grammar/pattern/scanner.h"

#include "base/memory.h"

#include <string.h>

enum {
    LEAST_CHECKPOINT_GAP = 64 /* bytes */
};

/* One way of matching. */
typedef struct thread {
    int32_t step;
    uint32_t match_start;
    uint32_t group_start;
    uint16_t group;     /* the first that took a byte, or 0 */
    bool repeats_empty; /* it has entered an optional repetition, and taken no byte since */
} thread;

typedef struct thread_list {
    thread *items; /* at most one for each step */
    size_t n;
} thread_list;

/* The settled threads as they were when the text had this length. */
typedef struct checkpoint {
    size_t length;
    size_t position;
    size_t first_saved;
} checkpoint;

struct lsv_scanner {
    const lsv_patterns *patterns;
    const lsv_allocator *allocator;

    unsigned char *text;
    size_t length;
    size_t text_capacity;
    size_t position;     /* the first at which more text could change what a step does */
    thread_list settled; /* the threads there */
    bool has_boundaries; /* some step tests for one */

    const char *tried;  /* text that follows for the moment */
    size_t end;         /* the length with that */
    bool saw_end;       /* a lookahead has wanted a byte past it */
    int32_t last_match; /* its step */
    uint64_t work;

    checkpoint *checkpoints;
    size_t n_checkpoints;
    size_t checkpoints_capacity;
    thread *saved;
    size_t n_saved;
    size_t saved_capacity;

    thread *scratch; /* holds `settled`, and the next two */
    thread_list spare[2];
    thread *forks;
    uint64_t *visited; /* the round in which each step last ran, with and without repeats_empty */
    uint64_t round;
};

lsv_scanner *lsv_scanner_new(const lsv_patterns *patterns, const lsv_allocator *allocator) {
    const size_t n = patterns->n_steps;
    lsv_scanner *scanner = lsv_allocate(allocator, 1, sizeof *scanner);
    if (!scanner)
        return NULL;
    *scanner = (lsv_scanner){.patterns = patterns, .allocator = allocator};
    scanner->scratch = lsv_allocate(allocator, 5 * n, sizeof *scanner->scratch);
    scanner->visited = lsv_allocate(allocator, 2 * n, sizeof *scanner->visited);
    if (!scanner->scratch || !scanner->visited) {
        lsv_scanner_free(scanner);
        return NULL;
    }
    memset(scanner->visited, 0, 2 * n * sizeof *scanner->visited);
    scanner->settled.items = scanner->scratch;
    scanner->spare[0].items = scanner->scratch + n;
    scanner->spare[1].items = scanner->scratch + 2 * n;
    scanner->forks = scanner->scratch + 3 * n;
    for (size_t i = 0; i < n; i++)
        scanner->has_boundaries |= patterns->steps[i].op == LSV_PATTERN_BOUNDARY;
    lsv_scanner_truncate(scanner, 0);
    return scanner;
}

void lsv_scanner_free(lsv_scanner *scanner) {
    if (!scanner)
        return;
    lsv_release(scanner->allocator, scanner->text);
    lsv_release(scanner->allocator, scanner->checkpoints);
    lsv_release(scanner->allocator, scanner->saved);
    lsv_release(scanner->allocator, scanner->scratch);
    lsv_release(scanner->allocator, scanner->visited);
    lsv_release(scanner->allocator, scanner);
}

/* ---- One position of the text ---- */

static int byte_at(const lsv_scanner *scanner, size_t position) {
    if (position < scanner->length)
        return scanner->text[position];
    return position < scanner->end ? (unsigned char)scanner->tried[position - scanner->length] : -1;
}

static bool takes(const lsv_scanner *scanner, const lsv_pattern_step *step, size_t position) {
    return lsv_pattern_takes_byte(scanner->patterns, step, byte_at(scanner, position));
}

static bool lies_ahead(lsv_scanner *scanner, const lsv_pattern_step *lookahead, size_t position) {
    for (const lsv_pattern_step *step = lookahead + 1; step < lookahead + lookahead->value;
         step++) {
        bool matches = true;
        for (size_t at = position; step->op != LSV_PATTERN_MATCH; step++, at++) {
            scanner->saw_end |= matches && at >= scanner->end;
            matches = matches && takes(scanner, step, at);
        }
        if (matches)
            return true;
    }
    return false;
}

static bool is_word_boundary(const lsv_scanner *scanner, size_t position) {
    const bool after_word =
        position > 0 && lsv_pattern_is_word_byte(byte_at(scanner, position - 1));
    return after_word != lsv_pattern_is_word_byte(byte_at(scanner, position));
}

/* Runs a step that neither forks nor takes a byte. Returns whether the thread lives on. */
static bool pass(lsv_scanner *scanner, thread *t, size_t position) {
    const lsv_pattern_step *step = &scanner->patterns->steps[t->step++];
    switch (step->op) {
    case LSV_PATTERN_JUMP:
        t->step += step->value - 1;
        return true;
    case LSV_PATTERN_START:
        t->match_start = (uint32_t)position;
        return true;
    case LSV_PATTERN_FORGET:
        t->group = t->group < step->value ? t->group : 0;
        return true;
    case LSV_PATTERN_ENTER:
        t->repeats_empty = true;
        return true;
    case LSV_PATTERN_LEAVE:
        return !t->repeats_empty;
    case LSV_PATTERN_AT_START:
        return position == 0;
    case LSV_PATTERN_AT_END:
        return position == scanner->end;
    case LSV_PATTERN_BOUNDARY:
        return is_word_boundary(scanner, position) == (step->value != 0);
    default:
        t->step += step->value - 1;
        return lies_ahead(scanner, step, position) == (step->op == LSV_PATTERN_AHEAD);
    }
}

/* A thread's future depends only on its step and on repeats_empty. So of those that share both, the
 * first to arrive, which has the highest priority, is the only one that can win. */
static bool arrives_first(lsv_scanner *scanner, const thread *t) {
    uint64_t *visited = &scanner->visited[2 * t->step + t->repeats_empty];
    const bool first = *visited != scanner->round;
    *visited = scanner->round;
    scanner->work++;
    return first;
}

static thread after_byte(thread t, const lsv_pattern_step *step, size_t position) {
    if (t.group == 0) {
        t.group = step->group;
        t.group_start = (uint32_t)position;
    }
    t.step++;
    return t;
}

/* Follows a thread and all that fork from it, until each dies or takes the byte at `position`.
 * It stops at a match, and returns where to replay from. */
static size_t follow(lsv_scanner *scanner, thread t, size_t position, thread_list *next) {
    for (size_t n_forks = 0;;) {
        const lsv_pattern_step *step = &scanner->patterns->steps[t.step];
        const bool wants_byte = step->op == LSV_PATTERN_BYTE || step->op == LSV_PATTERN_SET;
        t.repeats_empty = t.repeats_empty && !wants_byte;

        if (!arrives_first(scanner, &t)) {
            /* It dies. */
        } else if (wants_byte) {
            if (takes(scanner, step, position))
                next->items[next->n++] = after_byte(t, step, position);
        } else if (step->op == LSV_PATTERN_MATCH) {
            scanner->last_match = t.step;
            return t.group > 0 ? t.group_start : t.match_start;
        } else if (step->op == LSV_PATTERN_PREFER_NEXT || step->op == LSV_PATTERN_PREFER_JUMP) {
            const bool jumps_first = step->op == LSV_PATTERN_PREFER_JUMP;
            scanner->forks[n_forks] = t;
            scanner->forks[n_forks++].step += jumps_first ? 1 : step->value;
            t.step += jumps_first ? step->value : 1;
            continue;
        } else if (pass(scanner, &t, position)) {
            continue;
        }
        if (n_forks == 0)
            return LSV_NO_MATCH;
        t = scanner->forks[--n_forks];
    }
}

/* Runs the threads at one position, and leaves those that go on in spare[0]. A match ends every
 * thread of lower priority, so any later match is a better one. */
static size_t run_threads(lsv_scanner *scanner, const thread_list *threads, size_t position) {
    size_t found = LSV_NO_MATCH;
    scanner->spare[0].n = 0;
    scanner->round++;
    for (size_t i = 0; i < threads->n && found == LSV_NO_MATCH; i++)
        found = follow(scanner, threads->items[i], position, &scanner->spare[0]);
    return found;
}

static void take_spare(lsv_scanner *scanner, thread_list *threads) {
    const thread_list next = scanner->spare[0];
    scanner->spare[0] = *threads;
    *threads = next;
}

/* ---- A text that grows and shrinks ---- */

/* Moves the settled threads on until one looks as far as the end. Returns the best match. */
static size_t settle(lsv_scanner *s) {
    size_t best = LSV_NO_MATCH;
    s->end = s->length;
    for (s->saw_end = false; s->position < s->length; s->position++) {
        const size_t found = run_threads(s, &s->settled, s->position);
        if (s->saw_end)
            break;
        best = found == LSV_NO_MATCH ? best : found;
        take_spare(s, &s->settled);
    }
    return best;
}

/* The rest of the text, the end itself included, is run without disturbing the settled threads. */
size_t lsv_scanner_try(lsv_scanner *s, const char *bytes, size_t n) {
    size_t best = LSV_NO_MATCH;
    s->tried = bytes;
    s->end = s->length + n;
    const thread_list *threads = &s->settled;
    for (size_t position = s->position; position <= s->end && threads->n > 0; position++) {
        const size_t found = run_threads(s, threads, position);
        best = found == LSV_NO_MATCH ? best : found;
        take_spare(s, &s->spare[1]);
        threads = &s->spare[1];
    }
    return best;
}

size_t lsv_scanner_winner(const lsv_scanner *s) {
    size_t index = s->patterns->n_entries - 1;
    while (s->patterns->entries[index] > s->last_match)
        index--;
    return index;
}

void lsv_scanner_outlook(const lsv_scanner *s, lsv_outlook *outlook) {
    outlook->n_threads = s->settled.n;
    for (size_t i = 0; i < s->settled.n; i++)
        outlook->threads[i] =
            (lsv_outlook_thread){(uint16_t)s->settled.items[i].step, s->settled.items[i].group};
    outlook->is_at_start = s->position == 0;
    outlook->is_after_word =
        s->has_boundaries && s->position > 0 && lsv_pattern_is_word_byte(s->text[s->position - 1]);
    outlook->n_tail = s->length - s->position;
    if (outlook->n_tail > 0)
        memcpy(outlook->tail, s->text + s->position, outlook->n_tail);
}

bool lsv_scanner_may_start_at(const lsv_scanner *s, size_t offset) {
    for (const thread *t = s->settled.items; t < s->settled.items + s->settled.n; t++)
        if (offset == (t->group > 0 ? t->group_start : t->match_start))
            return true;
    return false;
}

uint64_t lsv_scanner_work(const lsv_scanner *scanner) {
    return scanner->work;
}

static void set_threads(thread_list *list, const thread *items, size_t n) {
    if (n > 0)
        memcpy(list->items, items, n * sizeof *items);
    list->n = n;
}

static bool make_room(lsv_scanner *s, size_t length, size_t n_checkpoints, size_t n_saved) {
    return LSV_GROW(s->allocator, s->text, s->text_capacity, s->length, length) &&
           LSV_GROW(s->allocator, s->checkpoints, s->checkpoints_capacity, s->n_checkpoints,
                    n_checkpoints) &&
           LSV_GROW(s->allocator, s->saved, s->saved_capacity, s->n_saved, n_saved);
}

/* Checkpoints bound the work of going back. They lie at least a byte apart for each thread saved,
 * so their memory is linear in the text, whatever the pattern. */
static bool keep_checkpoint(lsv_scanner *s) {
    const size_t last = s->n_checkpoints > 0 ? s->checkpoints[s->n_checkpoints - 1].length : 0;
    if (s->length - last < LEAST_CHECKPOINT_GAP + s->settled.n)
        return true;
    if (!make_room(s, 0, s->n_checkpoints + 1, s->n_saved + s->settled.n + 1))
        return false;
    s->checkpoints[s->n_checkpoints++] = (checkpoint){s->length, s->position, s->n_saved};
    memcpy(s->saved + s->n_saved, s->settled.items, s->settled.n * sizeof *s->saved);
    s->n_saved += s->settled.n;
    return true;
}

lsv_status lsv_scanner_append(lsv_scanner *scanner, const char *bytes, size_t n,
                              size_t *replay_from, lsv_error *error) {
    if (!keep_checkpoint(scanner) || !make_room(scanner, scanner->length + n, 0, 0))
        return LSV_FAIL_MEMORY(error);
    if (n > 0)
        memcpy(scanner->text + scanner->length, bytes, n);
    scanner->length += n;
    const size_t earlier = settle(scanner);
    const size_t later = lsv_scanner_try(scanner, NULL, 0);
    *replay_from = later == LSV_NO_MATCH ? earlier : later;
    return LSV_OK;
}

void lsv_scanner_truncate(lsv_scanner *s, size_t length) {
    while (s->n_checkpoints > 0 && s->checkpoints[s->n_checkpoints - 1].length > length)
        s->n_saved = s->checkpoints[--s->n_checkpoints].first_saved;

    s->position = 0;
    if (s->n_checkpoints > 0) {
        const checkpoint *last = &s->checkpoints[s->n_checkpoints - 1];
        set_threads(&s->settled, s->saved + last->first_saved, s->n_saved - last->first_saved);
        s->position = last->position;
    } else {
        s->settled.n = s->patterns->n_entries;
        for (size_t i = 0; i < s->settled.n; i++)
            s->settled.items[i] = (thread){.step = s->patterns->entries[i]};
    }
    s->length = length;
    (void)settle(s);
}

bool lsv_scanner_prepare_copy(lsv_scanner *to, const lsv_scanner *from) {
    return make_room(to, from->length, from->n_checkpoints, from->n_saved + 1);
}

void lsv_scanner_finish_copy(lsv_scanner *to, const lsv_scanner *from) {
    to->length = from->length;
    to->position = from->position;
    to->n_checkpoints = from->n_checkpoints;
    to->n_saved = from->n_saved;
    if (from->length > 0)
        memcpy(to->text, from->text, from->length);
    if (from->n_checkpoints > 0) {
        memcpy(to->checkpoints, from->checkpoints, from->n_checkpoints * sizeof *to->checkpoints);
        memcpy(to->saved, from->saved, from->n_saved * sizeof *to->saved);
    }
    set_threads(&to->settled, from->settled.items, from->settled.n);
}
