/* The input is a sequence of calls on one chain, with any bits as parameters and logits.
 * A call that fails must leave the saved state as it was, and a token that is drawn must be the
 * one that the stage functions give. */
#include "common/device.h"
#include "fuzz.h"

enum {
    MOST_CALLS = 40,
    LARGEST_VOCAB = 2200
};

typedef struct session {
    input in;
    lsv_chain *chain;
    lsv_workspace *work;
    int32_t n;
    float *row;
    recipe plan;
    step learnt;     /* what the selecting stage has learnt */
    bool lost_track; /* of state that the stage functions would need */
    bool has_end_tokens;
} session;

/* ---- Values from the input ---- */

static rng take_rng(input *in) {
    uint16_t seed;
    take_bytes(in, &seed, sizeof seed);
    return (rng){seed};
}

/* Now and then just outside the vocabulary. */
static lsv_token take_token(session *s) {
    uint16_t bits;
    take_bytes(&s->in, &bits, sizeof bits);
    return bits == UINT16_MAX ? -1 : bits % (s->n + 1);
}

/* A sound stage, with any bits in the fields that the input picks. */
static stage take_stage(session *s) {
    const stage_kind kind = (stage_kind)(take_byte(&s->in) % N_STAGE_KINDS);
    rng r = take_rng(&s->in);
    stage made = random_stage(&r, kind, s->n, r.state & 1);
    void *const fields[] = {&made.p,      &made.threshold, &made.exponent,  &made.k,
                            &made.window, made.biases,     &made.biases[1], made.tokens};
    const uint8_t picked = take_byte(&s->in);
    for (size_t i = 0; i < COUNT(fields); i++)
        if (picked >> i & 1)
            take_bytes(&s->in, fields[i], sizeof(float));
    return made;
}

/* ---- The stage functions ---- */

static bool learns(const recipe *plan) {
    return plan->n_stages > 0 && plan->stages[plan->n_stages - 1].kind > GREEDY;
}

/* The functions know nothing of a vocabulary's end tokens, nor of grammars. */
static bool can_predict(const session *s) {
    return !s->lost_track && !s->has_end_tokens && !lsv_chain_vocab(s->chain);
}

static lsv_status predict(session *s, step *at) {
    *at = s->learnt;
    at->history = lsv_chain_history(s->chain, &at->n_history, &at->n_prompt);
    at->noise = lsv_noise(lsv_chain_current_seed(s->chain), lsv_chain_stream(s->chain),
                          lsv_chain_position(s->chain));
    at->n_coins = 0;
    at->token = -1;
    float row[LARGEST_VOCAB];
    memcpy(row, s->row, (size_t)s->n * sizeof *row);
    /* This checks the row, as a callback would not. */
    lsv_status status = lsv_greedy(s->work, row, s->n, &(lsv_token){0});
    for (size_t i = 0; status == LSV_OK && at->token < 0; i++)
        status = stage_apply(s->work, i < s->plan.n_stages ? &s->plan.stages[i] : &STAGE(DRAW), row,
                             s->n, at);
    return status;
}

/* ---- Calls ---- */

static lsv_status next(session *s) {
    step expected;
    const lsv_status predicted = predict(s, &expected);
    lsv_token token = -1;
    const lsv_status status = lsv_chain_next(s->chain, s->row, &token);
    if (can_predict(s))
        REQUIRE(status == predicted && (status != LSV_OK || token == expected.token));
    if (status == LSV_OK)
        s->learnt = expected;
    return status;
}

static lsv_status add_stage(session *s) {
    if (s->plan.n_stages == MOST_STAGES)
        return LSV_OK;
    const stage added = take_stage(s);
    const lsv_status status = stage_add(s->chain, &added);
    if (status == LSV_OK) {
        s->plan.stages[s->plan.n_stages++] = added;
        step_start(&s->learnt, &added);
    }
    return status;
}

static lsv_status fill_row(session *s) {
    const row_shape shape = (row_shape)(take_byte(&s->in) % N_ROW_SHAPES);
    rng r = take_rng(&s->in);
    random_row(&r, shape, s->row, s->n);
    return LSV_OK;
}

