/* Python under another name, from a shared libpython, as a program that embeds it has it. */
#include <stdlib.h>

#ifndef PYTHON_HOME
#define PYTHON_HOME "/usr"
#endif

int Py_BytesMain(int argc, char **argv);

int main(int argc, char **argv)
{
    setenv("PYTHONHOME", PYTHON_HOME, 1);
    return Py_BytesMain(argc, argv);
}
