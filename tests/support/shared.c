#include "support/support.h"

const char *shared_path(const char *name) {
    static char path[4096];
    const char *folder = getenv("LSV_SHARED");
    (void)snprintf(path, sizeof path, "%s/%s", folder ? folder : "../shared", name);
    FILE *file = fopen(path, "rb");
    if (file) {
        (void)fclose(file);
    } else {
        print_message("SKIPPED: it needs ../shared/%s\n", name);
        skip();
    }
    return path;
}

char *shared_read(const char *name, size_t *size) {
    return read_file(shared_path(name), size);
}

char *read_file(const char *path, size_t *size) {
    FILE *file = fopen(path, "rb");
    const long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    if (length < 0 || fseek(file, 0, SEEK_SET) != 0)
        fail_with("cannot read %s", path);
    char *bytes = NEW_ARRAY(char, (size_t)length + 1);
    assert_int_equal(fread(bytes, 1, (size_t)length, file), length);
    (void)fclose(file);
    if (size)
        *size = (size_t)length;
    return bytes;
}
