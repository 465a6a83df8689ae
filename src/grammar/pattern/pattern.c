/* Compiles as it parses. Jumps are relative, so finished code can be moved and repeated.
 *
 * A trigger needs only the start of its first group that is not empty. An outer group has a lower
 * number than those inside it, and is not empty if they are not. So only outermost groups are
 * numbered, and no step opens or closes one: each step just says which it lies in. */
#include "grammar/pattern/pattern.h"

#include "base/memory.h"
#include "grammar/pattern/pattern_syntax.h"

#include <string.h>

typedef struct compiler {
    lsv_patterns *out;
    const lsv_allocator *allocator;
    lsv_pattern_text text;
    uint16_t group; /* the outermost capturing group that is open, or 0 */
    uint16_t n_groups;
} compiler;

/* ---- Writing steps ---- */

static lsv_status make_room(compiler *c, size_t n) {
    lsv_patterns *out = c->out;
    if (n > LSV_MAX_PATTERN_STEPS - out->n_steps)
        return LSV_FAIL(c->text.error, LSV_ERROR_LIMIT,
                        "the triggers take more than %d steps, with their counts written out",
                        LSV_MAX_PATTERN_STEPS);
    if (!LSV_GROW(c->allocator, out->steps, out->steps_capacity, out->n_steps, out->n_steps + n))
        return LSV_FAIL_MEMORY(c->text.error);
    return LSV_OK;
}

static lsv_status insert(compiler *c, size_t at, lsv_pattern_op op, int32_t value) {
    LSV_TRY(make_room(c, 1));
    lsv_pattern_step *step = &c->out->steps[at];
    memmove(step + 1, step, (c->out->n_steps++ - at) * sizeof *step);
    *step = (lsv_pattern_step){(uint16_t)op, c->group, value};
    return LSV_OK;
}

static lsv_status emit(compiler *c, lsv_pattern_op op, int32_t value) {
    return insert(c, c->out->n_steps, op, value);
}

static lsv_status emit_copy(compiler *c, size_t from, size_t n) {
    LSV_TRY(make_room(c, n));
    lsv_pattern_step *steps = c->out->steps;
    memcpy(steps + c->out->n_steps, steps + from, n * sizeof *steps);
    c->out->n_steps += n;
    return LSV_OK;
}

static lsv_status emit_set(compiler *c, const lsv_byte_set *set) {
    lsv_patterns *out = c->out;
    if (!LSV_GROW(c->allocator, out->sets, out->sets_capacity, out->n_sets, out->n_sets + 1))
        return LSV_FAIL_MEMORY(c->text.error);
    out->sets[out->n_sets] = *set;
    return emit(c, LSV_PATTERN_SET, (int32_t)out->n_sets++);
}

/* How far the next step to be written is from `step`. */
static int32_t distance_from(const compiler *c, size_t step) {
    return (int32_t)(c->out->n_steps - step);
}

/* ---- Repetition ---- */

/* Wraps the steps from `first` on as one repetition that may be skipped. The jump that skips it is
 * left for the caller to aim. */
static lsv_status make_optional(compiler *c, size_t first, bool lazy) {
    LSV_TRY(insert(c, first, LSV_PATTERN_ENTER, 0));
    LSV_TRY(insert(c, first, lazy ? LSV_PATTERN_PREFER_JUMP : LSV_PATTERN_PREFER_NEXT, 0));
    return emit(c, LSV_PATTERN_LEAVE, 0);
}

/* Turns the steps from `first` on into their repetition. */
static lsv_status repeat(compiler *c, size_t first, lsv_quantifier quantifier) {
    const size_t length = c->out->n_steps - first;
    if (quantifier.max == 0 || length == 0) {
        c->out->n_steps = first;
        return LSV_OK;
    }
    const int32_t n_optional = quantifier.max < 0 ? 1 : quantifier.max - quantifier.min;
    for (int32_t i = 1; i < quantifier.min + (n_optional > 0); i++)
        LSV_TRY(emit_copy(c, first, length));
    if (n_optional == 0)
        return LSV_OK;

    const size_t optional = c->out->n_steps - length;
    LSV_TRY(make_optional(c, optional, quantifier.lazy));
    if (quantifier.max < 0)
        LSV_TRY(emit(c, LSV_PATTERN_JUMP, -distance_from(c, optional)));
    const size_t stride = c->out->n_steps - optional;
    for (int32_t i = 1; i < n_optional; i++)
        LSV_TRY(emit_copy(c, optional, stride));
    for (size_t fork = optional; fork < c->out->n_steps; fork += stride)
        c->out->steps[fork].value = distance_from(c, fork);
    return LSV_OK;
}

