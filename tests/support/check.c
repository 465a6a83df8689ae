#include "support/support.h"

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vprint_error(format, arguments);
    va_end(arguments);
    print_error("\n");
    _fail(file, line);
    abort();
}

void check_status(lsv_status got, lsv_status expected, const char *call, const char *file,
                  int line) {
    if (got != expected)
        fail_at(file, line, "%s gave \"%s\", not \"%s\"", call, lsv_status_text(got),
                lsv_status_text(expected));
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part))
        fail_at(file, line, "\"%s\" does not mention \"%s\"", text ? text : "(null)", part);
}

static bool is_near(double got, double expected, double tolerance) {
    return got == expected || fabs(got - expected) <= tolerance;
}

void check_near(double got, double expected, double tolerance, const char *what, const char *file,
                int line) {
    if (!is_near(got, expected, tolerance))
        fail_at(file, line, "%s is %.10g, not %.10g within %g", what, got, expected, tolerance);
}

void check_floats(const float *got, const float *expected, size_t n, double tolerance,
                  const char *file, int line) {
    for (size_t i = 0; i < n; i++)
        if (!is_near(got[i], expected[i], tolerance))
            fail_at(file, line, "value %lu is %.9g, not %.9g", (unsigned long)i, got[i],
                    expected[i]);
}

void *new_array(size_t count, size_t item_size) {
    void *memory = count ? calloc(count, item_size) : calloc(1, 1);
    if (!memory)
        fail_with("the test ran out of memory");
    return memory;
}
