/* What a request may cost: each limit follows its option, and what is repeated or over costs
 * nothing. Costs are counted in bytes and in calls, or shown by spoiling what must not be read. */
#include <logitsieve/json.h>

#include "chain/chain.h"
#include "support/text_fixture.h"

enum {
    MB = 1 << 20
};

/* A request of n items. Each ` becomes a double quote, and each # in an item its number. */
typedef struct request {
    const char *head, *item;
    size_t n;
    const char *tail;
} request;

static char *put_part(char *end, const char *part, size_t number) {
    for (; *part; part++) {
        if (*part == '#')
            end += snprintf(end, 12, "%d", (int)number);
        else
            *end++ = (char)(*part == '`' ? '"' : *part);
    }
    return end;
}

static lsv_status read_into(lsv_options *options, lsv_layer layer, request r) {
    char *text = NEW_ARRAY(char, strlen(r.head) + r.n * (strlen(r.item) + 24) + strlen(r.tail));
    char *end = put_part(text, r.head, 0);
    for (size_t i = 0; i < r.n; i++)
        end = put_part(end, r.item, i);
    end = put_part(end, r.tail, 0);
    const lsv_status status = lsv_options_read_json(options, layer, text, (size_t)(end - text));
    free(text);
    return status;
}

#define JUST(text) ((request){text, "", 0, ""})

/* A chain whose memory is counted. */
typedef struct served {
    test_allocator allocator;
    lsv_chain *chain;
    char message[LSV_MESSAGE_SIZE];
} served;

static lsv_status configure(served *s, const char *settings, request r) {
    lsv_options *options = NULL;
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(lsv_options_set_seed(options, LSV_LAYER_SERVER, 1));
    assert_ok(read_into(options, LSV_LAYER_SERVER, JUST(settings)));
    const lsv_status reading = read_into(options, LSV_LAYER_REQUEST, r);
    const lsv_status status = reading == LSV_OK ? lsv_chain_configure(s->chain, options) : reading;
    (void)snprintf(s->message, sizeof s->message, "%s",
                   reading == LSV_OK ? lsv_chain_error(s->chain) : lsv_options_error(options));
    lsv_options_free(options);
    return status;
}

static lsv_status serve(served *s, const char *settings, request r) {
    test_allocator_init(&s->allocator);
    assert_ok(lsv_chain_new_with(N_VOCAB, &s->allocator.base, &s->chain));
    assert_ok(lsv_chain_set_vocab(s->chain, toy_vocab));
    return configure(s, settings, r);
}

static void finish(served *s) {
    lsv_chain_free(s->chain);
    assert_int_equal(s->allocator.live_blocks, 0);
}

static size_t saved_size(lsv_chain *chain) {
    size_t size = 0;
    assert_ok(lsv_chain_save(chain, NULL, 0, &size));
    return size;
}

/* Into a chain with the same allocator. */
static void reload(served *s) {
    size_t size = 0;
    unsigned char *saved = save_chain(s->chain, &size);
    assert_ok(lsv_chain_reset(s->chain));
    assert_ok(lsv_chain_load(s->chain, saved, size));
    free(saved);
}

/* ---- The options ---- */

#define LITTLE_MEMORY "{`memory_limit`: 1048576}"
#define LITTLE_WORK "{`work_limit`: 100000}"
#define DRY "{`dry_multiplier`: 1, "
#define TEN_TIMES(text) text text text text text text text text text text

typedef struct limited {
    request asked;
    const char *cause;
} limited;

static void check_limited(const limited *cases, size_t n, const char *settings, const char *name) {
    for (size_t i = 0; i < n; i++) {
        served s;
        assert_ok(serve(&s, "{}", cases[i].asked));
        finish(&s);
        assert_fails(serve(&s, settings, cases[i].asked), LSV_ERROR_LIMIT, s.message,
                     cases[i].cause);
        assert_contains(s.message, name);
        finish(&s);
    }
}

