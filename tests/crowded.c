/* Linked into a copy of pyheapdump, this gives it as many workers as --jobs allows, however few
 * processors the machine has. */
unsigned count_as_asked(const char *root, unsigned most) __asm__("__wrap_processors_count_usable");

unsigned count_as_asked(const char *root, unsigned most)
{
    (void)root;
    return most;
}
