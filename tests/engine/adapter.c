/* A chain as a llama_sampler, on made-up rows. */
#include "support/support.h"

#include "elsewhere.h"

enum {
    N_VOCAB = 333,
    N_STEPS = 200
};

/* Its penalties need every accept, and its Mirostat needs accept to follow apply. */
static lsv_chain *new_chain(void) {
    lsv_chain *chain;
    lsv_penalties_params penalties = LSV_PENALTIES_PARAMS_INIT;
    penalties.frequency = 0.5f;
    assert_ok(lsv_chain_new(N_VOCAB, &chain));
    assert_ok(lsv_chain_add_penalties(chain, &penalties));
    assert_ok(lsv_chain_add_mirostat_v2(chain, 3, 0.2f));
    assert_ok(lsv_chain_seed(chain, 11, 0));
    return chain;
}

static struct llama_sampler *new_sampler(void) {
    struct llama_sampler *sampler = NULL;
    assert_ok(lsv_llama_sampler_new(new_chain(), &sampler));
    return sampler;
}

static void fill(rng *r, float *row, llama_token_data *data) {
    for (llama_token token = 0; token < N_VOCAB; token++) {
        row[token] = (float)(2 * rng_normal(r));
        data[token] = (llama_token_data){token, row[token], 0};
    }
}

static llama_token apply(struct llama_sampler *sampler, llama_token_data *data, size_t n) {
    llama_token_data_array array = {data, n, -1, false};
    llama_sampler_apply(sampler, &array);
    assert_int_equal(array.size, 1);
    assert_int_equal(array.selected, 0);
    assert_true(array.data[0].p == 1);
    return array.data[0].id;
}

/* The sampler does as the chain does with the rows that `earlier`, if any, leaves. */
static void assert_in_step(struct llama_sampler *sampler, lsv_chain *chain,
                           struct llama_sampler *earlier) {
    rng r = {1};
    for (int step = 0; step < N_STEPS; step++) {
        float row[N_VOCAB];
        llama_token_data data[N_VOCAB];
        fill(&r, row, data);
        llama_token_data_array array = {data, N_VOCAB, -1, false};
        if (earlier)
            llama_sampler_apply(earlier, &array);
        for (lsv_token token = 0; token < N_VOCAB; token++)
            row[token] = -INFINITY;
        for (size_t i = 0; i < array.size; i++)
            row[array.data[i].id] = array.data[i].logit;

        lsv_token expected;
        assert_ok(lsv_chain_next(chain, row, &expected));
        assert_int_equal(apply(sampler, array.data, array.size), expected);
        llama_sampler_accept(sampler, expected);
    }
}

static void assert_in_step_after(struct llama_sampler *earlier) {
    struct llama_sampler *sampler = new_sampler();
    lsv_chain *chain = new_chain();
    assert_in_step(sampler, chain, earlier);
    lsv_chain_free(chain);
    llama_sampler_free(sampler);
    llama_sampler_free(earlier);
}

static void it_gives_the_chains_tokens_whatever_came_before(void **state) {
    (void)state;
    assert_in_step_after(NULL);
    assert_in_step_after(llama_sampler_init_top_k(N_VOCAB));      /* sorts */
    assert_in_step_after(llama_sampler_init_top_k(20));           /* sorts and shortens */
    assert_in_step_after(llama_sampler_init_top_k(1));            /* leaves one */
    assert_in_step_after(llama_sampler_init_min_p(0.05f, 1));     /* shortens */
    assert_in_step_after(llama_sampler_init_xtc(1, 0.02f, 1, 0)); /* moves the array's start */
    assert_in_step_after(llama_sampler_init_top_n_sigma(1));      /* masks */
    assert_in_step_after(llama_sampler_init_temp(1.7f));          /* edits */
    assert_in_step_after(llama_sampler_init_dist(0));             /* selects */
}

static void a_short_array_in_order_is_not_taken_for_a_row(void **state) {
    (void)state;
    struct llama_sampler *sampler = new_sampler();
    assert_int_equal(apply(sampler, (llama_token_data[]){{0, -90, 0}, {1, -50, 0}}, 2), 1);
    llama_sampler_free(sampler);
}

