#include "term.h"

#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BUCKETS = 128,
    LONGEST_CHAIN = 16,
    MOST_HEIGHT = 256
};

/* ---- One object for each form ---- */

static uint32_t mix(uint32_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9e3779b1U;
    return hash ^ hash >> 15;
}

static uint32_t hash_of(const lsv_term_form *form) {
    uint32_t hash = mix(form->kind * LSV_N_JSON_TYPES + form->type, form->detail << 8);
    hash = mix(mix(mix(hash, form->min), form->max), (uint32_t)(uintptr_t)form->owner);
    for (size_t i = 0; form->kind != LSV_TERM_REFERENCE && i < form->n; i++)
        hash = mix(hash, form->bytes ? (unsigned char)form->bytes[i] : form->parts[i]->id);
    return hash;
}

static bool same_form(const lsv_term_form *a, const lsv_term_form *b) {
    if (a->kind != b->kind || a->type != b->type || a->detail != b->detail || a->min != b->min ||
        a->max != b->max || a->owner != b->owner || a->n != b->n || !a->bytes != !b->bytes)
        return false;
    if (a->kind == LSV_TERM_REFERENCE || a->n == 0)
        return true;
    return a->bytes && b->bytes ? memcmp(a->bytes, b->bytes, a->n) == 0
                                : memcmp(a->parts, b->parts, a->n * sizeof(lsv_term *)) == 0;
}

static lsv_term *look_up(lsv_compiler *c, const lsv_term_form *form, uint32_t hash) {
    lsv_term *term = c->buckets[hash & (c->n_buckets - 1)];
    /* Addresses are hashed, so only a chain too long for chance counts as work. */
    for (int n = 0; term && (term->hash != hash || !same_form(&term->is, form)); term = term->next)
        c->rules->work += ++n > LONGEST_CHAIN;
    return term;
}

static void link_term(lsv_compiler *c, lsv_term *term) {
    lsv_term **bucket = &c->buckets[term->hash & (c->n_buckets - 1)];
    term->next = *bucket;
    *bucket = term;
}

static void grow_buckets(lsv_compiler *c, uint32_t n_buckets) {
    lsv_term **old = c->buckets;
    lsv_term **buckets = lsv_arena_new(c, n_buckets, sizeof(lsv_term *));
    const uint32_t n_old = c->n_buckets;
    if (!buckets)
        return;
    c->buckets = buckets;
    c->n_buckets = n_buckets;
    for (uint32_t i = 0; i < n_old; i++) {
        for (lsv_term *term = old[i], *next; term; term = next) {
            next = term->next;
            link_term(c, term);
        }
    }
}

lsv_term *lsv_term_find(lsv_compiler *c, lsv_term_form form) {
    return look_up(c, &form, hash_of(&form));
}

lsv_term *lsv_term_of(lsv_compiler *c, lsv_term_form form) {
    if (!lsv_spend(c, 2 + form.n / 4))
        return c->never;
    const uint32_t hash = hash_of(&form);
    lsv_term *term = look_up(c, &form, hash);
    if (term)
        return term;
    const size_t size = form.bytes ? form.n : form.n * sizeof(lsv_term *);
    term = lsv_arena_new(c, 1, sizeof *term + size + (form.bytes != NULL));
    if (!term)
        return c->never;
    term->is = form;
    if (form.bytes)
        term->is.bytes = memcpy(term + 1, form.bytes, size);
    else if (size > 0)
        term->is.parts = memcpy(term + 1, form.parts, size);
    term->site = c->site;
    term->id = c->n_terms++;
    term->hash = hash;
    link_term(c, term);
    if (c->n_terms > c->n_buckets)
        grow_buckets(c, 4 * c->n_buckets);
    return term;
}

bool lsv_terms_begin(lsv_compiler *c) {
    grow_buckets(c, FIRST_BUCKETS);
    c->never = lsv_term_types(c, 0);
    c->always = lsv_term_types(c, LSV_EVERY_TYPE);
    c->unknown = lsv_term_of(c, (lsv_term_form){.kind = LSV_TERM_UNKNOWN});
    return lsv_spend(c, 0);
}

