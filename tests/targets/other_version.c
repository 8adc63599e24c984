/* Stands in for a CPython that we have no tables for: it has the symbols that tell its version. */
#include <unistd.h>

#ifndef VERSION
#define VERSION 0
#endif

const unsigned long Py_Version = VERSION;
char _PyRuntime[4096] = {1};

int main(void)
{
    return write(STDOUT_FILENO, "{}\n", 3) < 0 || read(STDIN_FILENO, _PyRuntime, 1) < 0;
}
