/* From a term to its cases. A term is applied to a case, not worked out alone and then crossed with
 * it: what the case already says, such as a tag, cuts most branches off at once. */
#include "cases.h"

enum {
    DEEPEST_GUESS = 48
};

enum {
    UNEXPANDED,
    EXPANDING,
    DOUBTFUL, /* a guess has failed on it */
    EXPANDED
};

typedef struct literal {
    lsv_term *term;
    bool negated;
    lsv_case_order order;
} literal;

static literal part_of(literal whole, size_t i) {
    return (literal){whole.term->is.parts[i],
                     whole.negated != (whole.term->is.kind == LSV_TERM_NOT),
                     lsv_order_part(whole.order, i, whole.term->is.n)};
}

static bool is_conjunction(literal l) {
    const lsv_term_kind kind = l.term->is.kind;
    return kind == LSV_TERM_NOT || kind == LSV_TERM_REFERENCE ||
           kind == (l.negated ? LSV_TERM_ANY : LSV_TERM_ALL);
}

static void apply(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out);

/* Applies a literal to each of `cases`. If that makes too many, it changes nothing, and fails. */
static bool narrow(lsv_compiler *c, lsv_pointers *cases, lsv_pointers *spare, literal l,
                   lsv_site *site) {
    spare->n = 0;
    for (size_t i = 0; i < cases->n; i++) {
        apply(c, cases->at[i], l, spare);
        if (spare->n <= LSV_MAX_CASES || spare->n <= cases->n || cases->n == 1)
            continue;
        if (c->is_guessing)
            c->guess_failed = true;
        else
            lsv_drop(c, site, LSV_ERROR_LIMIT, LSV_TOO_MANY_CASES);
        return false;
    }
    if (cases->n > 1 && spare->n > cases->n + cases->n / 8)
        lsv_cases_prune(c, spare, 0);
    const lsv_pointers result = *spare;
    *spare = *cases;
    *cases = result;
    return true;
}

/* ---- And ---- */

typedef struct conjunction {
    void *room[2][2];
    lsv_pointers cases, spare;
    unsigned turn, turns_needed;
    uint32_t stamp;
} conjunction;

static void begin(conjunction *all) {
    all->cases = (lsv_pointers){all->room[0], 0, 2};
    all->spare = (lsv_pointers){all->room[1], 0, 2};
}

static void finish(lsv_compiler *c, const conjunction *all, lsv_pointers *out) {
    for (size_t i = 0; i < all->cases.n; i++)
        lsv_push(c, out, all->cases.at[i]);
}

/* Plain tests go first, and then the parts that branch, those that negate the most last. */
static unsigned turn_of(literal l) {
    if (l.negated)
        return 3;
    return l.term->is.kind == LSV_TERM_ONE ? 2 : l.term->is.kind == LSV_TERM_ANY;
}

/* The stamp spares a second visit, so that references which fork and meet again cost no more. */
static void take_turn(lsv_compiler *c, conjunction *all, literal l) {
    if (l.term->stamp == all->stamp + l.negated || all->cases.n == 0 || !lsv_spend(c, 1))
        return;
    if (is_conjunction(l)) {
        for (size_t i = 0; i < l.term->is.n; i++)
            take_turn(c, all, part_of(l, i));
    } else if (turn_of(l) == all->turn) {
        narrow(c, &all->cases, &all->spare, l, l.term->site);
    } else {
        all->turns_needed |= 1U << turn_of(l);
    }
    l.term->stamp = all->stamp + l.negated;
}

static void apply_all(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    conjunction all = {.turns_needed = 1};
    begin(&all);
    lsv_push(c, &all.cases, in);
    for (; all.turns_needed >> all.turn; all.turn++) {
        all.stamp = c->stamp + 1;
        c->stamp += 2;
        if (all.turns_needed >> all.turn & 1)
            take_turn(c, &all, l);
    }
    finish(c, &all, out);
}

/* ---- Or ---- */

/* A guess meets no limit on alternatives: it says that it failed. */
static bool guess(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    const bool was_guessing = c->is_guessing;
    const bool had_failed = c->guess_failed;
    c->is_guessing = true;
    c->guess_failed = false;
    apply(c, in, l, out);
    const bool failed = c->guess_failed;
    c->is_guessing = was_guessing;
    c->guess_failed = had_failed;
    return !failed;
}

