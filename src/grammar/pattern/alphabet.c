#include "grammar/pattern/nfa.h"

/* The first set is every character, so the first bound is 0 and the last is their end. */
static lsv_status cut_runs(lsv_arena *arena, const lsv_interner *sets, lsv_alphabet *alphabet) {
    const uint32_t n_bounds = sets->starts[sets->n];
    LSV_TRY(lsv_arena_spend(arena, 32 * (uint64_t)n_bounds));
    LSV_TRY(LSV_ROOM(arena, alphabet->runs, n_bounds));
    for (uint32_t i = 0; i < n_bounds; i++)
        alphabet->runs[i] = sets->words[i];
    alphabet->n_runs = (uint32_t)lsv_sort_distinct(alphabet->runs, n_bounds) - 1;
    return LSV_OK;
}

static uint32_t run_at(const lsv_alphabet *alphabet, uint32_t bound) {
    uint32_t run = 0;
    for (uint32_t n = alphabet->n_runs + 1; n > 1; n -= n / 2)
        run += alphabet->runs[run + n / 2] <= bound ? n / 2 : 0;
    return run;
}

/* Lists each set's runs, where its classes will go. */
static lsv_status list_runs(lsv_arena *arena, const lsv_interner *sets, lsv_alphabet *alphabet) {
    uint32_t n = 0;
    LSV_TRY(LSV_ROOM(arena, alphabet->starts, sets->n + 1));
    for (uint32_t set = 0; set < sets->n; set++) {
        const uint32_t *bounds = lsv_interned(sets, set);
        LSV_TRY(LSV_ROOM(arena, alphabet->classes, n + alphabet->n_runs));
        for (uint32_t i = 0; i < lsv_interned_length(sets, set); i += 2)
            for (uint32_t run = run_at(alphabet, bounds[i]); alphabet->runs[run] < bounds[i + 1];)
                alphabet->classes[n++] = run++;
        alphabet->starts[set + 1] = n;
    }
    return lsv_arena_spend(arena, 2 * (uint64_t)n);
}

/* Each set takes its runs out of their classes, into new ones. Those that are left are numbered. */
static lsv_status find_classes(lsv_arena *arena, uint32_t n_sets, lsv_alphabet *alphabet) {
    uint32_t *class_of = NULL;
    uint32_t *splits = NULL; /* the class that last split off from each */
    uint32_t *numbers = NULL;
    LSV_TRY(LSV_ROOM(arena, class_of, alphabet->n_runs));
    LSV_TRY(LSV_ROOM(arena, splits, alphabet->starts[n_sets] + 1));
    uint32_t n = 1;
    for (uint32_t set = 0; set < n_sets; set++) {
        const uint32_t first_new = n;
        for (uint32_t i = alphabet->starts[set]; i < alphabet->starts[set + 1]; i++) {
            uint32_t *own = &class_of[alphabet->classes[i]];
            if (splits[*own] < first_new)
                splits[*own] = n++;
            *own = splits[*own];
        }
    }
    LSV_TRY(LSV_ROOM(arena, numbers, n));
    LSV_TRY(LSV_ROOM(arena, alphabet->examples, alphabet->n_runs));
    for (uint32_t run = 0; run < alphabet->n_runs; run++) {
        if (numbers[class_of[run]] == 0) {
            alphabet->examples[alphabet->n_classes] = (uint32_t)alphabet->runs[run];
            numbers[class_of[run]] = ++alphabet->n_classes;
        }
        class_of[run] = numbers[class_of[run]] - 1;
    }
    alphabet->class_of_run = class_of;
    return LSV_OK;
}

lsv_status lsv_alphabet_build(lsv_arena *arena, const lsv_interner *sets, lsv_alphabet *alphabet) {
    *alphabet = (lsv_alphabet){0};
    LSV_TRY(cut_runs(arena, sets, alphabet));
    LSV_TRY(list_runs(arena, sets, alphabet));
    LSV_TRY(find_classes(arena, sets->n, alphabet));

    /* A set that has a class has its first run. */
    for (uint32_t set = 0, i = 0, n = 0; set < sets->n; set++) {
        for (; i < alphabet->starts[set + 1]; i++) {
            const uint32_t run = alphabet->classes[i];
            if (alphabet->examples[alphabet->class_of_run[run]] == alphabet->runs[run])
                alphabet->classes[n++] = alphabet->class_of_run[run];
        }
        alphabet->starts[set + 1] = n;
    }
    return LSV_OK;
}
