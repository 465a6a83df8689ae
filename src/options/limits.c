/* What a request's lists may cost, judged from their sizes before any is worked on. They share the
 * limits with its grammar and its breakers, since the chain keeps all three. */
#include "grammar/grammar.h"
#include "options/build.h"

/* Text is tokenized, perhaps several times, or becomes an automaton with a state for each byte. */
enum {
    WORK_PER_BYTE = 10,
    MEMORY_PER_BYTE = 56,
    MEMORY_PER_TOKEN = 64
};

/* A grammar's limits cover a choice, and only distinct breaker strings cost anything. Other single
 * strings are grammars too, or have a small fixed limit. */
static bool counts_text(lsv_option option) {
    if (lsv_option_rows[option].type == LSV_OPTION_STRING)
        return option == OPT_REASONING_BUDGET_MESSAGE;
    return option != OPT_CHOICE && option != OPT_GUIDED_CHOICE &&
           option != OPT_DRY_SEQUENCE_BREAKERS;
}

static lsv_status spend_memory(lsv_build *build, uint64_t bytes, const char *what) {
    if (bytes > build->left.memory)
        return LSV_FAIL(build->error, LSV_ERROR_LIMIT, "%s take more than %zu MB (memory_limit)",
                        what, build->limits.memory >> 20);
    build->left.memory -= (size_t)bytes;
    return LSV_OK;
}

lsv_status lsv_spend_on_text(lsv_build *build, uint64_t n_bytes) {
    if (n_bytes * WORK_PER_BYTE > build->left.work)
        return LSV_FAIL(build->error, LSV_ERROR_LIMIT,
                        "the lists and tags have more than %zu bytes of text in all (work_limit)",
                        build->limits.work / WORK_PER_BYTE);
    build->left.work -= (size_t)n_bytes * WORK_PER_BYTE;
    return LSV_OK;
}

static lsv_status spend_on_list(lsv_build *build, lsv_option option) {
    const lsv_items list = lsv_items_of(build->options, option);
    uint64_t n_bytes = 0;
    uint64_t n_tokens = 0;
    for (size_t i = 0; i < list.n; i++) {
        n_tokens += list.items[i].n_tokens;
        n_bytes += counts_text(option) ? list.items[i].length : 0;
    }
    LSV_TRY(lsv_spend_on_text(build, n_bytes));
    return spend_memory(build, n_bytes * MEMORY_PER_BYTE + n_tokens * MEMORY_PER_TOKEN,
                        "the lists together");
}

lsv_status lsv_apply_limits(lsv_build *build) {
    const lsv_options *options = build->options;
    for (lsv_option option = OPT_MEMORY_LIMIT; option <= OPT_CACHE_LIMIT; option++)
        LSV_TRY(lsv_check_option(build, option));
    build->limits = (lsv_limits){(size_t)lsv_integer(options, OPT_MEMORY_LIMIT),
                                 (size_t)lsv_integer(options, OPT_WORK_LIMIT)};
    build->left = build->limits;

    /* With no vocabulary the engine may serve these itself, and they cost nothing here. */
    const bool reads_text = lsv_chain_vocab(build->chain) != NULL;
    for (lsv_option option = 0; option < N_OPTIONS; option++) {
        const bool is_idle = !reads_text && (option == OPT_STOP || option == OPT_BANNED_STRINGS);
        if (!lsv_is_scalar(lsv_option_rows[option].type) && option != OPT_SAMPLERS && !is_idle)
            LSV_TRY(lsv_for_option(build, option, spend_on_list(build, option)));
    }
    return LSV_OK;
}

lsv_status lsv_spend_on_grammar(lsv_build *build, const lsv_grammar *grammar) {
    return spend_memory(build, lsv_program_bytes(grammar->program),
                        "the compiled grammar and the lists together");
}
