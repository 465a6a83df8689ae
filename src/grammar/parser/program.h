/* A compiled grammar: each rule is an automaton over bytes that can call other rules. */
#ifndef LSV_GRAMMAR_PARSER_PROGRAM_H
#define LSV_GRAMMAR_PARSER_PROGRAM_H

#include "base/utf8.h"
#include "grammar/parser/parser.h"
#include "grammar/pattern/language.h"
#include "vocab/shared.h"

/* The limits that no caller sets. */
enum {
    LSV_MAX_SOURCE = 1 << 22,        /* bytes */
    LSV_MAX_NESTING = 10000,         /* open parentheses */
    LSV_MAX_EXPRESSION_NESTING = 100 /* those inside @text or @string */
};

/* Operations and edges, with what building them takes. */
enum {
    LSV_BYTES_PER_PART = 32
};

static inline size_t lsv_most_parts(lsv_limits limits) {
    return lsv_memory_limit(limits) / LSV_BYTES_PER_PART;
}

/* Places in the grammar that one byte may lead to. */
static inline size_t lsv_most_items(lsv_limits limits) {
    return lsv_memory_limit(limits) / 1024;
}

/* As a count, it is endless. No sequence can tell: each count is a parse state, and those hit
 * their own limit long before. */
#define LSV_UNBOUNDED UINT32_MAX

typedef enum lsv_op_kind {
    LSV_OP_BYTE,   /* reads a byte, and follows each edge that holds it */
    LSV_OP_TOKEN,  /* reads a whole token, likewise */
    LSV_OP_ACCEPT, /* the text is complete */
    LSV_OP_JUMP,   /* goes to `next`; no op leads to one once the program is linked */
    LSV_OP_FORK,   /* goes to both `next` and `other` */
    LSV_OP_CALL,   /* matches `rule`, then goes to `next` */
    LSV_OP_REPEAT, /* starts a counted rule: runs the body at `next` once more, or returns */
    LSV_OP_RETURN,
    LSV_OP_TERMINAL, /* matches terminal `form`, then goes to `next` */
    LSV_OP_LIST,     /* starts a rule: puts the first tally of list `form` in place of the frame */
    LSV_OP_GUARD,    /* goes to `next` if the tally has any of these bits open */
    LSV_OP_TAKE      /* counts `member` in the tally */
} lsv_op_kind;

/* Every program begins with these three, and all rules share the last. */
enum {
    LSV_CALL_ROOT,
    LSV_THE_ACCEPT,
    LSV_THE_RETURN
};

typedef struct lsv_op {
    lsv_op_kind kind;
    uint32_t next;
    union {
        uint32_t other;
        struct {
            uint32_t rule;
            uint32_t called_at; /* an offset into the source */
        };
        struct {
            uint32_t first_edge;
            uint32_t n_edges;
        };
        struct {
            uint32_t form;
            uint32_t member;
        };
        struct {
            uint32_t first_bit;
            uint32_t end_bit;
        };
    };
} lsv_op;

typedef struct lsv_byte_edge {
    uint32_t low;
    uint32_t high;
    uint32_t to;
} lsv_byte_edge;

/* A named rule, or one made for a counted repetition or for an item that starts with @. */
typedef struct lsv_rule {
    uint32_t start;
    uint32_t min; /* the counts of a repetition */
    uint32_t max;
    uint32_t rank; /* above that of every rule that can begin with this one */
    bool nullable; /* it can match the empty text */

    /* Only the compiler uses the rest. */
    uint32_t name_at;
    uint32_t name_length; /* 0 for a repetition */
    uint32_t first_op;    /* the operations of its definition; none until it has one */
    uint32_t end_op;
    uint32_t defined_at;
    uint32_t form;        /* its terminal or its list, if its name starts with @ */
    uint32_t suffixes[2]; /* rules for what follows its first literal, and a terminal after that */
} lsv_rule;