static void memory_limit_governs_each_part(void **state) {
    (void)state;
    static const limited cases[] = {
        {{"{`messages`: [", "{},", 2000, "{}]}"}, "reading it"},
        {{"{`grammar`: `root ::= [a] \\u0023", "0123456789", 30000, "`}"}, "reading it"},
        {{"{`logit_bias`: `[", "[1,1],", 1000, "[1,1]]`}"}, "logit_bias"},
        {{"{`stop`: [", "`abcdefghijklmnopqrstuvwxyz#`,", 1000, "`a`]}"}, "stop: the lists"},
        {{"{`grammar`: `root ::= ", ".", 2000, "`}"}, "32768 parts"},
        {{"{`grammar`: `root ::= ", "[a-b]|", 600, "[c]`}"}, "1024 items"},
        {{"{`regex`: `(a|b)*a(a|b){13}`}", "", 0, ""}, "0.5 MB"},
        {{"{`json_schema`: {`$defs`: {", "`#`: {},", 600, "`a`: {}}}}"}, "json_schema: bad JSON"},
        {{"{`json_schema`: {`enum`: [", "#,", 4000, "0]}}"}, "compiling it"},
    };
    check_limited(cases, COUNT(cases), LITTLE_MEMORY, "memory_limit");
}

static void work_limit_governs_each_part(void **state) {
    (void)state;
    static const limited cases[] = {
        {{"{`bad_words`: [", "`word #`,", 2000, "`a`]}"}, "10000 bytes"},
        {{"{`reasoning_budget_message`: `", "0123456789", 1001, "`}"}, "10000 bytes"},
        {{"{`response_format`: {`type`: `structural_tag`, `triggers`: [`<`], `structures`: [",
          "{`begin`: `<#>`, `schema`: {}, `end`: `" TEN_TIMES(TEN_TIMES("a")) "`},", 100,
          "{`begin`: `<>`, `schema`: {}, `end`: `a`}]}}"},
         "response_format: the lists and tags have more than 10000 bytes"},
        {{"{`top_k`: 1, `options`: {`sampling`: {", "`key #`: 0,", 397, "`key`: 0}}}"}, "400 keys"},
        {{DRY "`dry_sequence_breakers`: [`a`, `b`, `c`]}", "", 0, ""}, "3 different strings"},
        {{"{`regex`: `(a|b)*a(a|b){12}`}", "", 0, ""}, "100000 steps"},
        {{"{`json_schema`: {`properties`: {", "`#`: {`maxItems`: #},", 1000, "`a`: {}}}}"},
         "limit on work"},
    };
    check_limited(cases, COUNT(cases), LITTLE_WORK, "work_limit");
}

/* Two parts that each fit alone. The first is a string of so many tens of bytes. */
typedef struct two_parts {
    const char *settings, *first;
    size_t n;
    const char *second, *cause;
} two_parts;

static void the_parts_of_a_request_share_the_limits(void **state) {
    (void)state;
    static const two_parts cases[] = {
        {LITTLE_MEMORY, "{`stop`: `", 800,
         "`grammar`: `root ::= " TEN_TIMES(TEN_TIMES("..........")) "`",
         "the compiled grammar and the lists together"},
        {LITTLE_WORK, "{`stop`: `", 500, "`dry_multiplier`: 1, `dry_sequence_breakers`: [`a`, `b`]",
         "there is room for 1"},
    };
    for (const two_parts *c = cases; c < cases + COUNT(cases); c++) {
        served s;
        char tail[2000];
        (void)snprintf(tail, sizeof tail, "`, %s}", c->second);
        assert_ok(serve(&s, c->settings, (request){c->first, "0123456789", c->n, "`}"}));
        finish(&s);
        assert_ok(serve(&s, c->settings, (request){c->first, "0123456789", 1, tail}));
        finish(&s);
        assert_fails(serve(&s, c->settings, (request){c->first, "0123456789", c->n, tail}),
                     LSV_ERROR_LIMIT, s.message, c->cause);
        finish(&s);
    }
}

