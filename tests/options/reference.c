/* Prints docs/options.md from the option table. Given that file, it checks that it is current. */
#include "options/names.h"
#include "options/order.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char page[1 << 16];
static size_t used;

static void put(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t room = sizeof page - used;
    const size_t length = (size_t)vsnprintf(page + used, room, format, arguments);
    va_end(arguments);
    used += length < room ? length : room - 1;
}

static void put_names(const char *const *names, const char *separator) {
    for (size_t i = 0; names[i]; i++)
        put("%s`%s`", i ? separator : "", names[i]);
}

static void put_default(lsv_option option, lsv_dialect dialect) {
    const lsv_option_row *row = &lsv_option_rows[option];
    const lsv_items list = row->default_items;
    if (row->type == LSV_OPTION_FLAG)
        put("%s", row->defaults[dialect] != 0 ? "true" : "false");
    else if (lsv_is_scalar(row->type))
        put(row->type == LSV_OPTION_INTEGER ? "%.0f" : "%g", row->defaults[dialect]);
    else if (option == OPT_SAMPLERS || list.n == 0)
        put("%s", option == OPT_SAMPLERS ? "[see below](#stage-order)" : "none");
    else
        for (size_t i = 0; i < list.n; i++)
            put("%s`%s`", i ? " " : "", *list.items[i].text == '\n' ? "\\n" : list.items[i].text);
}

static void put_defaults(lsv_option option) {
    const double *defaults = lsv_option_rows[option].defaults;
    put_default(option, DIALECT_NEUTRAL);
    for (lsv_dialect dialect = 0; dialect < N_DIALECTS; dialect++) {
        if (defaults[dialect] != defaults[DIALECT_NEUTRAL]) {
            put("<br>%s: ", lsv_dialect_names[dialect]);
            put_default(option, dialect);
        }
    }
}

static void put_ranges(const lsv_option_row *row) {
    const lsv_phrase allowed = lsv_allowed(row, DIALECT_NEUTRAL);
    put("%s", allowed.text);
    for (lsv_dialect dialect = 0; dialect < N_DIALECTS; dialect++) {
        const lsv_range *range = lsv_range_of(row, dialect);
        if (range == &row->range)
            continue;
        put("<br>%s: ", lsv_dialect_names[dialect]);
        if (range->rule == RANGE_CLAMPS && row->type == LSV_OPTION_BIASES)
            put("clamped to %g to %g", range->low, range->high);
        else if (range->rule == RANGE_CLAMPS || range->rule == RANGE_IGNORES)
            put("others are %s", range->rule == RANGE_CLAMPS ? "clamped" : "ignored");
        else
            put("%s", lsv_allowed(row, dialect).text);
        if (range->least_positive > 0)
            put(", and a positive one is raised to %g", range->least_positive);
    }
}

static void put_options(void) {
    static const char *const headings[N_OPTIONS] = {
        [OPT_SAMPLERS] = "Order, seed and temperature",
        [OPT_TOP_K] = "Truncation",
        [OPT_REPEAT_PENALTY] = "Penalties",
        [OPT_DRY_MULTIPLIER] = "DRY",
        [OPT_MIROSTAT] = "Mirostat and adaptive-p",
        [OPT_LOGIT_BIAS] = "Bias and bans",
        [OPT_STOP] = "Text",
        [OPT_JSON_SCHEMA] = "Formats of the reply",
        [OPT_SCHEMA_ANY_KEY_ORDER] = "Schemas and tools",
        [OPT_GRAMMAR] = "Grammars and reasoning",
        [OPT_MEMORY_LIMIT] = "[Limits](limits.md)",
        [OPT_FIRST_FOR_ENGINE] = "For the engine to read back",
    };
    for (lsv_option option = 0; option < N_OPTIONS; option++) {
        const lsv_option_row *row = &lsv_option_rows[option];
        if (headings[option])
            put("\n## %s\n\n| Name and aliases | Meaning | Takes | Default |\n|---|---|---|---|\n",
                headings[option]);
        put("| **`%s`**%s", row->names[0], row->names[1] ? "<br>" : "");
        put_names(row->names + 1, "<br>");
        for (const lsv_later_alias *alias = lsv_later_aliases; alias->name; alias++)
            if (alias->option == option)
                put("<br>`%s`†", alias->name);
        put(" | %s | ", row->help);
        put_ranges(row);
        put(" | ");
        put_defaults(option);
        put(" |\n");
    }
}

