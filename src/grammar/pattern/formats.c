/* Each follows the RFC that JSON Schema names for it, but leaves out what common validators refuse:
 * leap seconds, the year 0, and a dot at the end of a host name. A format's complement leaves out
 * what lax validators take as well. */
#include "grammar/pattern/formats.h"

#include <string.h>

/* clang-format off */

#define HEX "[0-9A-Fa-f]"
#define ALNUM "[0-9A-Za-z]"

/* RFC 3339 */
#define FOURTH "(0[48]|[2468][048]|[13579][26])"
#define YEAR "([1-9][0-9]|0[1-9]|00(?!00))[0-9]{2}"
#define DAY_OF_YEAR "((0[1-9]|1[0-2])-(0[1-9]|1[0-9]|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)"
#define DATE "(" YEAR "-" DAY_OF_YEAR "|([0-9]{2}" FOURTH "|" FOURTH "00)-02-29)"
#define HOUR_MINUTE "([01][0-9]|2[0-3]):[0-5][0-9]"
#define TIME(more) HOUR_MINUTE ":([0-5][0-9]" more ")(\\.[0-9]+)?([Zz]|[+-]" HOUR_MINUTE ")"
#define LAX_DATE "(" DATE "|0000-(" DAY_OF_YEAR "|02-29))"
#define UNITS(a, b, c) "[0-9]+(" a "([0-9]+" b "([0-9]+" c ")?)?|" b "([0-9]+" c ")?|" c ")"
#define DURATION "P(" UNITS("Y", "M", "D") "|(" UNITS("Y", "M", "D") ")?T" UNITS("H", "M", "S") "|[0-9]+W)"

/* RFC 3986. An IPv6 address has eight groups, or seven at most around a "::". */
#define OCTET "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])"
#define IPV4 "(" OCTET "\\.){3}" OCTET
#define GROUP HEX "{1,4}"
#define GROUPS(n) "(" GROUP ":){" n "}"
#define ELIDED(before, after) GROUPS(before) ":" GROUPS("0," after)
#define BEFORE_LAST_TWO "(" GROUPS("6") "|::" GROUPS("0,5") "|" ELIDED("1", "4") "|" ELIDED("2", "3") \
    "|" ELIDED("3", "2") "|" ELIDED("4", "1") "|" GROUPS("5") ":)"
#define IPV6 "(" BEFORE_LAST_TWO "(" GROUP ":" GROUP "|" IPV4 ")|(:|" GROUPS("1,6") "):(" GROUP ")?|" GROUPS("7") ":)"

/* `more` is the characters beyond ASCII that RFC 3987 adds, and `private` those for a query. */
#define UCS "\\xA0-\\uD7FF\\uF900-\\uFDCF\\uFDF0-\\uFFEF\\u{10000}-\\u{1FFFD}\\u{20000}-\\u{2FFFD}\\u{30000}-\\u{3FFFD}"
#define ALL_PLANES "\\xA0-\\uD7FF\\uF900-\\u{EFFFD}"
#define PRIVATE "\\uE000-\\uF8FF\\u{F0000}-\\u{FFFFD}\\u{100000}-\\u{10FFFD}"
#define PLAIN "0-9A-Za-z._~!$&'()*+,;=\\-"
#define CHARACTER(more) "([" PLAIN more "]|%" HEX HEX ")"
#define HOST(more) "(\\[(" IPV6 "|v" HEX "+\\.[" PLAIN ":]+)\\]|" CHARACTER(more) "*)"
#define AUTHORITY(more) "(" CHARACTER(":" more) "*@)?" HOST(more) "(:[0-9]*)?"
#define SEGMENTS(more) "(/" CHARACTER(":@/" more) "*)?"
#define ROOTED(more) "//" AUTHORITY(more) SEGMENTS(more) "|/(" CHARACTER(":@" more) CHARACTER(":@/" more) "*)?"
#define ROOTLESS(more) CHARACTER(":@" more) CHARACTER(":@/" more) "*"
#define SCHEME "[A-Za-z][0-9A-Za-z+.-]*:"
#define TAIL(more, private) "(\\?" CHARACTER(":@/?" more private) "*)?(#" CHARACTER(":@/?" more) "*)?"
#define URI(more, private) SCHEME "(" ROOTED(more) "|" ROOTLESS(more) ")?" TAIL(more, private)
#define REFERENCE(more, private) "((" SCHEME ")?(" ROOTED(more) ")?|" SCHEME ROOTLESS(more) "|" \
    CHARACTER("@" more) "+" SEGMENTS(more) ")" TAIL(more, private)

