/* The constraints' record in saved state, read and written directly, with no checksum in
 * the way. */
#include "support/text_fixture.h"

#include "chain/chain.h"

static const char source[] = "root ::= \"ab\"+";

/* A little-endian field of up to 32 bits, and one of 64. */
#define U32(x) (x) & 0xff, (x) >> 8 & 0xff, (x) >> 16 & 0xff, (x) >> 24 & 0xff
#define U64(x) U32(x), U32(0)

#define SOURCE U32(14), 'r', 'o', 'o', 't', ' ', ':', ':', '=', ' ', '"', 'a', 'b', '"', '+'
#define ID(token) 0x80, 0, (token) >> 7, (token)&0x7f

/* docs/saved-state.md, field by field. Later releases must go on reading both of these. */
/* clang-format off */
static const unsigned char version_1[] = {
    U32(3),                                             /* a budget and a grammar */
    U32(5), U32(1),                                     /* the budget, which has a vocabulary */
    U32(1), U32(1), U32(1), U32(1),                     /* one end, and three lengths */
    U32(THINK), U32(END_THINK), U32(END_THINK),
    U64(3), U32(5), U32(0), 1, 0, 0, 0,                 /* just inside a block at place 3 */
    U32(1), U64(4),                                     /* ended on demand at place 4 */
    SOURCE,
    U32(2), U32(0), U32(TOOL), U32(1), U32(2), 'a', 'b', /* a token and a word */
    0, 0, 0, 1, 0, 0, 0, 0,                             /* a cache of 16 MiB */
    U64(1), U32('x'), U32(THINK),                       /* its start, and two dropped tokens */
    U32(2), U32(1), U32(1), U32(0), U32(4), U32(1),     /* shown, kept back, shown */
};

#define REASONING(left, phase, is_demanded) U32(left), U32(0), phase, 0, 0, is_demanded, U32(0), U32(0)

static const unsigned char record[] = {
    U32(3), U32(0),                                     /* a budget and a grammar; no fallback */
    U32(5), U32(2), U32(3),                             /* throughout; ids, with a vocabulary */
    U32(1), U32(4), ID(THINK), U32(1), U32(4), ID(END_THINK), U32(1), U32(END_THINK),
    U64(3), REASONING(5, 1, 0), REASONING(0, 1, 1),     /* from place 3; ended on demand at 4 */
    REASONING(0, 2, 0), REASONING(0, 3, 0), REASONING(0, 3, 0), REASONING(0, 3, 0),
    SOURCE,
    U32(2), U32(0), U32(TOOL), U32(1), U32(2), 'a', 'b',
    0, 0, 0, 1, 0, 0, 0, 0,
    U32(0), U32(0),                                     /* no limit on memory or work was set */
    U32(4), 'r', 'o', 'o', 't', U32(0),                 /* the start rule; no barred token */
    U32(0), U64(1), U32(0), U32('x'), U32(THINK),       /* not for the answer; no generation prompt */
    U32(2), U32(1), U32(0), U32(1), U32(0), U32(0), U32(4), U32(1), U32(0),
};
/* clang-format on */

static const struct {
    const unsigned char *bytes;
    size_t size;
} versions[] = {{version_1, sizeof version_1}, {record, sizeof record}};

static void add_parts(lsv_chain *chain) {
    lsv_reasoning_params params = think_params(5);
    params.grammar_scope = LSV_SCOPE_THROUGHOUT;
    assert_ok(lsv_chain_add_reasoning_budget(chain, &params));
    add_grammar(chain, source, TRIGGERS(on_token(TOOL), on_word("ab")));
}

/* The chain that `record` describes. */
static lsv_chain *busy_chain(const lsv_allocator *allocator) {
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new_with(N_VOCAB, allocator, &chain));
    assert_ok(lsv_chain_set_vocab(chain, toy_vocab));
    assert_ok(lsv_chain_prompt(chain, TOKENS_N('p')));
    add_parts(chain);
    accept_text(chain, "x");
    assert_ok(lsv_chain_accept(chain, THINK));
    accept_text(chain, "y");
    assert_ok(lsv_chain_end_reasoning(chain));
    assert_ok(lsv_chain_accept(chain, END_THINK));
    accept_text(chain, "aba");
    assert_ok(lsv_chain_drop_oldest(chain, 3));
    return chain;
}

