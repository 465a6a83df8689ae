/* What a request's lists may cost, judged from their sizes before any is worked on. */
#include "options/build.h"

/* Text is tokenized, perhaps several times, or becomes an automaton with a state for each byte. */
enum {
    WORK_PER_BYTE = 10,
    MEMORY_PER_BYTE = 56,
    MEMORY_PER_TOKEN = 64
};

typedef struct list_sizes {
    uint64_t n_bytes;
    uint64_t n_tokens;
} list_sizes;

/* A grammar's limits cover a choice, and only distinct breaker strings cost anything. */
static bool counts_text(lsv_option option) {
    return lsv_option_rows[option].type != LSV_OPTION_STRING && option != OPT_CHOICE &&
           option != OPT_GUIDED_CHOICE && option != OPT_DRY_SEQUENCE_BREAKERS;
}

static lsv_status add_sizes(lsv_build *build, lsv_option option, list_sizes *sizes) {
    const lsv_items list = lsv_items_of(build->options, option);
    for (size_t i = 0; i < list.n; i++) {
        sizes->n_tokens += list.items[i].n_tokens;
        sizes->n_bytes += counts_text(option) ? list.items[i].length : 0;
    }
    const size_t by_work = build->limits.work / WORK_PER_BYTE;
    const size_t by_memory = build->limits.memory / MEMORY_PER_BYTE;
    if (sizes->n_bytes > by_work || sizes->n_bytes > by_memory)
        return LSV_FAIL(build->error, LSV_ERROR_LIMIT,
                        "the lists have more than %zu bytes of text in all (%s)",
                        by_work < by_memory ? by_work : by_memory,
                        by_work < by_memory ? "work_limit" : "memory_limit");
    if (sizes->n_tokens > build->limits.memory / MEMORY_PER_TOKEN)
        return LSV_FAIL(build->error, LSV_ERROR_LIMIT,
                        "the lists have more than %zu tokens in all (memory_limit)",
                        build->limits.memory / MEMORY_PER_TOKEN);
    return LSV_OK;
}

lsv_status lsv_apply_limits(lsv_build *build) {
    const lsv_options *options = build->options;
    for (lsv_option option = OPT_MEMORY_LIMIT; option <= OPT_CACHE_LIMIT; option++)
        LSV_TRY(lsv_check_option(build, option));
    build->limits = (lsv_limits){(size_t)lsv_integer(options, OPT_MEMORY_LIMIT),
                                 (size_t)lsv_integer(options, OPT_WORK_LIMIT)};

    /* With no vocabulary the engine may serve these itself, and they cost nothing here. */
    const bool reads_text = lsv_chain_vocab(build->chain) != NULL;
    list_sizes sizes = {0, 0};
    for (lsv_option option = 0; option < N_OPTIONS; option++) {
        const bool is_idle = !reads_text && (option == OPT_STOP || option == OPT_BANNED_STRINGS);
        if (!lsv_is_scalar(lsv_option_rows[option].type) && option != OPT_SAMPLERS && !is_idle)
            LSV_TRY(lsv_for_option(build, option, add_sizes(build, option, &sizes)));
    }
    return LSV_OK;
}
