#include "call_formats.h"

#include <string.h>

#define JSON_ARGUMENTS "\", \\\"arguments\\\": \""

/* Some templates end each call with a line break, and the others put one between calls. */
#define TAGGED_PROSE "prose ::= @text(!contains(\"<tool_call>\"))\n"
#define TAGGED_CALLS                                                                               \
    "one-call ::= call \"\\n\"?\n"                                                                 \
    "many-calls ::= call (\"\\n\"? call)* \"\\n\"?\n"

static const lsv_parameter_tags qwen_parameters = {
    "\"<parameter=\"", "\">\\n\"", "\"\\n</parameter>\\n\"", "<>\n", "</parameter>"};

/* No tag marks Llama's calls. One starts where the reply opens with a call's first key, or where
 * a name is followed by "parameters". Other JSON in the text stays text. */
#define LLAMA_GAP "[ \\\\t\\\\r\\\\n]*"
#define LLAMA_KEY(key) LLAMA_GAP "\\\"" key "\\\""
#define LLAMA_MEMBER(key, value) LLAMA_KEY(key) LLAMA_GAP ":" LLAMA_KEY(value)
#define LLAMA_NAME "\\\\{(?:" LLAMA_MEMBER("type", "function") LLAMA_GAP ",)?" LLAMA_KEY("name")
#define LLAMA_PARAMETERS LLAMA_GAP ":" LLAMA_KEY("[^\\\"]*") LLAMA_GAP "," LLAMA_KEY("parameters")

static const lsv_call_format call_formats[] = {
    {
        .name = "hermes",
        .tags = {"<tool_call>", "</tool_call>"},
        .spellings = {{"named", true, JSON_ARGUMENTS}},
        .prose = TAGGED_PROSE,
        .calls =
            TAGGED_CALLS "call ::= \"<tool_call>\\n{\\\"name\\\": \" named \"}\\n</tool_call>\"\n",
        .mixes = true,
    },
    {
        .name = "qwen3_coder",
        .tags = {"<tool_call>", "</tool_call>"},
        .spellings = {{"named", false, "\">\\n\""}},
        .parameters = &qwen_parameters,
        .prose = TAGGED_PROSE,
        .calls = TAGGED_CALLS
        "call ::= \"<tool_call>\\n<function=\" named \"</function>\\n</tool_call>\"\n",
        .mixes = true,
    },
    /* The models are shown their tools with a type and with indentation, and may answer so. */
    {
        .name = "llama3_json",
        .tags = {"<|python_tag|>"},
        .spellings = {{"named", true, "ws \",\" gap \"\\\"parameters\\\"\" ws \":\" gap"}},
        .prose = "prose ::= @text(!contains(\"<|python_tag|>\") & !search(\"^" LLAMA_GAP LLAMA_NAME
                 "|" LLAMA_NAME LLAMA_PARAMETERS "\"))\n",
        .calls = "gap ::= ws | \" \"\n"
                 "typed ::= \"\\\"type\\\"\" ws \":\" gap \"\\\"function\\\"\" ws \",\" gap\n"
                 "call ::= \"{\" ws typed? \"\\\"name\\\"\" ws \":\" gap named ws \"}\"\n"
                 "one-call ::= \"<|python_tag|>\"? call\n"
                 "many-calls ::= one-call (\";\" gap call)*\n",
    },
    /* Older models write a list, and newer ones a name and [ARGS]. Ids are optional in both. */
    {
        .name = "mistral",
        .tags = {"[TOOL_CALLS]", "[CALL_ID]", "[ARGS]"},
        .spellings = {{"named", true, JSON_ARGUMENTS},
                      {"bare", false, "(\"[CALL_ID]\" call-id)? \"[ARGS]\""}},
        .prose = "prose ::= @text(!contains(\"[TOOL_CALLS]\"))\n",
        .calls = "call-id ::= [a-zA-Z0-9]{9}\n"
                 "id-member ::= \", \\\"id\\\": \\\"\" call-id \"\\\"\"\n"
                 "listed ::= \"{\\\"name\\\": \" named id-member? \"}\"\n"
                 "list-start ::= \"[TOOL_CALLS]\" \" \"? \"[\"\n"
                 "call ::= \"[TOOL_CALLS]\" bare\n"
                 "one-call ::= list-start listed \"]\" | call\n"
                 "many-calls ::= list-start listed (\", \" listed)* \"]\" | call+\n",
    },
};

const lsv_call_format *lsv_find_call_format(lsv_rules *rules, const char *name) {
    for (size_t i = 0; i < sizeof call_formats / sizeof *call_formats; i++)
        if (strcmp(name, call_formats[i].name) == 0)
            return &call_formats[i];
    lsv_rules_fail(rules, LSV_ERROR_ARGUMENT,
                   "tool_call_format: it must be hermes, llama3_json, mistral or qwen3_coder, "
                   "not %s",
                   name);
    return NULL;
}
