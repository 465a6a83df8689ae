#include "grammar/pattern/threads.h"

static int byte_at(const lsv_thread_runner *runner, size_t position) {
    if (position < runner->length)
        return runner->text[position];
    return position < runner->end ? (unsigned char)runner->tried[position - runner->length] : -1;
}

static bool takes(const lsv_thread_runner *runner, const lsv_pattern_step *step, size_t position) {
    return lsv_pattern_takes_byte(runner->patterns, step, byte_at(runner, position));
}

static bool lies_ahead(lsv_thread_runner *runner, const lsv_pattern_step *lookahead,
                       size_t position) {
    for (const lsv_pattern_step *step = lookahead + 1; step < lookahead + lookahead->value;
         step++) {
        bool matches = true;
        for (size_t at = position; step->op != LSV_PATTERN_MATCH; step++, at++) {
            runner->saw_end |= matches && at >= runner->end;
            matches = matches && takes(runner, step, at);
        }
        if (matches)
            return true;
    }
    return false;
}

static bool is_word_boundary(const lsv_thread_runner *runner, size_t position) {
    const bool after_word = position > 0 && lsv_pattern_is_word_byte(byte_at(runner, position - 1));
    return after_word != lsv_pattern_is_word_byte(byte_at(runner, position));
}

/* Runs a step that neither forks nor takes a byte. Returns whether the thread lives on. */
static bool pass(lsv_thread_runner *runner, lsv_thread *t, size_t position) {
    const lsv_pattern_step *step = &runner->patterns->steps[t->step++];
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
        return position == runner->end;
    case LSV_PATTERN_BOUNDARY:
        return is_word_boundary(runner, position) == (step->value != 0);
    default:
        t->step += step->value - 1;
        return lies_ahead(runner, step, position) == (step->op == LSV_PATTERN_AHEAD);
    }
}

/* A thread's future depends only on its step and on repeats_empty. So of those that share both, the
 * first to arrive, which has the highest priority, is the only one that can win. */
static bool arrives_first(lsv_thread_runner *runner, const lsv_thread *t) {
    uint64_t *visited = &runner->visited[2 * t->step + t->repeats_empty];
    const bool first = *visited != runner->round;
    *visited = runner->round;
    runner->work++;
    return first;
}

static lsv_thread after_byte(lsv_thread t, const lsv_pattern_step *step, size_t position) {
    if (t.group == 0) {
        t.group = step->group;
        t.group_start = (uint32_t)position;
    }
    t.step++;
    return t;
}

/* Follows a thread and all that fork from it, until each dies or takes the byte at `position`.
 * It stops at a match, and returns where to replay from. */
static size_t follow(lsv_thread_runner *runner, lsv_thread t, size_t position,
                     lsv_thread_list *next) {
    for (size_t n_forks = 0;;) {
        const lsv_pattern_step *step = &runner->patterns->steps[t.step];
        const bool wants_byte = step->op == LSV_PATTERN_BYTE || step->op == LSV_PATTERN_SET;
        t.repeats_empty = t.repeats_empty && !wants_byte;

        if (!arrives_first(runner, &t)) {
            /* It dies. */
        } else if (wants_byte) {
            if (takes(runner, step, position))
                next->items[next->n++] = after_byte(t, step, position);
        } else if (step->op == LSV_PATTERN_MATCH) {
            runner->last_match = t.step;
            return t.group > 0 ? t.group_start : t.match_start;
        } else if (step->op == LSV_PATTERN_PREFER_NEXT || step->op == LSV_PATTERN_PREFER_JUMP) {
            const bool jumps_first = step->op == LSV_PATTERN_PREFER_JUMP;
            runner->forks[n_forks] = t;
            runner->forks[n_forks++].step += jumps_first ? 1 : step->value;
            t.step += jumps_first ? step->value : 1;
            continue;
        } else if (pass(runner, &t, position)) {
            continue;
        }
        if (n_forks == 0)
            return LSV_NO_MATCH;
        t = runner->forks[--n_forks];
    }
}

size_t lsv_threads_run(lsv_thread_runner *runner, const lsv_thread_list *threads, size_t position,
                       lsv_thread_list *next) {
    size_t found = LSV_NO_MATCH;
    next->n = 0;
    runner->round++;
    for (size_t i = 0; i < threads->n && found == LSV_NO_MATCH; i++)
        found = follow(runner, threads->items[i], position, next);
    return found;
}
