/* What every public struct and constructor has in common. */
#include "support/support.h"

#include "base/structs.h"

typedef struct older {
    size_t size;
    int64_t first;
} older;

typedef struct newer {
    size_t size;
    int64_t first;
    int64_t second;
} newer;

static void an_older_struct_reads_as_zeros_and_is_written_only_so_far(void **state) {
    (void)state;
    older array[2] = {{sizeof(older), 1}, {sizeof(older), 2}};
    newer own = {0, 9, 9};
    assert_ok(LSV_READ_STRUCT(newer, first, &own, lsv_struct_at(array, 1), NULL));
    assert_true(own.size == sizeof own && own.first == 2 && own.second == 0);
    own.second = 7;
    lsv_write_struct(array, &own, sizeof own);
    assert_true(array[0].size == sizeof(older) && array[0].first == 2 &&
                array[1].size == sizeof(older));
}

static void a_newer_struct_passes_unless_it_sets_a_new_field(void **state) {
    (void)state;
    newer given = {sizeof given, 1, 0};
    older own;
    assert_ok(LSV_READ_STRUCT(older, first, &own, &given, NULL));
    given.second = 1;
    assert_status(LSV_READ_STRUCT(older, first, &own, &given, NULL), LSV_ERROR_UNSUPPORTED);
    given.size = sizeof(size_t);
    assert_status(LSV_READ_STRUCT(older, first, &own, &given, NULL), LSV_ERROR_ARGUMENT);
}

static void a_set_reserved_field_is_always_unsupported(void **state) {
    (void)state;
    lsv_chain *chain = NULL;
    lsv_vocab *vocab = NULL;
    assert_ok(lsv_chain_new(1, &chain));
    assert_ok(lsv_vocab_new((const char *[]){"a"}, NULL, 1, &vocab));
#define WITH_RESERVED(type)                                                                        \
    &(type) {                                                                                      \
        sizeof(type), .reserved = 1                                                                \
    }
    const lsv_status statuses[] = {
        lsv_chain_add_dry(chain, WITH_RESERVED(lsv_dry_params)),
        lsv_chain_add_xtc(chain, WITH_RESERVED(lsv_xtc_params)),
        lsv_chain_add_reasoning_budget(chain, WITH_RESERVED(lsv_reasoning_params)),
        lsv_chain_sample_ex(chain, WITH_RESERVED(lsv_input), &(lsv_token){0}, NULL, NULL),
        lsv_grammar_new(vocab, "", 0, WITH_RESERVED(lsv_grammar_params), &(lsv_grammar *){NULL},
                        NULL, 0)};
    for (size_t i = 0; i < COUNT(statuses); i++)
        assert_status(statuses[i], LSV_ERROR_UNSUPPORTED);
    lsv_chain_free(chain);
    lsv_vocab_free(vocab);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` starts a declaration */
#define ASSERT_NULLS(type, call)                                                                   \
    do {                                                                                           \
        type *out = (type *)&out;                                                                  \
        assert_true((call) != LSV_OK);                                                             \
        assert_null(out);                                                                          \
    } while (0)
/* NOLINTEND(bugprone-macro-parentheses) */

static void a_constructor_that_fails_nulls_its_result(void **state) {
    (void)state;
    ASSERT_NULLS(lsv_chain, lsv_chain_new(0, &out));
    ASSERT_NULLS(lsv_chain, lsv_chain_clone(NULL, &out));
    ASSERT_NULLS(lsv_workspace, lsv_workspace_new(0, &out));
    ASSERT_NULLS(lsv_vocab, lsv_vocab_new(NULL, NULL, 0, &out));
    ASSERT_NULLS(lsv_grammar, lsv_grammar_new(NULL, "", 0, NULL, &out, NULL, 0));
    ASSERT_NULLS(lsv_matcher, lsv_matcher_new(NULL, &out));
    ASSERT_NULLS(lsv_matcher, lsv_matcher_clone(NULL, &out));
    ASSERT_NULLS(lsv_options, lsv_options_new("none", &out));
    ASSERT_NULLS(lsv_options, lsv_options_clone(NULL, &out));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_older_struct_reads_as_zeros_and_is_written_only_so_far),
        cmocka_unit_test(a_newer_struct_passes_unless_it_sets_a_new_field),
        cmocka_unit_test(a_set_reserved_field_is_always_unsupported),
        cmocka_unit_test(a_constructor_that_fails_nulls_its_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
