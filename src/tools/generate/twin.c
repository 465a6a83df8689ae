#include "twin.h"

#include <logitsieve/grammar.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/fatal.h"
#include "common/llama_versions.h"
#include "settings.h"

typedef struct plan {
    const model *model;
    const lsv_options *options;
    int32_t n_tokens;
    uint32_t seed;
} plan;

static float real(const plan *p, const char *name) {
    return (float)option_number(p->options, name);
}

static int32_t whole(const plan *p, const char *name) {
    return (int32_t)option_number(p->options, name);
}

static int32_t window(const plan *p, const char *name) {
    const int32_t length = whole(p, name);
    return length < 0 || length > p->n_tokens ? p->n_tokens : length;
}

static size_t count_items(const plan *p, const char *name) {
    size_t n;
    must(lsv_options_count_items(p->options, name, &n));
    return n;
}

static lsv_item item_at(const plan *p, const char *name, size_t index) {
    lsv_item item = LSV_ITEM_INIT;
    must(lsv_options_get_item(p->options, name, index, &item));
    return item;
}

/* ---- Stages that take lists. Each gives null for a list that llama.cpp cannot take. ---- */

static struct llama_sampler *make_dry(const plan *p) {
    const size_t n = count_items(p, "dry_sequence_breakers");
    const char **breakers = NEW_ARRAY(const char *, n);
    bool all_text = true;
    for (size_t i = 0; i < n; i++) {
        breakers[i] = item_at(p, "dry_sequence_breakers", i).text;
        all_text = all_text && breakers[i];
    }
    struct llama_sampler *made = NULL;
    if (all_text)
        made = init_llama_dry(p->model->llama_vocab, real(p, "dry_multiplier"), real(p, "dry_base"),
                              whole(p, "dry_allowed_length"), window(p, "dry_penalty_last_n"),
                              breakers, n);
    free((void *)breakers);
    return made;
}

static struct llama_sampler *make_logit_bias(const plan *p) {
    const size_t n = count_items(p, "logit_bias");
    llama_logit_bias *biases = NEW_ARRAY(llama_logit_bias, n);
    size_t i = 0;
    for (; i < n; i++) {
        const lsv_item item = item_at(p, "logit_bias", i);
        if (item.n_tokens == 1)
            biases[i].token = item.tokens[0];
        else if (!item.text ||
                 llama_tokenize(p->model->llama_vocab, item.text, (int32_t)item.length,
                                &biases[i].token, 1, false, false) != 1)
            break;
        biases[i].bias = (float)item.number;
    }
    struct llama_sampler *made =
        i == n ? llama_sampler_init_logit_bias(p->model->n_vocab, (int32_t)n, biases) : NULL;
    free(biases);
    return made;
}

static struct llama_sampler *make_ignore_eos(const plan *p) {
    llama_logit_bias *bans = NEW_ARRAY(llama_logit_bias, p->model->n_vocab);
    int32_t n = 0;
    for (lsv_token token = 0; token < p->model->n_vocab; token++)
        if (lsv_vocab_is_eog(p->model->vocab, token))
            bans[n++] = (llama_logit_bias){token, -INFINITY};
    struct llama_sampler *made = llama_sampler_init_logit_bias(p->model->n_vocab, n, bans);
    free(bans);
    return made;
}

/* ---- Stages by the names that lsv_chain_stage_name gives ---- */

static bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static struct llama_sampler *make_filter(const plan *p, const char *name) {
    const size_t min_keep = (size_t)whole(p, "min_keep");
    if (same(name, "logit_bias"))
        return make_logit_bias(p);
    if (same(name, "ignore_eos"))
        return make_ignore_eos(p);
    if (same(name, "penalties"))
        return init_llama_penalties(p->model->n_vocab, window(p, "repeat_last_n"),
                                    real(p, "repeat_penalty"), real(p, "frequency_penalty"),
                                    real(p, "presence_penalty"));
    if (same(name, "dry"))
        return make_dry(p);
    if (same(name, "top_n_sigma"))
        return llama_sampler_init_top_n_sigma(real(p, "top_n_sigma"));
    if (same(name, "top_k") || same(name, "top_k_with_ties"))
        return llama_sampler_init_top_k(whole(p, "top_k"));
    if (same(name, "typical_p") || same(name, "typical_p_with_ties"))
        return llama_sampler_init_typical(real(p, "typical_p"), min_keep);
    if (same(name, "top_p"))
        return llama_sampler_init_top_p(real(p, "top_p"), min_keep);
    if (same(name, "min_p"))
        return llama_sampler_init_min_p(real(p, "min_p"), min_keep);
    if (same(name, "xtc"))
        return llama_sampler_init_xtc(real(p, "xtc_probability"), real(p, "xtc_threshold"),
                                      min_keep, p->seed);
    if (same(name, "temperature"))
        return llama_sampler_init_temp(real(p, "temperature"));
    if (same(name, "dynamic_temperature"))
        return llama_sampler_init_temp_ext(real(p, "temperature"), real(p, "dynatemp_range"),
                                           real(p, "dynatemp_exponent"));
    return NULL;
}

