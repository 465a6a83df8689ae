/* RFC 3986's resolution of references. The URIs are only compared, never fetched. */
#include "read.h"

#include <string.h>

static size_t scheme_length(const char *uri) {
    const size_t length = strcspn(uri, ":/?#");
    return length > 0 && uri[length] == ':' ? length + 1 : 0;
}

/* Where the path begins, after any scheme and authority. */
static size_t path_start(const char *uri) {
    const size_t scheme = scheme_length(uri);
    if (strncmp(uri + scheme, "//", 2) != 0)
        return scheme;
    return scheme + 2 + strcspn(uri + scheme + 2, "/?#");
}

/* How much of the base goes before a reference that is not empty. */
static size_t kept_length(const char *base, const char *reference) {
    if (scheme_length(reference) > 0)
        return 0;
    if (reference[0] == '/')
        return reference[1] == '/' ? scheme_length(base) : path_start(base);
    const size_t start = path_start(base);
    size_t end = strcspn(base, "?");
    while (reference[0] != '?' && end > start && base[end - 1] != '/')
        end--;
    return end;
}

/* Removes the segments "." and "..", and returns the new length. */
static size_t remove_dots(char *uri) {
    char *path = uri + path_start(uri);
    path += *path == '/';
    char *to = path;
    for (const char *from = path; *from;) {
        const size_t name = strcspn(from, "/");
        const size_t length = name + (from[name] == '/');
        if (name == 2 && from[0] == '.' && from[1] == '.') {
            for (to -= to > path; to > path && to[-1] != '/';)
                to--;
        } else if (name != 1 || from[0] != '.') {
            memmove(to, from, length);
            to += length;
        }
        from += length;
    }
    return (size_t)(to - uri);
}

lsv_term *lsv_uri_resolve(lsv_compiler *c, const lsv_term *base, const char *reference) {
    const char *from = base && base->is.bytes ? base->is.bytes : "";
    const size_t length = strcspn(reference, "#");
    size_t kept = length > 0 ? kept_length(from, reference) : strlen(from);
    char *uri = lsv_arena_new(c, kept + length + 2, 1);
    if (!uri)
        return c->never;
    memcpy(uri, from, kept);
    uri[kept] = '\0';
    const bool ends_in_host = kept > scheme_length(from) && kept == path_start(from);
    if (ends_in_host && length > 0 && reference[0] != '/')
        uri[kept++] = '/';
    memcpy(uri + kept, reference, length);
    uri[kept + length] = '\0';
    return lsv_term_string(c, uri, remove_dots(uri));
}