static void a_llama_chain_clones_resets_and_frees_it(void **state) {
    (void)state;
    struct llama_sampler *outer = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(outer, new_sampler());
    llama_sampler_chain_add(outer, llama_sampler_init_dist(0)); /* it is left no choice */
    lsv_chain *chain = new_chain();
    assert_in_step(outer, chain, NULL);

    struct llama_sampler *copy = llama_sampler_clone(outer);
    llama_sampler_free(outer);
    assert_in_step(copy, chain, NULL);

    llama_sampler_reset(copy);
    assert_ok(lsv_chain_reset(chain));
    assert_in_step(copy, chain, NULL);

    assert_ok(lsv_chain_rewind(lsv_llama_sampler_chain(llama_sampler_chain_get(copy, 0)), 50));
    assert_ok(lsv_chain_rewind(chain, 50));
    assert_in_step(copy, chain, NULL);
    lsv_chain_free(chain);
    llama_sampler_free(copy);
}

static void samplers_from_two_source_files_are_of_one_type(void **state) {
    (void)state;
    struct llama_sampler *here = new_sampler(), *there = sampler_from_elsewhere(new_chain());
    assert_ptr_equal(here->iface, there->iface);
    llama_sampler_free(here);
    llama_sampler_free(there);
}

/* ---- Failures ---- */

static void assert_failed(struct llama_sampler *sampler, lsv_status status, const char *cause) {
    assert_int_equal(apply(sampler, &(llama_token_data){5, 0, 0}, 1), LLAMA_TOKEN_NULL);
    llama_sampler_accept(sampler, LLAMA_TOKEN_NULL);
    llama_sampler_accept(sampler, 5);
    assert_fails(lsv_llama_sampler_status(sampler), status, lsv_llama_sampler_error(sampler),
                 cause);
    assert_int_equal(lsv_chain_position(lsv_llama_sampler_chain(sampler)), 0);
}

static void assert_works(struct llama_sampler *sampler) {
    assert_ok(lsv_llama_sampler_status(sampler));
    assert_string_equal(lsv_llama_sampler_error(sampler), "");
    assert_int_equal(apply(sampler, &(llama_token_data){5, 0, 0}, 1), 5);
}

static void assert_refuses(llama_token_data *data, size_t n, lsv_status status, const char *cause) {
    struct llama_sampler *sampler = new_sampler();
    assert_int_equal(apply(sampler, data, n), LLAMA_TOKEN_NULL);
    assert_failed(sampler, status, cause);
    lsv_llama_sampler_clear_error(sampler);
    assert_works(sampler);
    llama_sampler_free(sampler);
}

static void bad_candidates_select_no_token(void **state) {
    (void)state;
    llama_token_data too_many[N_VOCAB + 1] = {{0, 0, 0}}, all_alike[N_VOCAB] = {{0, 0, 0}};
    assert_refuses(NULL, 0, LSV_ERROR_EMPTY, "empty");
    assert_refuses(too_many, N_VOCAB + 1, LSV_ERROR_ARGUMENT, "n_vocab");
    assert_refuses(all_alike, N_VOCAB, LSV_ERROR_ARGUMENT, "repeats token 0");
    assert_refuses(&(llama_token_data){N_VOCAB, 0, 0}, 1, LSV_ERROR_TOKEN, "333");
    assert_refuses(&(llama_token_data){-1, 0, 0}, 1, LSV_ERROR_TOKEN, "-1");
    assert_refuses(&(llama_token_data){17, NAN, 0}, 1, LSV_ERROR_LOGIT, "17");
    assert_refuses(&(llama_token_data){17, -INFINITY, 0}, 1, LSV_ERROR_EMPTY, "is left");
}

static void a_failed_accept_lasts_through_a_clone_until_a_reset(void **state) {
    (void)state;
    struct llama_sampler *sampler = new_sampler();
    llama_sampler_accept(sampler, 4000);
    struct llama_sampler *copy = llama_sampler_clone(sampler);
    assert_failed(sampler, LSV_ERROR_TOKEN, "4000");
    llama_sampler_reset(sampler);
    assert_works(sampler);
    assert_failed(copy, LSV_ERROR_TOKEN, "4000");
    llama_sampler_free(sampler);
    llama_sampler_free(copy);
}

