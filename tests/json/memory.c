/* json-c takes its memory from malloc, so only the system can make it run out. */
#define _POSIX_C_SOURCE 200809L

#include "options/settings.h"

#include <sys/resource.h>

static void running_out_is_no_syntax_error(void **state) {
    (void)state;
    enum {
        N_OBJECTS = 100000 /* 78 MB in json-c */
    };
    char *text = NEW_ARRAY(char, 3 * N_OBJECTS + 20);
    size_t length = (size_t)sprintf(text, "{\"messages\":[");
    for (int i = 1; i <= N_OBJECTS; i++)
        length += (size_t)sprintf(text + length, i < N_OBJECTS ? "{}," : "{}]}");
    lsv_options *options = new_options("neutral");
    assert_ok(lsv_options_set(options, LSV_LAYER_SERVER, "memory_limit", 128 << 20));

    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_DATA, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_DATA, &(struct rlimit){32 << 20, usual.rlim_max}), 0);
    const lsv_status status = lsv_options_read_json(options, REQUEST, text, length);
    assert_int_equal(setrlimit(RLIMIT_DATA, &usual), 0);
    assert_fails(status, LSV_ERROR_MEMORY, lsv_options_error(options), "out of memory");
    assert_ok(lsv_options_read_json(options, REQUEST, text, length));
    lsv_options_free(options);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_is_no_syntax_error)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