/* ---- Parsing ---- */

static bool at_end_of_alternative(const compiler *c) {
    const int byte = lsv_pattern_peek(&c->text);
    return byte < 0 || byte == '|' || byte == ')';
}

/* All the bytes of a character are one atom, so that a quantifier repeats the whole of it. */
static lsv_status compile_atom(compiler *c) {
    lsv_pattern_atom atom;
    LSV_TRY(lsv_pattern_read_atom(&c->text, &atom));
    if (atom.byte < 0)
        return emit_set(c, &atom.set);
    LSV_TRY(emit(c, LSV_PATTERN_BYTE, atom.byte));
    for (; (lsv_pattern_peek(&c->text) & 0xc0) == 0x80; c->text.at++)
        LSV_TRY(emit(c, LSV_PATTERN_BYTE, lsv_pattern_peek(&c->text)));
    return LSV_OK;
}

static const struct anchor {
    char text[3];
    lsv_pattern_op op;
    int32_t value;
} anchors[] = {
    {"^", LSV_PATTERN_AT_START, 0},
    {"$", LSV_PATTERN_AT_END, 0},
    {"\\b", LSV_PATTERN_BOUNDARY, true},
    {"\\B", LSV_PATTERN_BOUNDARY, false},
};

static const struct anchor *anchor_here(const compiler *c) {
    for (size_t i = 0; i < sizeof anchors / sizeof *anchors; i++)
        if (lsv_pattern_sees(&c->text, anchors[i].text))
            return &anchors[i];
    return NULL;
}

static lsv_status compile_lookahead_alternative(compiler *c) {
    const size_t first = c->out->n_steps;
    while (!at_end_of_alternative(c)) {
        if (lsv_pattern_sees_quantifier(&c->text) || lsv_pattern_sees(&c->text, "(") ||
            anchor_here(c))
            return lsv_pattern_unsupported(&c->text,
                                           "a quantifier, group or anchor in a lookahead");
        LSV_TRY(compile_atom(c));
    }
    const size_t length = c->out->n_steps - first;
    if (length > LSV_MAX_LOOKAHEAD)
        return LSV_FAIL(c->text.error, LSV_ERROR_LIMIT, "a lookahead is longer than %d bytes",
                        LSV_MAX_LOOKAHEAD);
    if (length > c->out->lookahead)
        c->out->lookahead = length;
    return emit(c, LSV_PATTERN_MATCH, 0);
}

static lsv_status close_group(compiler *c, const lsv_pattern_text *opening) {
    if (!lsv_pattern_takes(&c->text, ")"))
        return lsv_pattern_malformed(opening, "this ( is never closed");
    return LSV_OK;
}

static lsv_status compile_lookahead(compiler *c, lsv_pattern_op op) {
    const lsv_pattern_text opening = c->text;
    const size_t first = c->out->n_steps;
    c->text.at += strlen("(?=");
    LSV_TRY(emit(c, op, 0));
    do
        LSV_TRY(compile_lookahead_alternative(c));
    while (lsv_pattern_takes(&c->text, "|"));
    c->out->steps[first].value = distance_from(c, first);
    return close_group(c, &opening);
}

static const char *unsupported_group(const lsv_pattern_text *text) {
    if (lsv_pattern_sees(text, "(?<=") || lsv_pattern_sees(text, "(?<!"))
        return "lookbehind";
    if (lsv_pattern_sees(text, "(?<") || lsv_pattern_sees(text, "(?P"))
        return "a named group";
    if (lsv_pattern_sees(text, "(?>"))
        return "an atomic group";
    if (lsv_pattern_sees(text, "(?") && !lsv_pattern_sees(text, "(?:"))
        return "an inline flag, comment or condition";
    return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): LSV_MAX_PATTERN_DEPTH bounds it. */

static lsv_status compile_alternatives(compiler *c, int depth);

static lsv_status compile_group(compiler *c, int depth) {
    const lsv_pattern_text opening = c->text;
    const char *feature = unsupported_group(&opening);
    if (feature)
        return lsv_pattern_unsupported(&opening, feature);
    if (depth == LSV_MAX_PATTERN_DEPTH)
        return LSV_FAIL(c->text.error, LSV_ERROR_LIMIT, "groups nest more than %d deep",
                        LSV_MAX_PATTERN_DEPTH);

    const uint16_t outer = c->group;
    c->text.at++;
    if (!lsv_pattern_takes(&c->text, "?:") && outer == 0)
        c->group = ++c->n_groups;
    LSV_TRY(compile_alternatives(c, depth + 1));
    c->group = outer;
    return close_group(c, &opening);
}