static struct llama_sampler *make_selector(const plan *p, const char *name) {
    const float tau = real(p, "mirostat_tau"), eta = real(p, "mirostat_eta");
    if (same(name, "greedy"))
        return llama_sampler_init_greedy();
    if (same(name, "mirostat_v1"))
        return llama_sampler_init_mirostat(p->model->n_vocab, p->seed, tau, eta, 100);
    if (same(name, "mirostat_v2"))
        return llama_sampler_init_mirostat_v2(p->seed, tau, eta);
    if (same(name, "adaptive_p"))
        return llama_sampler_init_adaptive_p(real(p, "adaptive_target"), real(p, "adaptive_decay"),
                                             p->seed);
    return NULL;
}

static void add_stages(twin *t, const plan *p, const lsv_chain *chain) {
    struct llama_sampler *selector = NULL;
    for (size_t i = 0; i < lsv_chain_n_stages(chain); i++) {
        const char *name = lsv_chain_stage_name(chain, i);
        /* Our penalties take a stage for each window, and llama.cpp's one stage has all three. */
        if (i > 0 && same(name, "penalties") && same(name, lsv_chain_stage_name(chain, i - 1)))
            continue;
        struct llama_sampler *filter = make_filter(p, name);
        if (filter)
            llama_sampler_chain_add(t->stages, filter);
        else if (!(selector = make_selector(p, name)))
            t->lacks = name;
    }
    llama_sampler_chain_add(t->stages, selector ? selector : llama_sampler_init_dist(p->seed));
}

static void add_constraints(twin *t, const plan *p, const lsv_chain *chain) {
    const char *text, *start;
    must(lsv_options_get_string(p->options, "grammar", &text));
    must(lsv_options_get_string(p->options, "grammar_start_rule", &start));
    if (whole(p, "reasoning_budget_tokens") >= 0)
        t->lacks = "reasoning budget";
    else if (count_items(p, "banned_strings") > 0)
        t->lacks = "list of banned phrases";
    else if (!*text && lsv_chain_has_grammar(chain))
        t->lacks = "format or list of tools";
    else if (*text && whole(p, "grammar_lazy"))
        t->lacks = "lazy grammar";
    else if (*text && !(t->grammar = llama_sampler_init_grammar(p->model->llama_vocab, text,
                                                                *start ? start : "root")))
        t->lacks = "grammar";
}

twin twin_new(const model *m, const lsv_chain *chain, const lsv_options *options, size_t n_tokens) {
    const plan p = {m, options, (int32_t)n_tokens, (uint32_t)lsv_chain_current_seed(chain)};
    struct llama_sampler_chain_params params = llama_sampler_chain_default_params();
    params.no_perf = true;
    twin t = {.stages = llama_sampler_chain_init(params),
              .candidates = NEW_ARRAY(llama_token_data, m->n_vocab),
              .n_vocab = m->n_vocab};
    add_stages(&t, &p, chain);
    add_constraints(&t, &p, chain);

    size_t n_prompt;
    const lsv_token *prompt = lsv_chain_history(chain, &n_prompt, NULL);
    for (size_t i = 0; i < n_prompt; i++)
        llama_sampler_accept(t.stages, prompt[i]);
    return t;
}

void twin_free(twin *t) {
    llama_sampler_free(t->stages);
    llama_sampler_free(t->grammar);
    free(t->candidates);
}

/* ---- Sampling ---- */

static llama_token_data_array fill(const twin *t, const float *logits) {
    llama_token_data *const candidates = t->candidates;
    const int32_t n_vocab = t->n_vocab;
    for (llama_token token = 0; token < n_vocab; token++)
        candidates[token] = (llama_token_data){token, logits[token], 0};
    return (llama_token_data_array){candidates, (size_t)n_vocab, -1, false};
}

/* llama.cpp's grammar is slow over a whole row, so it first tries the sampled token alone. */
llama_token_data_array twin_sample(const twin *t, const float *logits) {
    llama_token_data_array array = fill(t, logits);
    llama_sampler_apply(t->stages, &array);
    if (twin_allows(t, array.data[array.selected].id))
        return array;
    array = fill(t, logits);
    llama_sampler_apply(t->grammar, &array);
    llama_sampler_apply(t->stages, &array);
    return array;
}

bool twin_allows(const twin *t, lsv_token token) {
    llama_token_data one = {token, 0, 0};
    if (t->grammar)
        llama_sampler_apply(t->grammar, &(llama_token_data_array){&one, 1, -1, false});
    return one.logit > -INFINITY;
}

void twin_accept(const twin *t, lsv_token token) {
    if (t->grammar)
        llama_sampler_accept(t->grammar, token);
    llama_sampler_accept(t->stages, token);
}