/* ---- Tests ---- */

lsv_term *lsv_term_string(lsv_compiler *c, const char *bytes, size_t length) {
    return lsv_term_of(
        c, (lsv_term_form){LSV_TERM_VALUE, LSV_JSON_STRING, .bytes = bytes, .n = length});
}

lsv_term *lsv_term_types(lsv_compiler *c, unsigned types) {
    return lsv_term_of(c, (lsv_term_form){LSV_TERM_TYPES, .detail = types});
}

lsv_term *lsv_term_count(lsv_compiler *c, lsv_json_type type, uint32_t min, uint32_t max) {
    if (min == 0 && max == LSV_UNBOUNDED)
        return c->always;
    /* minProperties can be refused later, with its pointer. */
    const void *owner = type == LSV_JSON_OBJECT && min > 1 ? c->site : NULL;
    return lsv_term_of(
        c, (lsv_term_form){LSV_TERM_COUNT, type, .min = min, .max = max, .owner = owner});
}

lsv_term *lsv_term_test(lsv_compiler *c, lsv_term_kind kind, lsv_json_type type, uint32_t detail,
                        lsv_term *part) {
    return lsv_term_of(c, (lsv_term_form){kind, type, detail, .parts = &part, .n = 1});
}

lsv_term *lsv_term_list(lsv_compiler *c, lsv_term_kind kind, lsv_json_type type, uint32_t detail,
                        const lsv_pointers *parts) {
    return lsv_term_of(
        c, (lsv_term_form){kind, type, detail, .parts = (lsv_term **)parts->at, .n = parts->n});
}

static int by_id(const void *a, const void *b) {
    const uint32_t x = (*(lsv_term *const *)a)->id;
    const uint32_t y = (*(lsv_term *const *)b)->id;
    return (x > y) - (x < y);
}

lsv_term *lsv_term_among(lsv_compiler *c, lsv_json_type type, lsv_pointers *values) {
    if (values->n == 0)
        return lsv_term_types(c, LSV_EVERY_TYPE & ~(1U << type));
    lsv_spend(c, 4 * values->n);
    qsort(values->at, values->n, sizeof *values->at, by_id);
    size_t n = 1;
    for (size_t i = 1; i < values->n; i++)
        if (values->at[i] != values->at[n - 1])
            values->at[n++] = values->at[i];
    values->n = n;
    return lsv_term_list(c, LSV_TERM_AMONG, type, 0, values);
}

bool lsv_term_has(const lsv_term *among, const lsv_term *value) {
    return bsearch(&value, among->is.parts, among->is.n, sizeof(lsv_term *), by_id) != NULL;
}

lsv_term *lsv_term_each(lsv_compiler *c, lsv_each_role role, lsv_term *keys, lsv_term *value) {
    lsv_term *parts[] = {keys, value};
    return lsv_term_of(
        c, (lsv_term_form){LSV_TERM_EACH, LSV_JSON_OBJECT, role, .parts = parts, .n = 2});
}

/* ---- Connectives ---- */

/* Flat lists with no repeats leave only so many conjunctions, so recursive schemas come round. */
static lsv_term *connect(lsv_compiler *c, lsv_term_kind kind, lsv_term *const *parts, size_t n) {
    lsv_term *neutral = kind == LSV_TERM_ALL ? c->always : c->never;
    lsv_term *decisive = kind == LSV_TERM_ALL ? c->never : c->always;
    void *room[16];
    lsv_pointers flat = {room, 0, sizeof room / sizeof *room};
    c->stamp++;
    for (size_t i = 0; i < n; i++) {
        if (parts[i] == decisive)
            return decisive;
        const bool is_nested = parts[i]->is.kind == kind;
        for (size_t j = 0; j < (is_nested ? parts[i]->is.n : 1); j++, c->rules->work++) {
            lsv_term *part = is_nested ? parts[i]->is.parts[j] : parts[i];
            if (part != neutral && part->stamp != c->stamp)
                lsv_push(c, &flat, part);
            part->stamp = c->stamp;
        }
    }
    if (flat.n <= 1)
        return flat.n ? flat.at[0] : neutral;
    return lsv_term_list(c, kind, 0, 0, &flat);
}

