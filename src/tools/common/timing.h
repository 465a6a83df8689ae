/* The clock, the way that every figure is timed, and the unit R. Times are in microseconds. */
#ifndef LSV_TOOLS_COMMON_TIMING_H
#define LSV_TOOLS_COMMON_TIMING_H

#include <stddef.h>
#include <stdint.h>

enum {
    N_POSITIONS = 24,
    N_PASSES = 3
};

double clock_now(void);

/* The time since `start`, less the least time that reading the clock takes. */
double clock_since(double start);

/* Something to time. Only `run` is timed, and the others may be null. */
typedef struct timed_task {
    void *self;
    void (*restart)(void *self); /* before each pass */
    void (*run)(void *self, void *row);
    void (*after)(void *self); /* after each run */
} timed_task;

/* Where rows are written to. Every task gets the same memory, and so the same cache sets. */
void *staging_buffer(size_t size);

/* Runs the task at each position, on a fresh copy of the `size` bytes at rows + position * stride.
 * best[position] becomes its least time over N_PASSES passes. */
void time_positions(const timed_task *task, const void *rows, size_t size, size_t stride,
                    size_t n_positions, double *best);

/* The mean of those times, with the same row at every position. A row of size 0 may be null. */
double time_task(const timed_task *task, const void *row, size_t size, size_t n_positions);

/* R: the time of the fastest read of a row, timed like any other task. */
typedef struct read_time {
    double time;
    const char *method;
} read_time;

read_time time_read(const void *row, size_t size);

typedef struct reading {
    size_t size;
    int backward;
    uint64_t result; /* depends on every byte, so that the compiler keeps every load */
} reading;

/* A task that reads job->size bytes from first to last, with the widest loads that there are. */
timed_task forward_read(reading *job);

#endif