/* A case that cannot pass a list of tests stays whole, instead of splitting by which it fails. */
static bool cannot_pass(lsv_compiler *c, lsv_case *in, literal l) {
    const lsv_term_kind kind = l.term->is.kind;
    if (in->type == LSV_JSON_OBJECT && lsv_object_clashes(c, in, l.term))
        return true;
    if (kind != LSV_TERM_ALL && kind != LSV_TERM_PROPERTIES && kind != LSV_TERM_PREFIX)
        return false;
    void *room[2];
    lsv_pointers passing = {room, 0, 2};
    l.negated = false;
    guess(c, in, l, &passing);
    return passing.n == 0;
}

static void apply_any(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    const size_t first = out->n;
    for (size_t i = 0; i < l.term->is.n; i++)
        apply(c, in, part_of(l, i), out);
    lsv_cases_prune(c, out, first);
}

/* An open object can fail another branch by any of that branch's keys, so its cases multiply. Those
 * that closing will remove need not wait for it. */
static void remove_unclosable(lsv_compiler *c, lsv_pointers *cases) {
    size_t n = 0;
    for (size_t i = 0; i < cases->n; i++)
        if (!lsv_object_needs_unlisted_key(c, cases->at[i]))
            cases->at[n++] = cases->at[i];
    cases->n = n;
}

/* Each branch, less all the others. */
static void apply_one(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    const size_t first = out->n;
    conjunction branch;
    begin(&branch);
    bool fits = true;
    for (size_t i = 0; fits && i < l.term->is.n && lsv_spend(c, 1); i++) {
        branch.cases.n = 0;
        apply(c, in, part_of(l, i), &branch.cases);
        for (size_t j = 0; fits && branch.cases.n > 0 && j < l.term->is.n; j++) {
            const literal other = {l.term->is.parts[j], true, {l.order.first + l.order.span, 0}};
            for (size_t k = 0; c->closed && j != i && k < branch.cases.n; k++)
                branch.cases.at[k] = lsv_object_shut_out(c, branch.cases.at[k], other.term);
            fits = j == i || narrow(c, &branch.cases, &branch.spare, other, l.term->site);
            if (c->closed && branch.cases.n > 1)
                remove_unclosable(c, &branch.cases);
        }
        finish(c, &branch, out);
    }
    if (!fits) {
        out->n = first;
        apply_any(c, in, l, out);
    }
}

/* None of the branches, or else some two. */
static lsv_term *negation_of_one(lsv_compiler *c, const lsv_term *one) {
    const lsv_pointers branches = {(void **)one->is.parts, one->is.n, one->is.n};
    lsv_pointers ways = {0};
    lsv_push(c, &ways, lsv_term_not(c, lsv_term_any(c, &branches)));
    for (size_t i = 0; i < branches.n && lsv_spend(c, 1); i++)
        for (size_t j = 0; j < i; j++)
            lsv_push(c, &ways, lsv_term_and(c, branches.at[j], branches.at[i]));
    return lsv_term_any(c, &ways);
}

/* ---- Any term ---- */

static void apply_count(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    const lsv_term_form *count = &l.term->is;
    if (!l.negated)
        lsv_push(c, out, lsv_case_count(c, in, count->min, count->max));
    if (l.negated && count->min > 0)
        lsv_push(c, out, lsv_case_count(c, in, 0, count->min - 1));
    if (l.negated && count->max != LSV_UNBOUNDED)
        lsv_push(c, out, lsv_case_count(c, in, count->max + 1, LSV_UNBOUNDED));
}

static void apply_by_kind(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    const lsv_term_kind kind = l.term->is.kind;
    if (in->values)
        lsv_push(c, out, lsv_values_filter(c, in, l.term, l.negated));
    else if (kind == LSV_TERM_UNKNOWN || (l.negated && cannot_pass(c, in, l)))
        lsv_push(c, out, in);
    else if (is_conjunction(l))
        apply_all(c, in, l, out);
    else if (kind == LSV_TERM_ALL || kind == LSV_TERM_ANY)
        apply_any(c, in, l, out);
    else if (kind == LSV_TERM_ONE && l.negated)
        apply(c, in, (literal){negation_of_one(c, l.term), false, l.order}, out);
    else if (kind == LSV_TERM_ONE)
        apply_one(c, in, l, out);
    else if (kind == LSV_TERM_COUNT)
        apply_count(c, in, l, out);
    else if (in->type == LSV_JSON_OBJECT)
        lsv_object_apply(c, in, l.term, l.negated, l.order, out);
    else if (in->type == LSV_JSON_ARRAY)
        lsv_array_apply(c, in, l.term, l.negated, out);
    else
        lsv_scalar_apply(c, in, l.term, l.negated, out);
}

