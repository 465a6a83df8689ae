/* From the forms in which clients ask for structure to a grammar's text. */
#ifndef LSV_JSON_COMPILE_H
#define LSV_JSON_COMPILE_H

#include <logitsieve/options.h>

/* An lsv_format_compiler. */
lsv_status lsv_json_compile(const lsv_options *options, const char *format, bool with_tools,
                            lsv_compiled_visitor visit, void *user, char *message);

#endif