static void a_request_cannot_raise_a_limit(void **state) {
    (void)state;
    served s;
    const request raising = {
        "{`memory_limit`: 1073741824, `work_limit`: 1073741824, `bad_words`: [", "`word #`,", 2500,
        "`a`]}"};
    assert_fails(serve(&s, LITTLE_MEMORY, raising), LSV_ERROR_LIMIT, s.message, "memory_limit");
    finish(&s);
    assert_fails(serve(&s, LITTLE_WORK, raising), LSV_ERROR_LIMIT, s.message, "work_limit");
    finish(&s);
    assert_ok(serve(&s, "{}", JUST("{`memory_limit`: `all of it`, `cache_limit`: -1}")));
    finish(&s);
    assert_fails(serve(&s, "{`memory_limit`: 64}", JUST("{}")), LSV_ERROR_ARGUMENT, s.message,
                 "memory_limit");
    finish(&s);
}

static void too_many_tokens_are_refused_before_any_is_copied(void **state) {
    (void)state;
    served s;
    lsv_options *options = NULL;
    lsv_token *tokens = NEW_ARRAY(lsv_token, MB + 1);
    assert_ok(serve(&s, "{}", JUST("{}")));
    assert_ok(lsv_options_new("neutral", &options));
    assert_ok(
        lsv_options_set_tokens(options, LSV_LAYER_REQUEST, "suppress_tokens", tokens, MB + 1));
    const size_t calls = s.allocator.calls;
    assert_chain_fails(s.chain, lsv_chain_configure(s.chain, options), LSV_ERROR_LIMIT,
                       "more than 64 MB");
    assert_int_equal(s.allocator.calls, calls);
    assert_ok(lsv_options_set_tokens(options, LSV_LAYER_REQUEST, "suppress_tokens", tokens, MB));
    assert_ok(lsv_chain_configure(s.chain, options));
    lsv_options_free(options);
    free(tokens);
    finish(&s);
}

static void a_long_const_is_refused_before_it_is_built(void **state) {
    (void)state;
    served s;
    const request r = {"{`json_schema`: {`const`: `", "0123456789", 300000, "`}}"};
    assert_fails(serve(&s, "{}", r), LSV_ERROR_LIMIT, s.message, "memory_limit");
    assert_in_range(s.allocator.peak_bytes, 0, MB);
    finish(&s);
}

static void a_grammar_that_would_be_too_long_names_its_option(void **state) {
    (void)state;
    served s;
    const request r = {"{`response_format`: {`type`: `structural_tag`, `format`: "
                       "{`type`: `const_string`, `value`: `",
                       "0123456789", 430000, "`}}}"};
    assert_fails(serve(&s, "{`work_limit`: 100000000}", r), LSV_ERROR_LIMIT, s.message,
                 "response_format: the grammar would be longer");
    finish(&s);
}

static void an_image_takes_no_memory(void **state) {
    (void)state;
    served s;
    request r = {"{`messages`: [{`content`: [{`url`: `", "0123456\\/\\`", 200000,
                 "`}]}], `top_k`: 3}"};
    assert_ok(serve(&s, LITTLE_MEMORY, r));
    assert_int_equal(lsv_chain_n_stages(s.chain), 1);
    finish(&s);
    r.tail = "`}]}],\n `top_k` 3}";
    assert_fails(serve(&s, LITTLE_MEMORY, r), LSV_ERROR_SYNTAX, s.message, "line 2, column 10");
    finish(&s);
    r = (request){"{`prompt`: `a`, `json_schema`: {`input`: 0, `const`: `", "0123456789", 1000,
                  "`}}"};
    assert_ok(serve(&s, "{}", r));
    accept_text(s.chain, "\"012");
    finish(&s);
}

/* ---- DRY ---- */

static void copies_of_a_breaker_cost_nothing(void **state) {
    (void)state;
    served one, many;
    request r = {DRY "`dry_sequence_breakers`: [", "` `, `ll(x`,", 1, "`a`]}"};
    assert_ok(serve(&one, "{}", r));
    r.n = 3000;
    assert_ok(serve(&many, "{}", r));
    assert_int_equal(many.allocator.live_bytes, one.allocator.live_bytes);
    assert_int_equal(many.allocator.calls, one.allocator.calls);
    finish(&one);
    finish(&many);

    const lsv_dry_params params = {sizeof params, .multiplier = 1, .base = 2, .window = -1};
    const char *const strings[] = {" ", "ab", " ", "ab"};
    lsv_chain *chains[] = {new_chain(), new_chain()};
    assert_ok(lsv_chain_add_dry_with_strings(chains[0], &params, strings, 2));
    assert_ok(lsv_chain_add_dry_with_strings(chains[1], &params, strings, 4));
    assert_int_equal(saved_size(chains[0]), saved_size(chains[1]));
    lsv_chain_free(chains[0]);
    lsv_chain_free(chains[1]);
}