static void apply(lsv_compiler *c, lsv_case *in, literal l, lsv_pointers *out) {
    lsv_term_summarise(c, l.term);
    const bool may_pass = l.term->may_pass >> in->type & 1;
    const bool must_pass = l.term->must_pass >> in->type & 1;
    if (!lsv_spend(c, 1) || (l.negated ? must_pass : !may_pass))
        return;
    if (l.negated ? !may_pass : must_pass) {
        lsv_push(c, out, in);
        return;
    }
    lsv_site *outer = c->site;
    c->site = l.term->site && l.term->site->is_keyword ? l.term->site : outer;
    c->depth++;
    apply_by_kind(c, in, l, out);
    c->depth--;
    c->site = outer;
}

lsv_term *lsv_term_resolve(lsv_compiler *c, lsv_term *term) {
    while (term->is.kind == LSV_TERM_REFERENCE && lsv_spend(c, 1))
        term = term->is.parts[0];
    return term;
}

/* Patterns may exclude each other, as a oneOf's tags can, and only the core knows. They may also
 * pass its limits together, and here it is still known which keyword to blame. */
static bool has_rival_tests(const lsv_case *one) {
    size_t n = 0;
    for (size_t i = 0; one->type < LSV_JSON_ARRAY && i < one->n_tests; i++) {
        const lsv_term *test = one->tests[i];
        test = test->is.kind == LSV_TERM_NOT ? test->is.parts[0] : test;
        n += !lsv_is_integer_test(test) &&
             (test->is.kind != LSV_TERM_AMONG || one->type == LSV_JSON_NUMBER);
    }
    return n > 1;
}

static void remove_empty_scalars(lsv_compiler *c, lsv_pointers *cases) {
    size_t n = 0;
    for (size_t i = 0; i < cases->n; i++)
        if (!has_rival_tests(cases->at[i]) || lsv_scalar_exists(c, cases->at[i]))
            cases->at[n++] = cases->at[i];
    cases->n = n;
}

static void expand(lsv_compiler *c, lsv_term *term, bool is_guess) {
    const literal whole = {term, false, {0, 1}};
    lsv_pointers *cases = lsv_arena_new(c, 1, sizeof *cases);
    bool is_exact = cases != NULL;
    term->expansion = EXPANDING;
    for (int type = 0; is_exact && type < LSV_N_JSON_TYPES; type++) {
        if (is_guess)
            is_exact = guess(c, &c->blanks[type], whole, cases);
        else
            apply(c, &c->blanks[type], whole, cases);
    }
    if (is_exact)
        remove_empty_scalars(c, cases);
    term->cases = is_exact ? cases : NULL;
    term->expansion = is_exact ? EXPANDED : DOUBTFUL;
}

lsv_pointers lsv_cases(lsv_compiler *c, lsv_term *term) {
    term = lsv_term_resolve(c, term);
    if (!term->cases)
        expand(c, term, false);
    return term->cases ? *term->cases : (lsv_pointers){0};
}

/* Null for a term that is being expanded, as in a recursive schema. */
static const lsv_pointers *guess_cases(lsv_compiler *c, lsv_term *term) {
    term = lsv_term_resolve(c, term);
    if (term->expansion == UNEXPANDED && c->depth < DEEPEST_GUESS)
        expand(c, term, true);
    return term->cases;
}

bool lsv_is_surely_empty(lsv_compiler *c, lsv_term *term) {
    lsv_term_summarise(c, term);
    const lsv_pointers *cases = term->must_pass ? NULL : guess_cases(c, term);
    return term->may_pass == 0 || (cases && cases->n == 0);
}

bool lsv_are_surely_apart(lsv_compiler *c, lsv_term *a, lsv_term *b) {
    lsv_term_summarise(c, a);
    lsv_term_summarise(c, b);
    const unsigned shared = a->may_pass & b->may_pass;
    if (shared & ~(1U << LSV_JSON_NUMBER | 1U << LSV_JSON_STRING))
        return false;
    const lsv_pointers *cases = shared ? guess_cases(c, a) : NULL;
    for (size_t i = 0; cases && i < cases->n; i++) {
        const lsv_case *one = cases->at[i];
        if (!(shared >> one->type & 1))
            continue;
        if (!one->values)
            return false;
        for (size_t j = 0; j < one->values->is.n; j++)
            if (lsv_passes(c, one->values->is.parts[j], b, false))
                return false;
    }
    return !shared || cases;
}