static lsv_status compile_term(compiler *c, int depth) {
    const struct anchor *anchor = anchor_here(c);
    if (anchor) {
        c->text.at += strlen(anchor->text);
        return emit(c, anchor->op, anchor->value);
    }
    if (lsv_pattern_sees(&c->text, "(?="))
        return compile_lookahead(c, LSV_PATTERN_AHEAD);
    if (lsv_pattern_sees(&c->text, "(?!"))
        return compile_lookahead(c, LSV_PATTERN_NOT_AHEAD);
    if (lsv_pattern_sees_quantifier(&c->text))
        return lsv_pattern_malformed(&c->text, "this quantifier has nothing to repeat");

    const size_t first = c->out->n_steps;
    const uint16_t n_earlier_groups = c->n_groups;
    LSV_TRY(lsv_pattern_sees(&c->text, "(") ? compile_group(c, depth) : compile_atom(c));
    if (!lsv_pattern_sees_quantifier(&c->text))
        return LSV_OK;
    lsv_quantifier quantifier;
    LSV_TRY(lsv_pattern_read_quantifier(&c->text, &quantifier));
    if (c->n_groups > n_earlier_groups)
        LSV_TRY(insert(c, first, LSV_PATTERN_FORGET, n_earlier_groups + 1));
    return repeat(c, first, quantifier);
}

/* Each alternative but the last ends in a jump to the next one's jump, and so on to the end. */
static lsv_status compile_alternatives(compiler *c, int depth) {
    for (bool is_first = true;; is_first = false) {
        const size_t first = c->out->n_steps;
        while (!at_end_of_alternative(c))
            LSV_TRY(compile_term(c, depth));
        const bool is_last = !lsv_pattern_takes(&c->text, "|");
        if (!is_last)
            LSV_TRY(insert(c, first, LSV_PATTERN_PREFER_NEXT, distance_from(c, first) + 2));
        if (!is_first)
            c->out->steps[first - 1].value = distance_from(c, first - 1);
        if (is_last)
            return LSV_OK;
        LSV_TRY(emit(c, LSV_PATTERN_JUMP, 0));
    }
}

/* NOLINTEND(misc-no-recursion) */

/* ---- Whole triggers ---- */

/* [\s\S]*? in front makes a search, in which an earlier start has the higher priority. */
static lsv_status compile_search(compiler *c) {
    lsv_byte_set any;
    memset(&any, 0xff, sizeof any);
    LSV_TRY(emit(c, LSV_PATTERN_PREFER_JUMP, 3));
    LSV_TRY(emit_set(c, &any));
    LSV_TRY(emit(c, LSV_PATTERN_JUMP, -2));
    return emit(c, LSV_PATTERN_START, 0);
}

static lsv_status compile_word(compiler *c) {
    for (; lsv_pattern_peek(&c->text) >= 0; c->text.at++)
        LSV_TRY(emit(c, LSV_PATTERN_BYTE, lsv_pattern_peek(&c->text)));
    return LSV_OK;
}

lsv_status lsv_patterns_add(lsv_patterns *patterns, const lsv_trigger *trigger,
                            const lsv_allocator *allocator, lsv_error *error) {
    compiler c = {patterns, allocator, {trigger->text, trigger->length, 0, error}, 0, 0};
    const bool is_full = trigger->type == LSV_TRIGGER_FULL_PATTERN;
    patterns->entries[patterns->n_entries++] = (uint16_t)patterns->n_steps;
    if (patterns->lookahead == 0)
        patterns->lookahead = 1;

    if (!is_full)
        LSV_TRY(compile_search(&c));
    LSV_TRY(trigger->type == LSV_TRIGGER_WORD ? compile_word(&c) : compile_alternatives(&c, 0));
    if (lsv_pattern_peek(&c.text) >= 0)
        return lsv_pattern_malformed(&c.text, "this ) closes nothing");
    if (is_full)
        LSV_TRY(emit(&c, LSV_PATTERN_AT_END, 0));
    return emit(&c, LSV_PATTERN_MATCH, 0);
}

void lsv_patterns_release(lsv_patterns *patterns, const lsv_allocator *allocator) {
    lsv_release(allocator, patterns->steps);
    lsv_release(allocator, patterns->sets);
}
