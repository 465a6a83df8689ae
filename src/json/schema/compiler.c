#include "compiler.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK = 16 << 10,
    LARGEST_BLOCK = 1 << 20,
    BYTES_PER_UNIT = 16,
    LONGEST_POINTER = 140
};

typedef union grain {
    void *pointer;
    double real;
} grain;

struct lsv_compiler_block {
    struct lsv_compiler_block *previous;
    size_t used, capacity;
    grain grains[];
};

void lsv_compiler_free(lsv_compiler *c) {
    for (size_t i = 0; i < c->probes.n; i++)
        lsv_grammar_free(c->probes.at[i]);
    while (c->block) {
        struct lsv_compiler_block *previous = c->block->previous;
        free(c->block);
        c->block = previous;
    }
}

bool lsv_spend(lsv_compiler *c, size_t units) {
    if (c->rules->status != LSV_OK)
        return false;
    c->rules->work += units;
    if (c->rules->work > c->rules->most_work)
        lsv_refuse(c, c->site, LSV_ERROR_LIMIT,
                   "compiling it passes the limit on work (work_limit)");
    return c->rules->status == LSV_OK;
}

static bool add_block(lsv_compiler *c, size_t n_grains) {
    size_t bytes = c->n_bytes < FIRST_BLOCK ? FIRST_BLOCK : c->n_bytes;
    bytes = bytes > LARGEST_BLOCK ? LARGEST_BLOCK : bytes;
    bytes = bytes < n_grains * sizeof(grain) ? n_grains * sizeof(grain) : bytes;
    if (c->n_bytes + bytes > lsv_schema_working_memory(&c->rules->params)) {
        lsv_refuse(c, c->site, LSV_ERROR_LIMIT,
                   "compiling it takes too much memory (memory_limit)");
        return false;
    }
    struct lsv_compiler_block *block = malloc(sizeof *block + bytes);
    if (!block) {
        lsv_rules_fail(c->rules, LSV_ERROR_MEMORY, "out of memory");
        return false;
    }
    *block = (struct lsv_compiler_block){c->block, 0, bytes / sizeof(grain)};
    c->block = block;
    c->n_bytes += bytes;
    return true;
}

void *lsv_arena_new(lsv_compiler *c, size_t count, size_t item_size) {
    const size_t most = lsv_schema_working_memory(&c->rules->params);
    const size_t bytes = count > most / item_size ? most + 1 : count * item_size;
    const size_t n_grains = (bytes + sizeof(grain) - 1) / sizeof(grain);
    if (!lsv_spend(c, bytes / BYTES_PER_UNIT))
        return NULL;
    if ((!c->block || n_grains > c->block->capacity - c->block->used) && !add_block(c, n_grains))
        return NULL;
    grain *memory = c->block->grains + c->block->used;
    c->block->used += n_grains;
    return memset(memory, 0, bytes);
}

void lsv_push(lsv_compiler *c, lsv_pointers *list, void *item) {
    if (!item)
        return;
    if (list->n == list->capacity) {
        const size_t capacity = 2 * list->n + 2;
        void **at = lsv_arena_new(c, capacity, sizeof *at);
        if (!at)
            return;
        if (list->n > 0)
            memcpy(at, list->at, list->n * sizeof *at);
        list->at = at;
        list->capacity = capacity;
    }
    list->at[list->n++] = item;
}

/* ---- Messages ---- */

/* A JSON pointer is written from its end, which is the part to keep of a long one. */
typedef struct pointer {
    char text[sizeof "#/..." + LONGEST_POINTER];
    size_t room;
} pointer;

static bool prepend(pointer *p, const char *text) {
    const size_t length = strlen(text);
    if (p->room < length)
        return false;
    p->room -= length;
    memcpy(p->text + p->room, text, length);
    return true;
}

static bool prepend_token(pointer *p, const char *token) {
    for (size_t i = strlen(token); i-- > 0;) {
        char plain[4] = {token[i]};
        if ((unsigned char)token[i] < ' ')
            snprintf(plain, sizeof plain, "%%%02X", (unsigned char)token[i]);
        if (p->room < sizeof "#/...%00")
            return false;
        prepend(p, token[i] == '~' ? "~0" : token[i] == '/' ? "~1" : plain);
    }
    return p->room >= sizeof "#/..." && prepend(p, "/");
}

static const char *write_pointer(pointer *p, const lsv_site *site) {
    p->room = sizeof p->text - 1;
    p->text[p->room] = '\0';
    bool fits = true;
    for (; fits && site; site = site->parent) {
        char index[24];
        snprintf(index, sizeof index, "%lu", (unsigned long)site->index - 1);
        if (site->token || site->index)
            fits = prepend_token(p, site->token ? site->token : index);
    }
    while (((unsigned char)p->text[p->room] & 0xc0) == 0x80)
        p->room++;
    prepend(p, fits ? "#" : "#/...");
    return p->text + p->room;
}

typedef struct heading {
    char text[LSV_MESSAGE_SIZE];
} heading;

static heading heading_of(const lsv_compiler *c, const lsv_site *site) {
    const lsv_site *keyword = site;
    while (keyword && !keyword->is_keyword)
        keyword = keyword->parent;
    const char *quote = keyword ? "\"" : "";
    pointer p;
    heading h;
    snprintf(h.text, sizeof h.text, "%s%s%s%s%s at %s", c->label ? c->label : "",
             c->label ? ": " : "", quote, keyword ? keyword->token : "the schema", quote,
             write_pointer(&p, site));
    return h;
}

void lsv_refuse(lsv_compiler *c, lsv_site *site, lsv_status status, const char *cause) {
    if (c->rules->status == LSV_OK)
        lsv_rules_fail(c->rules, status, "%s: %s", heading_of(c, site).text, cause);
}

static void note_once(lsv_compiler *c, lsv_site *site, const char *verdict, const char *text) {
    enum {
        UNITS_PER_NOTE = 100
    };
    if (site->is_noted || !c->rules->params.note || !lsv_spend(c, UNITS_PER_NOTE))
        return;
    site->is_noted = true;
    lsv_rules_note(c->rules, "%s%s: %s", heading_of(c, site).text, verdict, text);
}

void lsv_remark(lsv_compiler *c, lsv_site *site, const char *text) {
    note_once(c, site, " has no effect", text);
}

lsv_term *lsv_drop(lsv_compiler *c, lsv_site *site, lsv_status status, const char *cause) {
    c->n_dropped++;
    if (c->is_blaming)
        return c->unknown;
    if (c->rules->params.lenient)
        note_once(c, site, " is not enforced", cause);
    else
        lsv_refuse(c, site, status, cause);
    return c->unknown;
}