/* How far DRY has lowered a token of a flat row. */
static float penalty_of(lsv_chain *chain, lsv_token token) {
    float row[N_VOCAB] = {0};
    float probs[N_VOCAB];
    assert_ok(lsv_chain_probs(chain, row, probs));
    return logf(probs['~'] / probs[token]);
}

static void a_repeated_stage_shares_its_list_and_still_runs(void **state) {
    (void)state;
    enum {
        STAGES_BYTES = 64 * sizeof(lsv_stage)
    };
    served once, often;
    request r = {DRY "`dry_sequence_breakers`: [", "[1, 2, 3],", 5000, "`;`], `samplers`: `d`}"};
    assert_ok(serve(&once, "{}", r));
    r.tail = "`;`], `samplers`: `dddddddddddddddddddd`}";
    assert_ok(serve(&often, "{}", r));
    accept_text(once.chain, "abcab");
    accept_text(often.chain, "abcab");
    assert_in_range(often.allocator.live_bytes, 0, once.allocator.live_bytes + STAGES_BYTES);
    assert_in_range(saved_size(often.chain), 0, saved_size(once.chain) + 20 * 20);
    reload(&once);
    reload(&often);
    assert_in_range(often.allocator.live_bytes, 0, once.allocator.live_bytes + STAGES_BYTES);
    assert_near(penalty_of(once.chain, 'c'), 1, 1e-4);

    assert_ok(lsv_chain_copy(once.chain, often.chain));
    assert_in_range(once.allocator.live_bytes, 0, often.allocator.live_bytes + STAGES_BYTES);
    finish(&often);
    assert_near(penalty_of(once.chain, 'c'), 20, 1e-2);
    finish(&once);
}

static void a_step_does_not_read_the_list_of_breakers(void **state) {
    (void)state;
    served s;
    assert_ok(serve(&s, "{}", JUST(DRY "`dry_sequence_breakers`: [`xy`, `xyz`, `wy`]}")));
    const lsv_stage *dry = &s.chain->sequence.stages.items[0];
    memset((void *)dry->list.tokens, 0, dry->n_tokens * sizeof(lsv_token));
    accept_text(s.chain, "xyzabcd.xyza");
    assert_near(penalty_of(s.chain, 'b'), 0, 1e-4);
    accept_text(s.chain, "b");
    assert_near(penalty_of(s.chain, 'c'), 1, 1e-4);
    accept_text(s.chain, "c");
    assert_near(penalty_of(s.chain, 'd'), 1.75, 1e-4);
    finish(&s);
}

static void the_salt_of_the_breakers_changes_no_match(void **state) {
    (void)state;
    static const lsv_token tokens[] = {1, 2, 3, 4, 2, 3, 1, 2, 2, 1, 1, 2, 3, 4};
    static const size_t lengths[] = {3, 3, 2, 2, 4};
    static const size_t matches[] = {4, 0, 0, 3, 0, 0, 2, 0, 2, 0, 4, 0, 0, 0};
    lsv_trie_edge edges[64];
    lsv_sequence_trie trie = {edges, lsv_sequence_trie_size(tokens, lengths, COUNT(lengths)), 0};
    assert_in_range(trie.size, 1, COUNT(edges));
    for (int i = 0; i < 1000; i++, trie.salt = trie.salt * 6364136223846793005U + 1) {
        lsv_sequence_trie_fill(trie, tokens, lengths, COUNT(lengths));
        for (size_t at = 0; at < COUNT(tokens); at++)
            assert_int_equal(lsv_sequence_trie_match(trie, tokens + at, COUNT(tokens) - at),
                             matches[at]);
    }
}

/* ---- Grammars ---- */

