/* The build compiles this as C99 and as C++11. */
#include <logitsieve/llama_adapter.h>
#include <logitsieve/llama_backend.h>
