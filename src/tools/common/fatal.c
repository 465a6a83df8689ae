#include "fatal.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void die(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fflush(stdout);
    fputs("error: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_FAILURE);
}

void *allocate_or_die(size_t count, size_t item_size) {
    void *memory = calloc(count ? count : 1, item_size);
    if (!memory)
        die("out of memory");
    return memory;
}
