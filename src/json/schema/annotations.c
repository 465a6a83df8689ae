/* A key that is no keyword is an annotation. These leave a note if it was meant to act. */
#include "read.h"

#include <stdio.h>
#include <string.h>

static void remark_on_key(lsv_compiler *c, lsv_site *schema, const char *key, const char *text) {
    lsv_site *site = lsv_site_new(c, schema, NULL, key, 0);
    if (site) {
        site->is_keyword = true;
        lsv_remark(c, site, text);
    }
}

/* Whether the key is the name but for case, a $, and a _ or - before a word, as in max_length. */
static bool is_spelling_of(const char *key, const char *name) {
    for (name += *name == '$'; *name; key++, name++) {
        key += *name <= 'Z' && (*key == '_' || *key == '-');
        if ((*key | 0x20) != (*name | 0x20))
            return false;
    }
    return !*key;
}

void lsv_check_annotation(lsv_compiler *c, lsv_site *schema, const char *key, json_object *value) {
    if (strcmp(key, "nullable") == 0 && json_object_get_boolean(value))
        remark_on_key(c, schema, key, "it is OpenAPI's. Add \"null\" to the types");
    if (strcmp(key, "description") == 0 || strcmp(key, "title") == 0)
        return; /* most are, and need no search */
    const char *name;
    for (size_t i = 0; (name = lsv_keyword_name(i)) != NULL; i++) {
        if (is_spelling_of(key, name)) {
            char text[64];
            snprintf(text, sizeof text, "the keyword is \"%s\"", name);
            remark_on_key(c, schema, key, text);
        }
    }
}

/* An instance or a client's wrapper, given for a schema, is one that allows anything. */
void lsv_check_root(lsv_compiler *c) {
    if (c->root->first_child || !json_object_is_type(c->root->json, json_type_object))
        return;
    LSV_EACH_MEMBER (at, c->root->json) {
        const char *key = json_object_iter_peek_name(&at);
        if (key[0] != '$' && strcmp(key, "title") != 0 && strcmp(key, "description") != 0)
            lsv_remark(c, c->root, "none of its keys is a keyword that tests a value");
    }
}
