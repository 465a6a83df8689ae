#include "grammar/pattern/scanner.h"

#include "base/memory.h"

#include <string.h>

enum {
    LEAST_CHECKPOINT_GAP = 64 /* bytes */
};

/* The settled threads as they were when the text had this length. */
typedef struct checkpoint {
    size_t length;
    size_t position;
    size_t first_saved;
} checkpoint;

struct lsv_scanner {
    lsv_thread_runner runner;
    const lsv_allocator *allocator;

    size_t text_capacity;
    size_t position;         /* the first at which more text could change what a step does */
    lsv_thread_list settled; /* the threads there */
    bool has_boundaries;     /* some step tests for one */

    checkpoint *checkpoints;
    size_t n_checkpoints;
    size_t checkpoints_capacity;
    lsv_thread *saved;
    size_t n_saved;
    size_t saved_capacity;

    lsv_thread *scratch; /* holds `settled`, `spare` and the runner's forks */
    lsv_thread_list spare[2];
};

lsv_scanner *lsv_scanner_new(const lsv_patterns *patterns, const lsv_allocator *allocator) {
    const size_t n = patterns->n_steps;
    lsv_scanner *scanner = lsv_allocate(allocator, 1, sizeof *scanner);
    if (!scanner)
        return NULL;
    *scanner = (lsv_scanner){.runner = {.patterns = patterns}, .allocator = allocator};
    scanner->scratch = lsv_allocate(allocator, 5 * n, sizeof *scanner->scratch);
    scanner->runner.visited = lsv_allocate(allocator, 2 * n, sizeof *scanner->runner.visited);
    if (!scanner->scratch || !scanner->runner.visited) {
        lsv_scanner_free(scanner);
        return NULL;
    }
    memset(scanner->runner.visited, 0, 2 * n * sizeof *scanner->runner.visited);
    scanner->settled.items = scanner->scratch;
    scanner->spare[0].items = scanner->scratch + n;
    scanner->spare[1].items = scanner->scratch + 2 * n;
    scanner->runner.forks = scanner->scratch + 3 * n;
    for (size_t i = 0; i < n; i++)
        scanner->has_boundaries |= patterns->steps[i].op == LSV_PATTERN_BOUNDARY;
    lsv_scanner_truncate(scanner, 0);
    return scanner;
}

void lsv_scanner_free(lsv_scanner *scanner) {
    if (!scanner)
        return;
    lsv_release(scanner->allocator, scanner->runner.text);
    lsv_release(scanner->allocator, scanner->checkpoints);
    lsv_release(scanner->allocator, scanner->saved);
    lsv_release(scanner->allocator, scanner->scratch);
    lsv_release(scanner->allocator, scanner->runner.visited);
    lsv_release(scanner->allocator, scanner);
}

static void take_spare(lsv_scanner *scanner, lsv_thread_list *threads) {
    const lsv_thread_list next = scanner->spare[0];
    scanner->spare[0] = *threads;
    *threads = next;
}

/* ---- A text that grows and shrinks ---- */

/* Moves the settled threads on until one looks as far as the end. Returns the best match. */
static size_t settle(lsv_scanner *s) {
    size_t best = LSV_NO_MATCH;
    s->runner.end = s->runner.length;
    for (s->runner.saw_end = false; s->position < s->runner.length; s->position++) {
        const size_t found = lsv_threads_run(&s->runner, &s->settled, s->position, &s->spare[0]);
        if (s->runner.saw_end)
            break;
        best = found == LSV_NO_MATCH ? best : found;
        take_spare(s, &s->settled);
    }
    return best;
}

/* The rest of the text, the end itself included, is run without disturbing the settled threads. */
size_t lsv_scanner_try(lsv_scanner *s, const char *bytes, size_t n) {
    size_t best = LSV_NO_MATCH;
    s->runner.tried = bytes;
    s->runner.end = s->runner.length + n;
    const lsv_thread_list *threads = &s->settled;
    for (size_t position = s->position; position <= s->runner.end && threads->n > 0; position++) {
        const size_t found = lsv_threads_run(&s->runner, threads, position, &s->spare[0]);
        best = found == LSV_NO_MATCH ? best : found;
        take_spare(s, &s->spare[1]);
        threads = &s->spare[1];
    }
    return best;
}

