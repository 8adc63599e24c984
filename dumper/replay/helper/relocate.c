/* What a C library's start-up code would do for a program that can be loaded anywhere. */
#include <linux/elf.h>

#include "dumper/replay/helper/helper.h"

#define PACKED_RELOCATIONS 36 /* DT_RELR */

extern const Elf64_Dyn dynamic_section[] __asm__("_DYNAMIC") __attribute__((visibility("hidden")));

static uint64_t dynamic_value(int64_t tag)
{
    for (const Elf64_Dyn *entry = dynamic_section; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* It imports nothing, so each relocation is of the kind that adds the base. */
void helper_relocate(void)
{
    if (dynamic_value(PACKED_RELOCATIONS) != 0)
        helper_exit(1);
    const Elf64_Rela *relocations = (const Elf64_Rela *)(REPLAY_BASE + dynamic_value(DT_RELA));
    for (size_t i = 0; i < dynamic_value(DT_RELASZ) / sizeof *relocations; i++)
        *(uint64_t *)(REPLAY_BASE + relocations[i].r_offset) =
            REPLAY_BASE + (uint64_t)relocations[i].r_addend;
}