static void assert_saves_the_record(lsv_chain *chain) {
    const lsv_context context = lsv_context_of(chain, &chain->sequence);
    unsigned char written[sizeof record];
    lsv_writer writer = {written, sizeof written, 0};
    lsv_constraints_save(&context, &writer);
    assert_int_equal(writer.size, sizeof record);
    assert_memory_equal(written, record, sizeof record);
}

/* Gives the chain the constraints in `bytes`, from an exactly sized copy of them. */
static lsv_status load_record(lsv_chain *chain, uint32_t version, const unsigned char *bytes,
                              size_t size) {
    lsv_constraints loaded = {0};
    lsv_context context = lsv_context_of(chain, &chain->sequence);
    context.constraints = &loaded;
    unsigned char *copy = memcpy(NEW_ARRAY(unsigned char, size), bytes, size);
    lsv_reader reader = {copy, size, false};
    const lsv_status status = lsv_constraints_load(&context, &reader, version);
    free(copy);
    lsv_constraints_free(status == LSV_OK ? &chain->sequence.constraints : &loaded,
                         context.allocator);
    if (status == LSV_OK)
        chain->sequence.constraints = loaded;
    return status;
}

static void both_versions_have_the_documented_layout(void **state) {
    (void)state;
    for (uint32_t v = 0; v < COUNT(versions); v++) {
        lsv_chain *chain = busy_chain(NULL);
        assert_saves_the_record(chain);
        assert_ok(load_record(chain, v + 1, versions[v].bytes, versions[v].size));
        assert_saves_the_record(chain);
        assert_allows(chain, "b");
        assert_ok(lsv_chain_rewind(chain, 4));
        assert_allows(chain, "</think>");
        lsv_chain_free(chain);
    }
}

static void a_record_cut_short_is_refused(void **state) {
    (void)state;
    lsv_chain *chain = busy_chain(NULL);
    for (uint32_t v = 0; v < COUNT(versions); v++)
        for (size_t size = 0; size < versions[v].size; size++)
            assert_chain_fails(chain, load_record(chain, v + 1, versions[v].bytes, size),
                               LSV_ERROR_CORRUPT, "saved");
    lsv_chain_free(chain);
}

/* Some changes give another valid record. The chain must then be sound all the way back. */
static bool refuses_changed(uint32_t v, size_t at, unsigned char flip) {
    unsigned char changed[sizeof record];
    memcpy(changed, versions[v].bytes, versions[v].size);
    changed[at] ^= flip;
    lsv_chain *chain = busy_chain(NULL);
    const lsv_status status = load_record(chain, v + 1, changed, versions[v].size);
    const bool may_name_a_new_kind = at < 4;
    assert_true(status == LSV_OK || status == LSV_ERROR_CORRUPT ||
                (status == LSV_ERROR_UNSUPPORTED && may_name_a_new_kind));
    for (int length = 5; status == LSV_OK && length > 0; length--) {
        assert_true(strlen(allowed_by(chain)) > 0 || !lsv_chain_is_reasoning(chain));
        assert_ok(lsv_chain_rewind(chain, 1));
    }
    lsv_chain_free(chain);
    return status != LSV_OK;
}

static void a_changed_record_is_refused_or_works(void **state) {
    (void)state;
    static const unsigned char flips[] = {0x01, 0x02, 0x04, 0x40, 0xff};
    for (uint32_t v = 0; v < COUNT(versions); v++) {
        size_t n_refused = 0;
        for (size_t i = 0; i < versions[v].size * COUNT(flips); i++)
            n_refused += refuses_changed(v, i / COUNT(flips), flips[i % COUNT(flips)]);
        assert_true(n_refused > versions[v].size * COUNT(flips) / 2);
    }
}

static void a_budget_saved_without_a_vocabulary_goes_on_without_one(void **state) {
    (void)state;
    lsv_chain *from = NULL;
    assert_ok(lsv_chain_new(N_VOCAB, &from));
    add_budget(from, 1);
    assert_ok(lsv_chain_accept(from, THINK));
    accept_text(from, "\xe2");
    size_t size = 0;
    unsigned char *saved = save_chain(from, &size);
    lsv_chain *to = new_chain();
    assert_ok(lsv_chain_load(to, saved, size));
    assert_allows(to, "</think>");
    free(saved);
    lsv_chain_free(from);
    lsv_chain_free(to);
}