size_t lsv_scanner_winner(const lsv_scanner *s) {
    size_t index = s->runner.patterns->n_entries - 1;
    while (s->runner.patterns->entries[index] > s->runner.last_match)
        index--;
    return index;
}

void lsv_scanner_outlook(const lsv_scanner *s, lsv_outlook *outlook) {
    outlook->n_threads = s->settled.n;
    for (size_t i = 0; i < s->settled.n; i++)
        outlook->threads[i] =
            (lsv_outlook_thread){(uint16_t)s->settled.items[i].step, s->settled.items[i].group};
    outlook->is_at_start = s->position == 0;
    outlook->is_after_word = s->has_boundaries && s->position > 0 &&
                             lsv_pattern_is_word_byte(s->runner.text[s->position - 1]);
    outlook->n_tail = s->runner.length - s->position;
    if (outlook->n_tail > 0)
        memcpy(outlook->tail, s->runner.text + s->position, outlook->n_tail);
}

bool lsv_scanner_may_start_at(const lsv_scanner *s, size_t offset) {
    for (const lsv_thread *t = s->settled.items; t < s->settled.items + s->settled.n; t++)
        if (offset == (t->group > 0 ? t->group_start : t->match_start))
            return true;
    return false;
}

uint64_t lsv_scanner_work(const lsv_scanner *scanner) {
    return scanner->runner.work;
}

static void set_threads(lsv_thread_list *list, const lsv_thread *items, size_t n) {
    if (n > 0)
        memcpy(list->items, items, n * sizeof *items);
    list->n = n;
}

static bool make_room(lsv_scanner *s, size_t length, size_t n_checkpoints, size_t n_saved) {
    return LSV_GROW(s->allocator, s->runner.text, s->text_capacity, s->runner.length, length) &&
           LSV_GROW(s->allocator, s->checkpoints, s->checkpoints_capacity, s->n_checkpoints,
                    n_checkpoints) &&
           LSV_GROW(s->allocator, s->saved, s->saved_capacity, s->n_saved, n_saved);
}

/* Checkpoints bound the work of going back. They lie at least a byte apart for each thread saved,
 * so their memory is linear in the text, whatever the pattern. */
static bool keep_checkpoint(lsv_scanner *s) {
    const size_t last = s->n_checkpoints > 0 ? s->checkpoints[s->n_checkpoints - 1].length : 0;
    if (s->runner.length - last < LEAST_CHECKPOINT_GAP + s->settled.n)
        return true;
    if (!make_room(s, 0, s->n_checkpoints + 1, s->n_saved + s->settled.n + 1))
        return false;
    s->checkpoints[s->n_checkpoints++] = (checkpoint){s->runner.length, s->position, s->n_saved};
    memcpy(s->saved + s->n_saved, s->settled.items, s->settled.n * sizeof *s->saved);
    s->n_saved += s->settled.n;
    return true;
}

lsv_status lsv_scanner_append(lsv_scanner *scanner, const char *bytes, size_t n,
                              size_t *replay_from, lsv_error *error) {
    if (!keep_checkpoint(scanner) || !make_room(scanner, scanner->runner.length + n, 0, 0))
        return LSV_FAIL_MEMORY(error);
    if (n > 0)
        memcpy(scanner->runner.text + scanner->runner.length, bytes, n);
    scanner->runner.length += n;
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
        s->settled.n = s->runner.patterns->n_entries;
        for (size_t i = 0; i < s->settled.n; i++)
            s->settled.items[i] = (lsv_thread){.step = s->runner.patterns->entries[i]};
    }
    s->runner.length = length;
    (void)settle(s);
}

bool lsv_scanner_prepare_copy(lsv_scanner *to, const lsv_scanner *from) {
    return make_room(to, from->runner.length, from->n_checkpoints, from->n_saved + 1);
}

void lsv_scanner_finish_copy(lsv_scanner *to, const lsv_scanner *from) {
    to->runner.length = from->runner.length;
    to->position = from->position;
    to->n_checkpoints = from->n_checkpoints;
    to->n_saved = from->n_saved;
    if (from->runner.length > 0)
        memcpy(to->runner.text, from->runner.text, from->runner.length);
    if (from->n_checkpoints > 0) {
        memcpy(to->checkpoints, from->checkpoints, from->n_checkpoints * sizeof *to->checkpoints);
        memcpy(to->saved, from->saved, from->n_saved * sizeof *to->saved);
    }
    set_threads(&to->settled, from->settled.items, from->settled.n);
}