/* Up to 16 logits become any bits. */
static lsv_status write_logits(session *s) {
    const int32_t start = (take_token(s) + s->n) % s->n;
    for (int32_t i = take_byte(&s->in) % 16; i >= 0; i--)
        take_bytes(&s->in, &s->row[(start + i) % s->n], sizeof(float));
    return LSV_OK;
}

static lsv_status prompt(session *s) {
    lsv_token tokens[UINT8_MAX];
    const size_t length = take_byte(&s->in);
    rng r = take_rng(&s->in);
    random_history(&r, s->n, tokens, length);
    tokens[0] = take_token(s);
    const lsv_status status = lsv_chain_prompt(s->chain, tokens, length);
    if (status == LSV_OK) {
        s->lost_track = false;
        if (learns(&s->plan))
            step_start(&s->learnt, &s->plan.stages[s->plan.n_stages - 1]);
    }
    return status;
}

static lsv_status accept_token(session *s) {
    s->lost_track |= learns(&s->plan);
    return lsv_chain_accept(s->chain, take_token(s));
}

static lsv_status rewind_tokens(session *s) {
    s->lost_track |= learns(&s->plan);
    return lsv_chain_rewind(s->chain, take_byte(&s->in));
}

static lsv_status drop_oldest(session *s) {
    s->lost_track = true;
    return lsv_chain_drop_oldest(s->chain, take_byte(&s->in));
}

static lsv_status verify(session *s) {
    float *rows = NEW_ARRAY(float, 2 * (size_t)s->n);
    for (int32_t t = 0; t < 2 * s->n; t++)
        rows[t] = s->row[t % s->n];
    take_bytes(&s->in, &rows[s->n], sizeof *rows);
    lsv_token draft = take_token(s), out[2];
    s->lost_track |= learns(&s->plan);
    const lsv_status status =
        lsv_chain_verify(s->chain, rows, (size_t)s->n, &draft, 1, out, &(size_t){0});
    free(rows);
    return status;
}

/* Asking for more, or giving only a shortlist, never changes the token. */
static lsv_status sample_in_other_ways(session *s) {
    lsv_token token = -1, other = -1, top_tokens[8];
    const lsv_status status = lsv_chain_sample(s->chain, s->row, &token);
    if (status != LSV_OK)
        return status;
    float values[LARGEST_VOCAB];
    REQUIRE_OK(lsv_chain_probs(s->chain, s->row, values));
    for (int32_t t = 0; t < s->n; t++)
        REQUIRE(values[t] >= 0 && values[t] <= 1.00001f);

    lsv_input given = {sizeof given, .logits = s->row};
    lsv_logprobs final = {sizeof final, top_tokens, values, .n_top = COUNT(top_tokens)};
    REQUIRE_OK(lsv_chain_sample_ex(s->chain, &given, &other, NULL, &final));
    REQUIRE(other == token && final.logprob <= 0 && final.entropy >= 0);

    lsv_token *ids = ranked_ids(s->row, s->n);
    const size_t n_ids = 1 + (size_t)(take_byte(&s->in) % s->n);
    for (size_t i = 0; i < n_ids; i++)
        values[i] = s->row[ids[i]];
    given = (lsv_input){sizeof given, values, .ids = ids, .n_ids = n_ids,
                        .omitted_max = values[n_ids - 1]};
    const lsv_status listed = lsv_chain_sample_ex(s->chain, &given, &other, NULL, NULL);
    REQUIRE(listed == LSV_ERROR_INEXACT || (listed == LSV_OK && other == token));
    free(ids);
    return LSV_OK;
}

