/* Options as a person gives them. A failure ends the program with a message. */
#ifndef LSV_TOOLS_GENERATE_SETTINGS_H
#define LSV_TOOLS_GENERATE_SETTINGS_H

#include <json_object.h>
#include <logitsieve/options.h>

/* Reads a JSON file into one layer, and returns its text. Release that with free. */
char *read_options_file(lsv_options *options, lsv_layer layer, const char *path);

/* Makes a file's JSON Schema the reply's format. */
void read_schema_file(lsv_options *options, const char *path);

/* Null if the text is not JSON. The library has the better message for that. */
json_object *parse_json(const char *text);

/* Sets an option from the text of a flag's value. */
void set_option(lsv_options *options, const char *name, const char *value);

double option_number(const lsv_options *options, const char *name);

#endif
