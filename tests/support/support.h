/* What every cmocka test includes. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <logitsieve/logitsieve.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Literal arrays. The _N forms are two arguments: the array and its length. */
#define FLOATS(...) ((float[]){__VA_ARGS__})
#define TOKENS(...) ((lsv_token[]){__VA_ARGS__})
#define FLOATS_N(...) FLOATS(__VA_ARGS__), COUNT(FLOATS(__VA_ARGS__))
#define TOKENS_N(...) TOKENS(__VA_ARGS__), COUNT(TOKENS(__VA_ARGS__))

/* ---- Assertions ---- */

/* Fails the test with a printf message. Unlike fail_msg, analysers see that it does not return. */
#define fail_with(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
_Noreturn void fail_at(const char *file, int line, const char *format, ...);

#define assert_status(call, expected) check_status(call, expected, #call, __FILE__, __LINE__)
#define assert_ok(call) assert_status(call, LSV_OK)
void check_status(lsv_status got, lsv_status expected, const char *call, const char *file,
                  int line);

#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)
void check_contains(const char *text, const char *part, const char *file, int line);

/* The call gives that status, and `message`, read after the call, names the cause. */
#define assert_fails(call, status, message, cause)                                                 \
    (assert_status(call, status), assert_contains(message, cause))
#define assert_chain_fails(chain, call, status, cause)                                             \
    assert_fails(call, status, lsv_chain_error(chain), cause)

/* Within an absolute tolerance. An infinity is near only itself, and NaN is near nothing. */
#define assert_near(got, expected, tolerance)                                                      \
    check_near(got, expected, tolerance, #got, __FILE__, __LINE__)
void check_near(double got, double expected, double tolerance, const char *what, const char *file,
                int line);

/* The array starts with these values, each within 1e-5. */
#define assert_floats(got, ...) check_floats(got, FLOATS_N(__VA_ARGS__), 1e-5, __FILE__, __LINE__)
#define assert_floats_near(got, expected, n, tolerance)                                            \
    check_floats(got, expected, n, tolerance, __FILE__, __LINE__)
#define assert_floats_equal(got, expected, n) assert_floats_near(got, expected, n, 0)
void check_floats(const float *got, const float *expected, size_t n, double tolerance,
                  const char *file, int line);

/* Zeroed memory of exactly that size, or a failed test. Release it with free. */
#define NEW_ARRAY(type, count) ((type *)new_array(count, sizeof(type)))
void *new_array(size_t count, size_t item_size);

/* ---- A seeded generator: `rng r = {seed};` ---- */

typedef struct rng {
    uint64_t state;
} rng;

uint64_t rng_next(rng *r);
int32_t rng_below(rng *r, int32_t n);                   /* 0 to n - 1 */
int32_t rng_between(rng *r, int32_t low, int32_t high); /* both included */
double rng_uniform(rng *r);                             /* in (0, 1) */
double rng_normal(rng *r);
bool rng_chance(rng *r, double probability);

#define RNG_PICK(r, array) ((array)[rng_below(r, (int32_t)COUNT(array))])

/* How many rounds a property test runs: `usual`, times the factor in LSV_TEST_ROUNDS if set. */
int test_rounds(int usual);

/* ---- An allocator that counts, and fails on request ---- */

typedef struct test_allocator {
    lsv_allocator base; /* pass its address to a _new_with constructor */
    size_t calls;       /* requests so far, refused ones included */
    size_t refused;
    size_t live_blocks;
    size_t live_bytes;
    size_t peak_bytes;
    size_t fail_from; /* requests numbered fail_from to fail_until - 1 are refused */
    size_t fail_until;
} test_allocator;

/* New memory is filled with junk. The struct must not move afterwards. */
void test_allocator_init(test_allocator *allocator);

/* Lets `after` more requests through, then refuses one, or all of them if `persistently`. */
void test_allocator_fail(test_allocator *allocator, size_t after, bool persistently);
void test_allocator_heal(test_allocator *allocator);

/* ---- Shared data ---- */

/* These skip the test, and say so, when the file under LSV_SHARED is missing. Call them before
 * allocating anything. The path is valid until the next call. */
const char *shared_path(const char *name);

/* The file's bytes with a NUL after them, to be freed. `size` may be null. */
char *shared_read(const char *name, size_t *size);

/* The same for any path. A missing file fails the test. */
char *read_file(const char *path, size_t *size);

#endif