/* A true record never changes the token, and one with any bits in a field does no harm. */
static lsv_status sample_from_record(session *s) {
    lsv_token token = -1, other = -1;
    lsv_status status = lsv_chain_sample(s->chain, s->row, &token);
    if (status != LSV_OK)
        return status;
    mock_device device;
    lsv_logprobs raw = LSV_LOGPROBS_INIT;
    REQUIRE(mock_device_init(&device, s->n, take_byte(&s->in) % 4 * 20U));
    REQUIRE_OK(lsv_chain_plan(s->chain, &device.plan, &raw, NULL));
    device.plan.length = 1 + take_byte(&s->in) % (s->n - device.plan.n_racers);
    lsv_device_record *record = &device.record;
    mock_device_follow(&device, s->row);
    status = lsv_chain_sample_record(s->chain, record, &other, NULL, NULL);
    REQUIRE(status == LSV_ERROR_INEXACT || (status == LSV_OK && other == token));

    void *const fields[] = {&record->omitted_max, &record->omitted_score, &record->raw_omitted_max,
                            &record->sums,        &record->log_total,     &record->entropy,
                            &record->sigma,       &record->raw_log_total, device.ids,
                            device.logits,        device.log_ahead};
    take_bytes(&s->in, fields[take_byte(&s->in) % COUNT(fields)], sizeof(float));
    status = lsv_chain_sample_record(s->chain, record, &other, &raw, NULL);
    REQUIRE(status != LSV_OK || (other >= 0 && other < s->n));
    mock_device_free(&device);
    return LSV_OK;
}

static lsv_status move_noise(session *s) {
    uint64_t value;
    take_bytes(&s->in, &value, sizeof value);
    return value & 1 ? lsv_chain_seed(s->chain, value, value >> 62)
                     : lsv_chain_set_position(s->chain, value);
}

static lsv_status set_kernels(session *s) {
    static const char *const names[] = {"scalar", "avx2", "avx512", "neon"};
    return lsv_chain_set_kernels(s->chain, names[take_byte(&s->in) % COUNT(names)]);
}

static lsv_status remove_stages(session *s) {
    REQUIRE_OK(lsv_chain_begin_stages(s->chain));
    s->plan.n_stages = 0;
    return lsv_chain_commit_stages(s->chain);
}

/* The calls go on with a clone, or with the state as it loads. */
static lsv_status carry_over(session *s) {
    const snapshot state = snapshot_of(s->chain);
    lsv_chain *clone;
    REQUIRE_OK(lsv_chain_clone(s->chain, &clone));
    lsv_chain_free(s->chain);
    s->chain = clone;
    if (take_byte(&s->in) & 1)
        REQUIRE_OK(lsv_chain_load(clone, state.bytes, state.size));
    REQUIRE(chain_matches(clone, state));
    free(state.bytes);
    return LSV_OK;
}

static lsv_status add_grammar(session *s) {
    static const char source[] = "root ::= (\"a\" | \"(\" root \")\" | [b-z]+ \" \" | </think>)*";
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    params.triggers = &(lsv_trigger){sizeof(lsv_trigger), "a+\\(", 4, LSV_TRIGGER_PATTERN, -1};
    params.lazy = take_byte(&s->in) & 1;
    params.n_triggers = (size_t)params.lazy;
    lsv_grammar *grammar;
    REQUIRE_OK(lsv_grammar_new(toy_vocab(), source, strlen(source), &params, &grammar, NULL, 0));
    const lsv_status status = lsv_chain_add_grammar(s->chain, grammar);
    lsv_grammar_free(grammar);
    return status;
}

static lsv_status add_budget(session *s) {
    const lsv_token tags[] = {take_token(s), take_token(s), take_token(s)};
    const lsv_reasoning_params params = {
        sizeof params, tags, 1, tags + 1, &(size_t){2}, 1, .budget = take_byte(&s->in) % 8 - 2};
    if (!lsv_chain_vocab(s->chain))
        return LSV_OK;
    return lsv_chain_add_reasoning_budget(s->chain, &params);
}

static lsv_status end_reasoning(session *s) {
    return lsv_chain_end_reasoning(s->chain);
}

/* ---- Calls about text ---- */

/* Up to four short strings of any bytes. */
static size_t take_strings(session *s, char texts[4][8], const char *strings[4]) {
    const size_t n = 1 + take_byte(&s->in) % 4;
    for (size_t i = 0; i < n; i++) {
        strings[i] = memset(texts[i], 0, sizeof texts[i]);
        take_bytes(&s->in, texts[i], take_byte(&s->in) % sizeof texts[i]);
    }
    return n;
}