/* RFC 6570 */
#define VARIABLE "[0-9A-Za-z_]+(\\.[0-9A-Za-z_]+)*(:[1-9][0-9]{0,2}|\\*)?"
#define TEMPLATE "([!#$&-;=?-\\[\\]_a-z~" UCS "]|%" HEX HEX "|\\{[+#./;?&]?" VARIABLE "(," VARIABLE ")*\\})*"

/* RFC 1123. Whether an international name is valid depends on its Punycode, so only short ones in
 * some common scripts are offered. */
#define DOTTED(label) label "(\\." label ")*"
#define LABEL ALNUM "([0-9A-Za-z-]{0,61}" ALNUM ")?"
#define NOT_RESERVED "(?![^.]{2}--)"
#define LETTER "0-9a-z\\xE0-\\xF6\\xF8-\\xFF\\u03AC-\\u03CE\\u0430-\\u044F\\u3041-\\u3096\\u30A1-\\u30FA\\u4E00-\\u9FA5\\uAC00-\\uD7A3"
#define SHORT_LABEL NOT_RESERVED "[" LETTER "]([" LETTER "-]{0,10}[" LETTER "])?"

/* RFC 5321, and RFC 6531 for `more` */
#define ATOM(more) "[0-9A-Za-z!#$%&'*+/=?^_`{|}~" more "-]+"
#define QUOTED(more) "\"([ !#-\\[\\]-~" more "]|\\\\[ -~])*\""
#define DOMAIN_PART(more) "[0-9A-Za-z" more "]+(-+[0-9A-Za-z" more "]+)*"
#define EMAIL(more) "(" DOTTED(ATOM(more)) "|" QUOTED(more) ")@(" DOTTED(DOMAIN_PART(more)) "|\\[" IPV4 "\\])"

/* RFC 6901 */
#define POINTER "(/([^~]|~[01])*)?"

/* clang-format on */

static const lsv_string_format formats[] = {
    {"date", DATE, LAX_DATE, 0},
    {"date-time", DATE "[Tt]" TIME(""), LAX_DATE "[Tt]" TIME("|60") "\n?", 0},
    {"duration", DURATION, "[+-]?PT?([0-9.,Ee+-]+[YMWDHS]?T?)+", 0},
    {"email", EMAIL(""), "[^]*@[^]*", 0},
    {"hostname", DOTTED(LABEL), "(?i)" DOTTED(LABEL) "\\.?\n?", 253},
    {"idn-email", EMAIL("\\x80-\\u{10FFFF}"), "[^]*@[^]*", 0},
    {"idn-hostname", DOTTED(NOT_RESERVED LABEL) "|(" SHORT_LABEL "\\.){0,3}" SHORT_LABEL,
     "[0-9A-Za-z.\\x80-\\u{10FFFF}-]+", 253},
    {"ipv4", IPV4, NULL, 0},
    {"ipv6", IPV6, NULL, 0},
    {"iri", URI(UCS, PRIVATE), URI(ALL_PLANES, PRIVATE) "\n?", 0},
    {"iri-reference", REFERENCE(UCS, PRIVATE), REFERENCE(ALL_PLANES, PRIVATE) "\n?", 0},
    {"json-pointer", POINTER, NULL, 0},
    {"number", "-?(0|[1-9][0-9]*)(\\.[0-9]+)?([Ee][+-]?[0-9]+)?", NULL, 0},
    {"relative-json-pointer", "(0|[1-9]+0?)(#|" POINTER ")", "\\d+(#|" POINTER ")", 0},
    {"time", TIME(""), TIME("|60") "\n?", 0},
    {"uri", URI("", ""), URI("", "") "\n?", 0},
    {"uri-reference", REFERENCE("", ""), REFERENCE("", "") "\n?", 0},
    {"uri-template", TEMPLATE, "([^{}]|\\{[^{}]+\\})*", 0},
    {"uuid", HEX "{8}(-" HEX "{4}){3}-" HEX "{12}", NULL, 0},
};

const lsv_string_format *lsv_string_format_named(lsv_span name) {
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++)
        if (strlen(formats[i].name) == name.length &&
            memcmp(formats[i].name, name.bytes, name.length) == 0)
            return &formats[i];
    return NULL;
}
