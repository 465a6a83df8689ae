#include <stdio.h>

int main(void) {
    puts("SKIPPED: llama.cpp was not found. `./run setup llama` installs it.");
    return 77; /* Meson's status for a skipped test */
}