#define GRAMMAR(rules) JUST("{`grammar`: `" rules "`}")
#define NESTING GRAMMAR("root ::= [(] root [)] |")
#define AMBIGUOUS GRAMMAR("root ::= [a-z]+ root? [!]?")

/* Samples and accepts the token up to n times, and gives the failure that stopped it. */
static lsv_status repeat_token(lsv_chain *chain, lsv_token token, size_t n) {
    float row[N_VOCAB] = {0};
    row[token] = 100;
    lsv_status status = LSV_OK;
    for (size_t i = 0; i < n && status == LSV_OK; i++)
        status = lsv_chain_next(chain, row, &(lsv_token){0});
    return status;
}

static void white_space_after_a_nested_call_costs_nothing(void **state) {
    (void)state;
    const request grammars[] = {
        GRAMMAR("root ::= [a-zA-Z]+ \\` \\`* root? \\` \\`*"),
        GRAMMAR("root ::= [a-z]+ ws root? ws \\n ws ::= [ \\\\t]*"),
        GRAMMAR("root ::= [a-z]+ ws root? ws \\n ws ::= ([ \\\\t] ws)?"),
    };
    for (size_t i = 0; i < COUNT(grammars); i++) {
        served s;
        assert_ok(serve(&s, LITTLE_WORK, grammars[i]));
        assert_ok(repeat_token(s.chain, 'a', 5000));
        accept_text(s.chain, "  b  ");
        reload(&s);
        assert_in_range(s.allocator.peak_bytes, 0, 2 * MB);
        finish(&s);
    }
}

/* Only a run that may be of any length is absorbed by another, and only by the same one. */
static void other_endings_are_still_counted(void **state) {
    (void)state;
    const struct {
        request grammar;
        const char *text, *next;
    } cases[] = {
        {GRAMMAR("root ::= [a] root? [ ]?"), "aaa  ", " |</s>"},
        {GRAMMAR("root ::= [a] root? [ ]?"), "aaa   ", "</s>"},
        {GRAMMAR("root ::= [a] root? [ ]* [.]"), "aaa. .", " |."},
        {GRAMMAR("root ::= [a] root? [x]* | [b] root? [y]*"), "abaax", "x|y|</s>"},
        {GRAMMAR("root ::= [a] root? [x]* | [b] root? [y]*"), "abaaxyx", "x|</s>"},
        {GRAMMAR("root ::= [a] root? [x]* | [b] root? [y]*"), "baaxy", "y|</s>"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        served s;
        assert_ok(serve(&s, "{}", cases[i].grammar));
        accept_text(s.chain, cases[i].text);
        assert_allows(s.chain, cases[i].next);
        finish(&s);
    }
}

static const struct {
    const char *settings, *name;
} little[] = {{LITTLE_MEMORY, "memory_limit"}, {LITTLE_WORK, "work_limit"}};

static void an_ambiguous_grammar_meets_its_limits_when_copied_or_loaded(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(little); i++) {
        served s, copy;
        assert_ok(serve(&s, little[i].settings, AMBIGUOUS));
        assert_ok(repeat_token(s.chain, 'a', 10));
        assert_ok(serve(&copy, "{}", AMBIGUOUS));
        assert_ok(lsv_chain_copy(copy.chain, s.chain));
        assert_chain_fails(copy.chain, repeat_token(copy.chain, 'a', 1000), LSV_ERROR_LIMIT,
                           little[i].name);
        finish(&copy);
        reload(&s);
        assert_chain_fails(s.chain, repeat_token(s.chain, 'a', 1000), LSV_ERROR_LIMIT,
                           little[i].name);
        finish(&s);
    }
}

