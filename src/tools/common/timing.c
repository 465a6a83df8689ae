#define _POSIX_C_SOURCE 200809L
#include "timing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "fatal.h"

enum {
    PAGE_SIZE = 4096
};

/* Counted from the first reading, so that a double keeps every nanosecond. */
double clock_now(void) {
    static time_t first_second;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!first_second)
        first_second = now.tv_sec;
    return (double)(now.tv_sec - first_second) * 1e6 + (double)now.tv_nsec * 1e-3;
}

static double clock_overhead(void) {
    static double least = INFINITY;
    if (isinf(least)) {
        for (int i = 0; i < 10000; i++) {
            const double start = clock_now();
            least = fmin(least, clock_now() - start);
        }
    }
    return least;
}

/* At least a nanosecond, so that ratios and logarithms stay finite. */
double clock_since(double start) {
    const double elapsed = clock_now() - start;
    return fmax(elapsed - clock_overhead(), 1e-3);
}

void *staging_buffer(size_t size) {
    static void *buffer;
    static size_t capacity;
    if (size >= capacity) {
        free(buffer);
        capacity = (size / PAGE_SIZE + 1) * PAGE_SIZE;
        buffer = aligned_alloc(PAGE_SIZE, capacity);
        if (!buffer)
            die("out of memory");
    }
    return buffer;
}

void time_positions(const timed_task *task, const void *rows, size_t size, size_t stride,
                    size_t n_positions, double *best) {
    void *row = staging_buffer(size);
    for (int pass = 0; pass < N_PASSES; pass++) {
        if (task->restart)
            task->restart(task->self);
        for (size_t position = 0; position < n_positions; position++) {
            if (size > 0)
                memcpy(row, (const char *)rows + position * stride, size);
            const double start = clock_now();
            task->run(task->self, row);
            const double time = clock_since(start);
            best[position] = pass == 0 ? time : fmin(best[position], time);
            if (task->after)
                task->after(task->self);
        }
    }
}

double time_task(const timed_task *task, const void *row, size_t size, size_t n_positions) {
    double *best = NEW_ARRAY(double, n_positions);
    time_positions(task, row, size, 0, n_positions, best);
    double total = 0;
    for (size_t position = 0; position < n_positions; position++)
        total += best[position];
    free(best);
    return total / (double)n_positions;
}