/* A @text, or the inside of a @string. It is a whole rule, unless it is a distinct member's copy of
 * one, which its list reads directly, with a tally for its frame. */
typedef struct lsv_terminal {
    const lsv_language *language; /* null if nothing calls it */
    lsv_encoding encoding;
    lsv_shared_name name;
    lsv_expression expression;
    uint32_t op;
    uint32_t plain; /* the terminal that it is a copy of, or itself */
    bool is_distinct;
} lsv_terminal;

typedef struct lsv_list_member {
    uint32_t min;
    uint32_t max;
    uint32_t group; /* ascending within a list */
    uint32_t bit;   /* among a tally's open bits */
    uint32_t count_word;
    uint32_t count_shift;
    uint32_t count_mask;

    /* Only the compiler uses the rest. */
    uint32_t rule;
    uint32_t named_at;
    uint32_t take; /* its operation */
    bool is_distinct;
} lsv_list_member;

typedef struct lsv_list_form {
    uint32_t first_member;
    uint32_t n_members;
    uint32_t min;
    uint32_t max;
    uint32_t n_words; /* of a tally; even */

    /* Only the compiler uses the rest. */
    uint32_t separator; /* a rule */
    uint32_t separator_at;
    uint32_t separate;    /* the operation that calls it */
    uint32_t first_tally; /* its place among those of all lists */
    uint32_t start;       /* 0 if nothing calls the list */
} lsv_list_form;

/* The first word of each entry in the vocabulary's cache. */
enum {
    LSV_SHARED_START_RULE,
    LSV_SHARED_PROGRAM,
    LSV_SHARED_TERMINAL,
    LSV_SHARED_RECORD,
    LSV_SHARED_SPACED,   /* a state after a space; linked to the tokens that start so */
    LSV_SHARED_PLACE,    /* in a terminal; linked to a table */
    LSV_SHARED_ANY_TEXT, /* likewise */
    LSV_SHARED_TABLE,
    LSV_SHARED_EXITS,
    LSV_SHARED_LIST, /* of tokens */
    LSV_SHARED_BITS
};

struct lsv_program {
    lsv_allocator allocator;
    const lsv_vocab *vocab;
    lsv_shared *shared; /* the vocabulary's */
    lsv_shared_name name;
    lsv_limits limits;
    lsv_op *ops;
    lsv_byte_edge *edges;
    lsv_rule *rules;
    uint32_t *rule_by_rank;
    uint32_t n_ops;
    uint32_t n_edges;
    uint32_t n_rules;

    bool has_forms;
    bool has_distinct;
    lsv_languages *languages;
    lsv_terminal *terminals;
    lsv_list_form *lists;
    lsv_list_member *members;
    uint32_t n_terminals;
    uint32_t n_lists;
    uint32_t n_members;
    uint32_t most_tally_words;
    lsv_token *openers; /* those in which a distinct text can start after the first byte */
    uint32_t n_openers;
    uint32_t width; /* the items that a parser has room for from the start */

    /* The tokens that match only token terminals: a part of a mask, from `first_barred_word` on. */
    uint32_t *barred;
    uint32_t first_barred_word;
    uint32_t n_barred_words;

    /* A class is a run of bytes that no edge tells apart. */
    uint32_t n_classes;
    uint8_t class_of[256];
    uint8_t last_in_class[256]; /* by byte */
};

/* The byte of a character that has `following` bytes after it. */
static inline uint32_t lsv_byte_of_character(uint32_t code, size_t following) {
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    const uint32_t bits = code >> 6 * following;
    return following + 1 == lsv_utf8_length(code) ? leads[following] | bits : 0x80 | (bits & 0x3F);
}

static inline bool lsv_program_bars(const lsv_program *program, lsv_token token) {
    const uint32_t word = (uint32_t)token / 32 - program->first_barred_word;
    return word < program->n_barred_words && program->barred[word] >> (uint32_t)token % 32 & 1;
}

#endif