static lsv_status add_strings(session *s) {
    char texts[4][8];
    const char *strings[4];
    const size_t n = take_strings(s, texts, strings);
    const uint8_t choice = take_byte(&s->in);
    lsv_reasoning_params tags = {sizeof tags, .n_ends = n, .start_text = strings[n - 1],
                                 .end_texts = strings, .message = choice & 8 ? "a" : NULL};
    tags.budget = choice / 16 % 4 - 1;
    tags.grammar_scope = choice / 64;
    switch (choice % 5) {
    case 0:
        return lsv_chain_add_stop_strings(s->chain, strings, n);
    case 1:
        return lsv_chain_add_generation_prompt(s->chain, strings[0]);
    case 2:
        return lsv_chain_add_reasoning_budget(s->chain, &tags);
    default:
        return lsv_chain_add_banned_strings(s->chain, strings, n, choice % 5 == 3);
    }
}

static lsv_status add_token_roles(session *s) {
    static lsv_status (*const calls[])(lsv_chain *, const lsv_token *, size_t) = {
        lsv_chain_add_end_tokens, lsv_chain_add_ignored_end_tokens, lsv_chain_add_preserved_tokens};
    const lsv_token token = take_token(s);
    s->has_end_tokens = true;
    return calls[take_byte(&s->in) % COUNT(calls)](s->chain, &token, 1);
}

static lsv_status accept_bytes(session *s) {
    s->lost_track = true;
    for (int n = take_byte(&s->in) % 16; n > 0; n--)
        (void)lsv_chain_accept(s->chain, take_byte(&s->in));
    return LSV_OK;
}

static lsv_status append_prompt(session *s) {
    const lsv_token tokens[] = {take_token(s), take_token(s)};
    s->lost_track = true;
    return lsv_chain_append_prompt(s->chain, tokens, take_byte(&s->in) % 3);
}

static lsv_status use_text(session *s) {
    const uint8_t choice = take_byte(&s->in);
    lsv_token tokens[4];
    char text[16];
    size_t n = 0;
    s->lost_track |= choice % 4 == 0;
    switch (choice % 4) {
    case 0:
        return lsv_chain_backtrack(s->chain, &n);
    case 1:
        return lsv_chain_end_output(s->chain);
    case 2:
        return lsv_chain_forced_tokens(s->chain, tokens, COUNT(tokens), &n);
    default:
        return lsv_chain_take_text(s->chain, text, choice / 16, &n);
    }
}

static void make_call(session *s) {
    static lsv_status (*const calls[])(session *) = {
        next,          add_stage,     fill_row,           write_logits,    prompt,
        accept_token,  rewind_tokens, drop_oldest,        verify,          sample_in_other_ways,
        move_noise,    set_kernels,   carry_over,         remove_stages,   add_grammar,
        add_budget,    end_reasoning, add_strings,        add_token_roles, accept_bytes,
        append_prompt, use_text,      sample_from_record,
    };
    const snapshot before = snapshot_of(s->chain);
    if (calls[take_byte(&s->in) % COUNT(calls)](s) != LSV_OK)
        REQUIRE(lsv_chain_error(s->chain)[0] && chain_matches(s->chain, before));
    free(before.bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const int32_t sizes[] = {TOY_SIZE, 1, 2, 5, 17, 64, 65, 200, 513, 1100, LARGEST_VOCAB};
    session s = {.in = {data, size}};
    s.n = sizes[take_byte(&s.in) % COUNT(sizes)];
    s.chain = s.n == TOY_SIZE ? toy_chain() : chain_of(s.n, NULL, 0);
    s.row = NEW_ARRAY(float, (size_t)s.n);
    REQUIRE_OK(lsv_workspace_new(s.n, &s.work));
    for (int i = 0; i < MOST_CALLS && s.in.left > 0; i++)
        make_call(&s);
    (void)next(&s);
    if (s.n == TOY_SIZE)
        exercise_chain(s.chain);
    lsv_workspace_free(s.work);
    lsv_chain_free(s.chain);
    free(s.row);
    return 0;
}
