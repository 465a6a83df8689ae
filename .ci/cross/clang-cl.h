/* Without __GNUC__, MinGW's headers put these two attributes where clang-cl cannot parse them. */
#include <_mingw.h>

#undef __MINGW_ATTRIB_DEPRECATED
#undef __MINGW_ATTRIB_NORETURN
#define __MINGW_ATTRIB_DEPRECATED
#define __MINGW_ATTRIB_NORETURN __attribute__((noreturn))
