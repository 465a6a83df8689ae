/* The grammar and the reasoning budget, from their options. */
#include "base/memory.h"
#include "options/build.h"

#include <logitsieve/grammar.h>

/* Only an entry that is a single token can be a trigger. The others are for the engine alone. */
static lsv_status append_preserved_tokens(lsv_build *build) {
    const lsv_items preserved = lsv_items_of(build->options, OPT_PRESERVED_TOKENS);
    lsv_sequences_clear(&build->list);
    for (size_t i = 0; i < preserved.n; i++) {
        const lsv_item *item = &preserved.items[i];
        size_t n_tokens;
        LSV_TRY(lsv_append_text_if_possible(build, item->text, item->length, true, &n_tokens));
        if (n_tokens > 1)
            lsv_sequences_pop(&build->list);
    }
    return LSV_OK;
}

static lsv_status compile_and_add(lsv_build *build, const lsv_grammar_params *params) {
    const lsv_item *source = lsv_sole_item(build->options, OPT_GRAMMAR);
    lsv_grammar *grammar;
    lsv_error message;
    lsv_status status =
        lsv_grammar_new_with(lsv_chain_vocab(build->chain), source->text, source->length, params,
                             build->allocator, &grammar, message.text, sizeof message.text);
    if (status != LSV_OK)
        return LSV_FAIL(build->error, status, "%s", message.text);
    status = lsv_chain_add_grammar(build->chain, grammar);
    lsv_grammar_free(grammar);
    return status;
}

static lsv_status add_grammar(lsv_build *build) {
    if (!lsv_chain_vocab(build->chain))
        return LSV_FAIL(build->error, LSV_ERROR_VOCAB,
                        "it needs a vocabulary: call lsv_chain_set_vocab");
    lsv_grammar_params params = LSV_GRAMMAR_PARAMS_INIT;
    if (!build->pipeline.lazy_grammar)
        return compile_and_add(build, &params);

    const lsv_items list = lsv_items_of(build->options, OPT_GRAMMAR_TRIGGERS);
    if (list.n == 0)
        return LSV_FAIL(build->error, LSV_ERROR_ARGUMENT,
                        "grammar_lazy needs at least one trigger in grammar_triggers");
    LSV_TRY(lsv_for_option(build, OPT_PRESERVED_TOKENS, append_preserved_tokens(build)));
    lsv_trigger *triggers = lsv_allocate(build->allocator, list.n, sizeof *triggers);
    if (!triggers)
        return LSV_FAIL_MEMORY(build->error);
    for (size_t i = 0; i < list.n; i++) {
        const lsv_item *item = &list.items[i];
        triggers[i] = (lsv_trigger){sizeof *triggers, item->text, item->length,
                                    (int32_t)item->number, item->text ? -1 : item->tokens[0]};
    }
    params.lazy = 1;
    params.triggers = triggers;
    params.n_triggers = list.n;
    params.preserved_tokens = build->list.tokens;
    params.n_preserved_tokens = build->list.n_tokens;
    const lsv_status status = compile_and_add(build, &params);
    lsv_release(build->allocator, triggers);
    return status;
}

/* The sequences are the start, the message if there is one, and then the ends. So the
 * closing sequence, which is the message and the first end, lies in one piece. */
static lsv_status add_reasoning_budget(lsv_build *build) {
    const lsv_sequences *s = &build->list;
    lsv_sequences_clear(&build->list);
    LSV_TRY(lsv_append_option(build, OPT_REASONING_BUDGET_START_TAG, true));
    LSV_TRY(lsv_append_option(build, OPT_REASONING_BUDGET_MESSAGE, true));
    const size_t first_end = s->n;
    const size_t first_end_token = s->n_tokens;
    LSV_TRY(lsv_append_option(build, OPT_REASONING_BUDGET_END_TAGS, true));

    lsv_reasoning_params params = LSV_REASONING_PARAMS_INIT;
    params.start = s->tokens;
    params.n_start = s->lengths[0];
    params.ends = s->tokens + first_end_token;
    params.end_lengths = s->lengths + first_end;
    params.n_ends = s->n - first_end;
    params.closing = s->tokens + params.n_start;
    params.n_closing = first_end_token - params.n_start + params.end_lengths[0];
    params.budget = lsv_integer(build->options, OPT_REASONING_BUDGET_TOKENS);
    return lsv_for_option(build, OPT_REASONING_BUDGET_TOKENS,
                          lsv_chain_add_reasoning_budget(build->chain, &params));
}

lsv_status lsv_add_grammar_and_budget(lsv_build *build) {
    if (build->pipeline.grammar)
        LSV_TRY(lsv_for_option(build, OPT_GRAMMAR, add_grammar(build)));
    if (build->pipeline.wants_reasoning_blocks && build->pipeline.has_reasoning_tags)
        return add_reasoning_budget(build);
    return LSV_OK;
}
