#include <stdio.h>

#include "dumper/cli/run.h"

int main(int argc, char **argv)
{
    struct options options;
    struct error error;
    if (!options_parse(&options, argc, argv, &error))
        return error_report(&error, "pyheapdump");
    if (options.action == ACTION_HELP)
        options_print_help();
    else if (options.action == ACTION_VERSION)
        puts("pyheapdump " PYHEAP_VERSION);
    else
        return run_command(&options);
    return EXIT_DONE;
}