#ifdef HAVE_SAMPLER_COPY
/* As llama-server does when it rolls a draft back. */
static void a_copy_goes_into_the_chain_that_the_caller_holds(void **state) {
    (void)state;
    lsv_chain *held = new_chain(), *expected = new_chain();
    struct llama_sampler *from = llama_sampler_chain_init(llama_sampler_chain_default_params());
    struct llama_sampler *to = llama_sampler_chain_init(llama_sampler_chain_default_params());
    llama_sampler_chain_add(from, new_sampler());
    llama_sampler_chain_add(to, sampler_from_elsewhere(held));
    assert_in_step(from, expected, NULL);
    llama_sampler_accept(to, 4000);

    llama_sampler_copy(from, to);
    llama_sampler_free(from);
    assert_ptr_equal(lsv_llama_sampler_chain(llama_sampler_chain_get(to, 0)), held);
    assert_int_equal(lsv_chain_position(held), N_STEPS);
    assert_in_step(to, expected, NULL);
    llama_sampler_free(to);
    lsv_chain_free(expected);
}

static void a_copy_carries_a_failure_or_reports_its_own(void **state) {
    (void)state;
    lsv_chain *smaller;
    assert_ok(lsv_chain_new(N_VOCAB - 1, &smaller));
    struct llama_sampler *from = new_sampler(), *to = new_sampler();
    struct llama_sampler *unlike = sampler_from_elsewhere(smaller);
    llama_sampler_copy(unlike, to);
    assert_failed(to, LSV_ERROR_VOCAB, "332");
    llama_sampler_accept(from, 4000);
    llama_sampler_copy(from, to);
    assert_failed(to, LSV_ERROR_TOKEN, "4000");
    llama_sampler_free(from);
    llama_sampler_free(to);
    llama_sampler_free(unlike);
}
#endif

static void a_clone_without_memory_is_null(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *chain;
    struct llama_sampler *sampler = NULL;
    assert_ok(lsv_chain_new_with(N_VOCAB, &allocator.base, &chain));
    assert_ok(lsv_llama_sampler_new(chain, &sampler));
    test_allocator_fail(&allocator, 0, true);
    assert_null(llama_sampler_clone(sampler));
    assert_works(sampler);
    llama_sampler_free(sampler);
    assert_int_equal(allocator.live_blocks, 0);
}

static void other_samplers_and_nulls_are_refused(void **state) {
    (void)state;
    struct llama_sampler *other = llama_sampler_init_top_k(3), *sampler = other;
    lsv_vocab *vocab = (lsv_vocab *)other;
    assert_null(lsv_llama_sampler_chain(other));
    assert_null(lsv_llama_sampler_chain(NULL));
    assert_fails(lsv_llama_sampler_status(other), LSV_ERROR_ARGUMENT,
                 lsv_llama_sampler_error(other), "lsv_llama_sampler_new");
    assert_status(lsv_llama_sampler_status(NULL), LSV_ERROR_NULL);
    lsv_llama_sampler_clear_error(other);
    assert_status(lsv_llama_sampler_new(NULL, &sampler), LSV_ERROR_NULL);
    assert_status(lsv_llama_vocab_new(NULL, &vocab), LSV_ERROR_NULL);
    assert_null(sampler);
    assert_null(vocab);
    llama_sampler_free(other);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_gives_the_chains_tokens_whatever_came_before),
        cmocka_unit_test(a_short_array_in_order_is_not_taken_for_a_row),
        cmocka_unit_test(a_llama_chain_clones_resets_and_frees_it),
        cmocka_unit_test(samplers_from_two_source_files_are_of_one_type),
        cmocka_unit_test(bad_candidates_select_no_token),
        cmocka_unit_test(a_failed_accept_lasts_through_a_clone_until_a_reset),
#ifdef HAVE_SAMPLER_COPY
        cmocka_unit_test(a_copy_goes_into_the_chain_that_the_caller_holds),
        cmocka_unit_test(a_copy_carries_a_failure_or_reports_its_own),
#endif
        cmocka_unit_test(a_clone_without_memory_is_null),
        cmocka_unit_test(other_samplers_and_nulls_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