static void put_orders(void) {
    put("\n## Stage order\n\n"
        "1. The reasoning budget, the grammar or format, and `banned_strings`.\n"
        "2. `logit_bias`, `sequence_bias`, `suppress_tokens`, `begin_suppress_tokens`, the bad "
        "words,\n   `no_repeat_ngram_size` and the ids of `banned_tokens`.\n"
        "3. The penalties and DRY that lead `samplers`.\n"
        "4. `allowed_token_ids`, forced tokens, `min_tokens`, `min_length` and `ignore_eos`.\n"
        "5. The rest of `samplers`. With `mirostat`, a plain temperature replaces this step, and\n"
        "   step 3 too unless `sampler_priority` or `sampler_order` gives the order.\n"
        "6. Greedy, Mirostat, adaptive-p (wherever it is listed) or the draw.\n\n"
        "| Dialect | Default `samplers` |\n|---|---|\n");
    for (lsv_dialect dialect = 0; dialect < N_DIALECTS; dialect++) {
        lsv_item items[N_SAMPLERS];
        const lsv_items order = {items, lsv_default_order(dialect, items)};
        put("| `%s` | ", lsv_dialect_names[dialect]);
        for (size_t i = 0; i < order.n; i++)
            put("%s%s", i ? ", " : "", order.items[i].text);
        put(" |\n");
    }
    put("\nNames ignore case, and `-` may stand for `_`. A string is read as letters if it has "
        "only these\nletters, and otherwise as names between semicolons, commas or spaces. In `samplers`, a stage's name\nsuch as `temp` is not letters, but `typ` is. A stage that is listed under several spellings runs only where its own\nname is, or else the first of them. At most "
        "%d stages may be listed.\n\n| Stage | Letter | Takes `min_keep` | Aliases |\n|---|---|---|---|\n",
        LSV_MAX_ORDER);
    for (size_t step = 0; step < N_SAMPLERS; step++) {
        const lsv_sampler_row *row = &lsv_sampler_rows[step];
        if (!row->names[0])
            continue;
        put("| `%s` | %.1s | %s | ", row->names[0], &row->letter,
            row->traits & USES_MIN_KEEP ? "yes" : "");
        put_names(row->names + 1, ", ");
        put(" |\n");
    }
}

static void put_other_keys(void) {
    put("\n## Samplers that logitsieve lacks\n\nEach passes if its value means off.\n\n"
        "| Names | What it is | Off | Otherwise |\n|---|---|---|---|\n");
    for (size_t i = N_OPTIONS; i < lsv_n_option_rows; i++) {
        const lsv_option_row *row = &lsv_option_rows[i];
        put("| ");
        put_names(row->names, ", ");
        put(" | %s | %s | %s |\n", row->help, lsv_allowed(row, DIALECT_NEUTRAL).text,
            row->was_passed_over ? "A warning" : "An error");
    }
    put("\n## Fields that pass\n\nThese are not about sampling, so they leave no note. Nor does any other\nname that ends in `_token_id`.\n\n");
    put_names(lsv_known_fields, ", ");
    put("\n");
}

static bool file_equals_page(const char *path) {
    static char saved[sizeof page];
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    const size_t size = fread(saved, 1, sizeof saved, file);
    fclose(file);
    return size == used && memcmp(saved, page, used) == 0;
}

int main(int argc, char **argv) {
    put("# Option reference\n\n"
        "<!-- Generated: build/tests/options/options-reference > docs/options.md -->\n\n"
        "A range or default holds in every dialect unless one is named. A flag also takes 0 and 1."
        "\n[Settings](settings.md) explains layers, notes and JSON.\n"
        "An alias with † yields to the option's other names, and a bad value under it is a warning.\n");
    put_options();
    put_orders();
    put_other_keys();
    if (argc < 2)
        return fputs(page, stdout) < 0;
    if (file_equals_page(argv[1]))
        return 0;
    fprintf(stderr, "%s is out of date. Run: %s > %s\n", argv[1], argv[0], argv[1]);
    return 1;
}
