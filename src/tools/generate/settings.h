/* Options as a person gives them. A failure ends the program with a message. */
#ifndef LSV_TOOLS_GENERATE_SETTINGS_H
#define LSV_TOOLS_GENERATE_SETTINGS_H

#include <logitsieve/options.h>

/* A JSON file goes in the server's layer, so that flags beat it wherever they stand. */
void read_settings_file(lsv_options *options, const char *path);

/* Sets an option from the text of a flag's value. */
void set_option(lsv_options *options, const char *name, const char *value);

double option_number(const lsv_options *options, const char *name);

#endif