lsv_term *lsv_term_all(lsv_compiler *c, const lsv_pointers *parts) {
    return connect(c, LSV_TERM_ALL, (lsv_term **)parts->at, parts->n);
}

lsv_term *lsv_term_any(lsv_compiler *c, const lsv_pointers *parts) {
    return connect(c, LSV_TERM_ANY, (lsv_term **)parts->at, parts->n);
}

lsv_term *lsv_term_and(lsv_compiler *c, lsv_term *a, lsv_term *b) {
    if (a == c->always || b == c->always)
        return a == c->always ? b : a;
    return connect(c, LSV_TERM_ALL, (lsv_term *[]){a, b}, 2);
}

lsv_term *lsv_term_or(lsv_compiler *c, lsv_term *a, lsv_term *b) {
    return connect(c, LSV_TERM_ANY, (lsv_term *[]){a, b}, 2);
}

lsv_term *lsv_term_not(lsv_compiler *c, lsv_term *a) {
    if (a->is.kind == LSV_TERM_TYPES)
        return lsv_term_types(c, LSV_EVERY_TYPE & ~a->is.detail);
    if (a->is.kind == LSV_TERM_NOT)
        return a->is.parts[0];
    return a == c->unknown ? a : lsv_term_test(c, LSV_TERM_NOT, 0, 0, a);
}

/* ---- Summaries ---- */

enum {
    UNSEEN,
    OPEN,
    DONE
};

static void join_summaries(lsv_term *term) {
    const lsv_term_kind kind = term->is.kind;
    unsigned may = kind == LSV_TERM_ANY || kind == LSV_TERM_ONE ? 0 : LSV_EVERY_TYPE;
    unsigned must = may;
    for (size_t i = 0; i < term->is.n; i++) {
        const lsv_term *part = term->is.parts[i];
        if (kind == LSV_TERM_ONE)
            must = (must & ~part->may_pass) | (part->must_pass & ~may);
        else
            must = kind == LSV_TERM_ANY ? must | part->must_pass : must & part->must_pass;
        may = kind == LSV_TERM_ANY || kind == LSV_TERM_ONE ? may | part->may_pass
                                                           : may & part->may_pass;
        term->height = part->height >= term->height ? part->height + 1 : term->height;
    }
    term->may_pass = kind == LSV_TERM_NOT ? LSV_EVERY_TYPE & ~must : may;
    term->must_pass = kind == LSV_TERM_NOT ? LSV_EVERY_TYPE & ~may : must;
}

static void summarise(lsv_compiler *c, lsv_term *term, int depth) {
    const lsv_term_kind kind = term->is.kind;
    if (term->summary == OPEN)
        lsv_refuse(c, c->site, LSV_ERROR_SYNTAX,
                   "it leads back to itself, with no key or item between");
    if (term->summary != UNSEEN || !lsv_spend(c, 1))
        return;
    term->summary = OPEN;
    if (kind >= LSV_TERM_ALL && kind <= LSV_TERM_REFERENCE) {
        lsv_site *outer = c->site;
        c->site = kind == LSV_TERM_REFERENCE ? term->site : outer;
        for (size_t i = 0; depth < MOST_HEIGHT && i < term->is.n; i++)
            summarise(c, term->is.parts[i], depth + 1);
        join_summaries(term);
        if (depth >= MOST_HEIGHT || term->height > MOST_HEIGHT)
            lsv_refuse(c, c->site, LSV_ERROR_LIMIT,
                       "references and combinators are nested more than 256 deep");
        c->site = outer;
    } else if (kind == LSV_TERM_TYPES) {
        term->may_pass = term->must_pass = (uint8_t)term->is.detail;
    } else {
        term->may_pass = LSV_EVERY_TYPE;
        term->must_pass = kind == LSV_TERM_UNKNOWN ? 0 : LSV_EVERY_TYPE & ~(1U << term->is.type);
    }
    term->summary = DONE;
}

void lsv_term_summarise(lsv_compiler *c, lsv_term *term) {
    if (term->summary != DONE)
        summarise(c, term, 0);
}