/* ---- Running out of memory ---- */

typedef enum destination {
    BARE,
    SAME_PARTS,
    OTHER_PARTS,
    N_DESTINATIONS
} destination;

static lsv_chain *new_destination(destination kind, const lsv_allocator *allocator) {
    lsv_chain *chain = NULL;
    assert_ok(lsv_chain_new_with(N_VOCAB, allocator, &chain));
    assert_ok(lsv_chain_set_vocab(chain, toy_vocab));
    if (kind == SAME_PARTS)
        add_parts(chain);
    if (kind == OTHER_PARTS) {
        add_budget(chain, 7);
        add_grammar(chain, "root ::= \"z\"+", EAGER);
    }
    accept_text(chain, "z");
    return chain;
}

/* Returns whether an allocation was refused. */
static bool transfer_with_a_failure(lsv_chain *from, destination kind, bool loads, size_t after) {
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *to = new_destination(kind, &allocator.base);
    size_t size = 0;
    size_t old_size = 0;
    size_t new_size = 0;
    unsigned char *saved = save_chain(from, &size);
    unsigned char *old_state = save_chain(to, &old_size);

    test_allocator_fail(&allocator, after, true);
    const lsv_status status = loads ? lsv_chain_load(to, saved, size) : lsv_chain_copy(to, from);
    test_allocator_heal(&allocator);
    assert_true(status == LSV_OK || (status == LSV_ERROR_MEMORY && allocator.refused > 0));
    unsigned char *new_state = save_chain(to, &new_size);
    assert_int_equal(new_size, status == LSV_OK ? size : old_size);
    assert_memory_equal(new_state, status == LSV_OK ? saved : old_state, new_size);

    free(saved);
    free(old_state);
    free(new_state);
    lsv_chain_free(to);
    assert_int_equal(allocator.live_blocks, 0);
    return allocator.refused > 0;
}

static void a_copy_or_load_that_runs_out_of_memory_changes_nothing(void **state) {
    (void)state;
    lsv_chain *from = busy_chain(NULL);
    for (int i = 0; i < 2 * N_DESTINATIONS; i++) {
        size_t after = 0;
        while (transfer_with_a_failure(from, (destination)(i / 2), i % 2, after))
            after++;
        assert_true(after > 0);
    }
    lsv_chain_free(from);
}

static void a_second_copy_reuses_the_memory_of_the_first(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *from = busy_chain(NULL);
    lsv_chain *to = new_destination(BARE, &allocator.base);
    assert_ok(lsv_chain_copy(to, from));
    assert_ok(lsv_chain_rewind(to, 2));
    const size_t calls = allocator.calls;
    assert_ok(lsv_chain_copy(to, from));
    assert_int_equal(allocator.calls, calls);
    lsv_chain_free(from);
    assert_saves_the_record(to);
    lsv_chain_free(to);
}

static void a_copy_keeps_nothing_in_the_memory_of_its_source(void **state) {
    (void)state;
    test_allocator allocator;
    test_allocator_init(&allocator);
    lsv_chain *from = busy_chain(&allocator.base);
    lsv_chain *to = new_chain();
    assert_ok(load_record(from, 2, record, sizeof record));
    assert_ok(lsv_chain_copy(to, from));
    lsv_chain_free(from);
    assert_int_equal(allocator.live_blocks, 0);
    assert_saves_the_record(to);
    assert_allows(to, "b");
    lsv_chain_free(to);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_versions_have_the_documented_layout),
        cmocka_unit_test(a_record_cut_short_is_refused),
        cmocka_unit_test(a_changed_record_is_refused_or_works),
        cmocka_unit_test(a_budget_saved_without_a_vocabulary_goes_on_without_one),
        cmocka_unit_test(a_copy_or_load_that_runs_out_of_memory_changes_nothing),
        cmocka_unit_test(a_second_copy_reuses_the_memory_of_the_first),
        cmocka_unit_test(a_copy_keeps_nothing_in_the_memory_of_its_source),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
