/* Prints each name that an option answers to, with the option that it reaches and its type. */
#include <logitsieve/logitsieve.h>

#include <stdio.h>

static void print_name(const char *name) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    if (lsv_option_named(name, &info) != LSV_OK)
        return;
    /* A sampler that is lacking today may be added, and then takes a type. */
    printf("%s is %s\n", name, info.name);
    if (name == info.name && info.type != LSV_OPTION_LACKING)
        printf("%s has type %d\n", name, (int)info.type);
}

int main(void) {
    lsv_option_info info = LSV_OPTION_INFO_INIT;
    for (size_t i = 0; lsv_option_at(i, &info) == LSV_OK; i++) {
        print_name(info.name);
        for (const char *const *alias = info.aliases; *alias; alias++)
            print_name(*alias);
    }
    return 0;
}
