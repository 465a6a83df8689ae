/* R, the unit: the fastest way found to look at every byte of a row that was just written.
 * Each vector width is tried in both directions, since the end of the row was written last and is
 * the likeliest part to be in the nearest cache. */
#include <math.h>
#include <stdint.h>

#include "fatal.h"
#include "timing.h"

/* ORs the row into eight independent accumulators. The row is aligned to 64 bytes. */
#define DEFINE_READER(name, width, target)                                                         \
    __attribute__((target)) static void name(void *self, void *row) {                              \
        typedef uint64_t vector __attribute__((vector_size(width), may_alias));                    \
        reading *job = self;                                                                       \
        const size_t n_groups = job->size / (8 * sizeof(vector));                                  \
        const vector *first = row, *end = first + 8 * n_groups;                                    \
        vector a = {0}, b = a, c = a, d = a, e = a, f = a, g = a, h = a;                           \
        if (job->backward)                                                                         \
            for (const vector *v = end; v != first; v -= 8)                                        \
                a |= v[-1], b |= v[-2], c |= v[-3], d |= v[-4], e |= v[-5], f |= v[-6],            \
                    g |= v[-7], h |= v[-8];                                                        \
        else                                                                                       \
            for (const vector *v = first; v != end; v += 8)                                        \
                a |= v[0], b |= v[1], c |= v[2], d |= v[3], e |= v[4], f |= v[5], g |= v[6],       \
                    h |= v[7];                                                                     \
        a |= b | c | d | e | f | g | h;                                                            \
        uint64_t all = read_tail(row, 8 * n_groups * sizeof(vector), job->size);                   \
        for (size_t lane = 0; lane < (width) / sizeof all; lane++)                                 \
            all |= a[lane];                                                                        \
        job->result = all;                                                                         \
    }

static inline unsigned char read_tail(const unsigned char *row, size_t from, size_t size) {
    unsigned char all = 0;
    for (size_t i = from; i < size; i++)
        all |= row[i];
    return all;
}

DEFINE_READER(read_128, 16, noinline)
#ifdef __x86_64__
DEFINE_READER(read_256, 32, target("avx2"))
DEFINE_READER(read_512, 64, target("avx512f"))
#endif

timed_task forward_read(reading *job) {
    timed_task task = {.self = job, .run = read_128};
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        task.run = __builtin_cpu_supports("avx512f") ? read_512 : read_256;
#endif
    return task;
}

read_time time_read(const void *row, size_t size) {
    const struct {
        void (*run)(void *self, void *row);
        bool available;
        const char *methods[2];
    } readers[] = {
        {read_128, true, {"128-bit, forward", "128-bit, backward"}},
#ifdef __x86_64__
        {read_256, __builtin_cpu_supports("avx2"), {"AVX2, forward", "AVX2, backward"}},
        {read_512, __builtin_cpu_supports("avx512f"), {"AVX-512, forward", "AVX-512, backward"}},
#endif
    };
    read_time best = {INFINITY, NULL};
    for (size_t i = 0; i < COUNT(readers); i++) {
        for (int backward = 0; backward < 2 && readers[i].available; backward++) {
            reading job = {size, backward, 0};
            const timed_task task = {.self = &job, .run = readers[i].run};
            const double time = time_task(&task, row, size, N_POSITIONS);
            if (time < best.time)
                best = (read_time){time, readers[i].methods[backward]};
        }
    }
    return best;
}
