/* docs/saved-state.md gives every stage's parameters in the order that they are saved. */
#include "support/support.h"

#include "stages/table.h"

#define KIND(name) &lsv_##name##_kind,
#define KIND_OF_ROW(name, parameters, arguments) KIND(name)
static const lsv_stage_kind *const kinds[] = {LSV_STAGE_TABLE(KIND_OF_ROW, KIND) NULL};

static void append(char *row, const char *separator, const char *text) {
    enum {
        ROOM = 100
    };
    if (text)
        (void)snprintf(row + strlen(row), ROOM, "%s%s", separator, text);
}

static void every_stage_has_its_row(void **state) {
    (void)state;
    char *page = read_file(getenv("LSV_FORMAT_PAGE"), NULL);
    int n_missing = 0;
    for (size_t k = 0; kinds[k]; k++) {
        const lsv_stage_kind *kind = kinds[k];
        char row[1000] = "";
        append(row, "| `", kind->name);
        append(row, "` ", "|");
        for (int i = 0; i < LSV_STAGE_PARAMS; i++)
            append(row, i > 0 ? ", " : " ", kind->reals[i].name);
        append(row, " ", "|");
        for (int i = 0; i < LSV_STAGE_PARAMS; i++)
            append(row, i > 0 ? ", " : " ", kind->ints[i].name);
        append(row, " ", "|");
        append(row, " ", kind->list_name);
        append(row, ", with ", kind->has_lengths ? "lengths" : NULL);
        append(row, ", with ", kind->has_values ? "values" : NULL);
        append(row, " ", "|\n");
        if (!strstr(page, row))
            n_missing += printf("%s", row) > 0;
    }
    free(page);
    assert_int_equal(n_missing, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stage_has_its_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
