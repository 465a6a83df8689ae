/* The compiler: syntax.c, terminals.c and forms.c read the source, builder.c joins what they find
 * into operations, and link.c, prune.c and factor.c check and finish the program. */
#ifndef LSV_GRAMMAR_GBNF_BUILDER_H
#define LSV_GRAMMAR_GBNF_BUILDER_H

#include "base/memory.h"
#include "grammar/gbnf/source.h"
#include "grammar/parser/program.h"

/* Part of an automaton. It ends in a jump that is yet to be aimed. */
typedef struct lsv_fragment {
    uint32_t entry;
    uint32_t exit;
} lsv_fragment;

typedef struct lsv_edges {
    lsv_byte_edge *items;
    size_t n;
    size_t capacity;
} lsv_edges;

/* When memory or the size limit runs out, `status` says so and the calls below return operation or
 * rule 0, which is harmless to change. So one check after many calls is enough. */
typedef struct lsv_builder {
    const lsv_program_source *given;
    lsv_source source;
    lsv_program *program;
    lsv_status status;
    size_t op_capacity;
    size_t edge_capacity;
    size_t rule_capacity;
    size_t terminal_capacity;
    size_t list_capacity;
    size_t member_capacity;
    size_t n_leaf_bytes;     /* read into the tries of all lists */
    size_t n_counting_steps; /* taken for all distinct members */
    uint32_t *by_name;       /* a hash table of rules, each plus 1 */
    size_t n_slots;
    lsv_edges ranges; /* of the terminal being read */
    lsv_edges leads;  /* of the class being built */
} lsv_builder;

enum {
    LSV_ROOT_RULE
};

/* Adds the operations that every program has. It needs lsv_builder_release even after a failure. */
lsv_status lsv_builder_start(lsv_builder *builder);
void lsv_builder_release(lsv_builder *builder);

/* These give false, and set the status, if the program is too large or `success` is false. */
bool lsv_build_can_grow(lsv_builder *builder, size_t more);
bool lsv_build_allocated(lsv_builder *builder, bool success);

#define LSV_BUILD_ROOM(builder, items, capacity, used, more)                                       \
    (lsv_build_can_grow(builder, more) &&                                                          \
     lsv_build_allocated(builder, LSV_GROW(&(builder)->program->allocator, items, capacity, used,  \
                                           (size_t)(used) + (more))))

uint32_t lsv_build_op(lsv_builder *builder, lsv_op op);
uint32_t lsv_build_add_rule(lsv_builder *builder, lsv_rule rule);

/* The rule with the name at this place in the source, added if it is new. */
uint32_t lsv_build_name(lsv_builder *builder, uint32_t at, uint32_t length);

/* Defines a rule as `body`, which was built from `first_op` on, and from the source at `at`. The
 * last definition wins. */
void lsv_build_rule(lsv_builder *builder, uint32_t rule, lsv_fragment body, uint32_t first_op,
                    uint32_t at);

void lsv_build_append(lsv_builder *builder, lsv_edges *list, lsv_byte_edge edge);

/* An operation that reads a byte or a token. */
uint32_t lsv_build_reader(lsv_builder *builder, lsv_op_kind kind, const lsv_byte_edge *edges,
                          size_t n);

lsv_fragment lsv_build_empty(lsv_builder *builder);
lsv_fragment lsv_build_character(lsv_builder *builder, uint32_t code);
lsv_fragment lsv_build_call(lsv_builder *builder, uint32_t rule, uint32_t called_at);
lsv_fragment lsv_build_sequence(lsv_builder *builder, lsv_fragment first, lsv_fragment second);
lsv_fragment lsv_build_choice(lsv_builder *builder, lsv_fragment first, lsv_fragment second);
/* `max` is at least 1. */
lsv_fragment lsv_build_repeat(lsv_builder *builder, lsv_fragment body, uint32_t min, uint32_t max);

/* Each reads the terminal that comes next in the source. */
lsv_status lsv_read_literal(lsv_builder *builder, lsv_fragment *out);
lsv_status lsv_read_class(lsv_builder *builder, lsv_fragment *out); /* or a dot */
lsv_status lsv_read_tokens(lsv_builder *builder, lsv_fragment *out);

lsv_status lsv_read_rules(lsv_builder *builder);

static inline bool lsv_rule_is_defined(const lsv_rule *rule) {
    return rule->end_op > 0;
}

static inline bool lsv_rule_is_form(const lsv_rule *rule, const lsv_source *source) {
    return rule->name_length > 0 && source->text[rule->name_at] == '@';
}

/* For a program whose jumps are bypassed. It makes new ones. False if memory runs out. */
bool lsv_factor(lsv_program *program);

lsv_status lsv_link(lsv_builder *builder);

#endif
