/* Grammars for tool calls: XGrammar's structural tags, and a request's `tools`. Each call writes
 * `root`, and reports failures and notes through the builder. */
#ifndef LSV_JSON_TOOLS_TOOLS_H
#define LSV_JSON_TOOLS_TOOLS_H

#include "../schema/rules.h"

#include <stdbool.h>

/* Is told the format's own texts, whose control tokens the grammar must not bar. */
typedef struct lsv_tag_visitor {
    void (*visit)(void *user, const char *text, size_t length);
    void *user;
} lsv_tag_visitor;

/* `format` is the whole object whose type is structural_tag, in the old form or the new. */
void lsv_write_structural_tag(lsv_rules *rules, json_object *format, lsv_tag_visitor tags);

typedef struct lsv_tool_request {
    json_object *tools;  /* as the request has them, unchecked */
    json_object *choice; /* null is auto */
    const char *format;  /* tool_call_format */
    bool parallel;
    const char *answer; /* null, or the rule that a reply without calls must match */
} lsv_tool_request;

/* Returns false, and writes no root, if the tools add nothing to `answer`. */
bool lsv_write_tool_calls(lsv_rules *rules, const lsv_tool_request *request, lsv_tag_visitor tags);

#endif