static void a_grammar_goes_on_under_other_limits(void **state) {
    (void)state;
    static const char *const limits[] = {LITTLE_MEMORY, LITTLE_WORK, "{}"};
    const struct {
        request grammar;
        const char *text;
    } cases[] = {
        {NESTING, "((()"},
        {JUST("{`grammar`: `root ::= [(] root [)] |`, `grammar_lazy`: true, "
              "`grammar_triggers`: [{`type`: 2, `value`: `[(]`}]}"),
         "ab((()"},
        {JUST("{`grammar`: `root ::= [(] root [)] |`, `reasoning_budget_start_tag`: `[[`, "
              "`reasoning_budget_end_tags`: [`]]`]}"),
         "[[ab]]((()"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        served s;
        assert_ok(serve(&s, "{}", cases[i].grammar));
        accept_text(s.chain, cases[i].text);
        for (size_t j = 0; j < COUNT(limits); j++) {
            assert_ok(configure(&s, limits[j], cases[i].grammar));
            assert_allows(s.chain, ")");
        }
        reload(&s);
        accept_text(s.chain, "))");
        assert_allows(s.chain, "</s>");
        assert_ok(configure(&s, LITTLE_WORK, cases[i].grammar));
        assert_ok(lsv_chain_rewind(s.chain, 3));
        accept_text(s.chain, "())");
        assert_allows(s.chain, ")");
        finish(&s);
    }
}

/* A grammar that a call added, or that 1.0 saved, has no limits of its own. */
static void options_take_over_a_grammar_whichever_allocation_fails(void **state) {
    (void)state;
    for (size_t after = 0, refused = 1; refused > 0; after++) {
        served s;
        assert_ok(serve(&s, "{}", JUST("{}")));
        add_grammar(s.chain, "root ::= [(] root [)] |", NULL, 0);
        assert_ok(repeat_token(s.chain, '(', 300));
        accept_text(s.chain, ")");
        test_allocator_fail(&s.allocator, after, true);
        const lsv_status status = configure(&s, "{}", NESTING);
        refused = s.allocator.refused;
        test_allocator_heal(&s.allocator);
        assert_true(status == LSV_OK || (refused > 0 && status == LSV_ERROR_MEMORY));
        assert_allows(s.chain, ")");
        finish(&s);
    }
}

static void a_parse_that_met_a_limit_goes_on_once_it_is_raised(void **state) {
    (void)state;
    for (size_t i = 0; i < COUNT(little); i++) {
        served s;
        assert_ok(serve(&s, little[i].settings, AMBIGUOUS));
        assert_status(repeat_token(s.chain, 'a', 1000), LSV_ERROR_LIMIT);
        assert_ok(configure(&s, "{}", AMBIGUOUS));
        assert_ok(repeat_token(s.chain, '!', 1));
        finish(&s);
    }
}

static void a_limit_that_the_parse_is_past_is_refused(void **state) {
    (void)state;
    served s;
    assert_ok(serve(&s, "{}", NESTING));
    for (int i = 0; i < 30000; i++)
        assert_ok(lsv_chain_accept(s.chain, '('));
    assert_fails(configure(&s, LITTLE_MEMORY, NESTING), LSV_ERROR_LIMIT, s.message, "memory_limit");
    accept_text(s.chain, "()");
    assert_allows(s.chain, ")");
    finish(&s);
}

static void one_mask_of_a_lazy_grammar_has_one_limit(void **state) {
    (void)state;
    served s;
    const request r = {"{`grammar_lazy`: true, `grammar_triggers`: [{`type`: 2, `value`: `.`}], "
                       "`grammar`: `root ::= . (",
                       "[a-b]|", 1000, "[c])`}"};
    assert_ok(serve(&s, "{}", r));
    assert_ok(repeat_token(s.chain, 'a', 1));
    finish(&s);
    assert_ok(serve(&s, LITTLE_WORK, r));
    assert_chain_fails(s.chain, repeat_token(s.chain, 'a', 1), LSV_ERROR_LIMIT, "400000 units");
    finish(&s);
}

/* Whichever allocation fails, the prompt is taken and the grammar goes on. */
static void a_new_prompt_gives_back_a_large_parse(void **state) {
    (void)state;
    for (size_t after = 0, refused = 1; refused > 0; after++) {
        served s;
        assert_ok(serve(&s, "{}", NESTING));
        for (int i = 0; i < 30000; i++)
            assert_ok(lsv_chain_accept(s.chain, '('));
        assert_ok(repeat_token(s.chain, ')', 1));
        assert_true(s.allocator.live_bytes > (size_t)8 * MB);
        test_allocator_fail(&s.allocator, after, true);
        assert_ok(lsv_chain_prompt(s.chain, TOKENS_N('a')));
        refused = s.allocator.refused;
        test_allocator_heal(&s.allocator);
        if (refused == 0)
            assert_in_range(s.allocator.live_bytes, 0, 3 * MB);
        accept_text(s.chain, "(()");
        assert_allows(s.chain, ")");
        finish(&s);
    }
}

static void a_reserved_length_does_not_take_the_whole_cache(void **state) {
    (void)state;
    served usual, small;
    assert_ok(serve(&usual, "{}", NESTING));
    assert_ok(serve(&small, "{`cache_limit`: 100000}", NESTING));
    assert_ok(lsv_chain_reserve(usual.chain, 1000));
    assert_ok(lsv_chain_reserve(small.chain, 1000));
    assert_in_range(usual.allocator.live_bytes, MB, 2 * MB);
    assert_in_range(small.allocator.live_bytes, 0, MB / 4);
    finish(&usual);
    finish(&small);
}

/* ---- Text ---- */

static const char *take_text(lsv_chain *chain) {
    static char text[32];
    size_t length = 0;
    assert_ok(lsv_chain_take_text(chain, text, sizeof text - 1, &length));
    text[length] = '\0';
    return text;
}

static void tokens_with_no_text_are_not_read_again(void **state) {
    (void)state;
    served s;
    assert_ok(serve(&s, "{}", JUST("{`stop`: `bcd`}")));
    accept_text(s.chain, "ab");
    assert_string_equal(take_text(s.chain), "a");
    lsv_token *history = s.chain->sequence.history.tokens;
    for (int i = 0; i < 10; i++) {
        assert_ok(lsv_chain_accept(s.chain, SILENT));
        assert_string_equal(take_text(s.chain), "");
        history[2] = 'x';
    }
    history[2] = SILENT;
    accept_text(s.chain, "c");
    assert_string_equal(take_text(s.chain), "");
    assert_ok(lsv_chain_rewind(s.chain, 2));
    accept_text(s.chain, "bc");
    assert_string_equal(take_text(s.chain), "b");
    accept_text(s.chain, "e");
    assert_string_equal(take_text(s.chain), "bce");
    finish(&s);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_limit_governs_each_part),
        cmocka_unit_test(work_limit_governs_each_part),
        cmocka_unit_test(the_parts_of_a_request_share_the_limits),
        cmocka_unit_test(a_request_cannot_raise_a_limit),
        cmocka_unit_test(too_many_tokens_are_refused_before_any_is_copied),
        cmocka_unit_test(a_long_const_is_refused_before_it_is_built),
        cmocka_unit_test(a_grammar_that_would_be_too_long_names_its_option),
        cmocka_unit_test(an_image_takes_no_memory),
        cmocka_unit_test(copies_of_a_breaker_cost_nothing),
        cmocka_unit_test(a_repeated_stage_shares_its_list_and_still_runs),
        cmocka_unit_test(a_step_does_not_read_the_list_of_breakers),
        cmocka_unit_test(the_salt_of_the_breakers_changes_no_match),
        cmocka_unit_test(white_space_after_a_nested_call_costs_nothing),
        cmocka_unit_test(other_endings_are_still_counted),
        cmocka_unit_test(an_ambiguous_grammar_meets_its_limits_when_copied_or_loaded),
        cmocka_unit_test(a_grammar_goes_on_under_other_limits),
        cmocka_unit_test(options_take_over_a_grammar_whichever_allocation_fails),
        cmocka_unit_test(a_parse_that_met_a_limit_goes_on_once_it_is_raised),
        cmocka_unit_test(a_limit_that_the_parse_is_past_is_refused),
        cmocka_unit_test(one_mask_of_a_lazy_grammar_has_one_limit),
        cmocka_unit_test(a_new_prompt_gives_back_a_large_parse),
        cmocka_unit_test(a_reserved_length_does_not_take_the_whole_cache),
        cmocka_unit_test(tokens_with_no_text_are_not_read_again),
    };
    return cmocka_run_group_tests(tests, make_toy_vocab, free_toy_vocab);
}
