#include "dumper/target/symbols.h"

#include <gelf.h>
#include <string.h>

#include "dumper/target/dynamic.h"

struct search {
    Elf *elf;
    uint64_t bias;
    const char *const *names;
    uint64_t *addresses;
    size_t count;
};

static void offer(const struct search *search, const char *name, uint64_t value)
{
    for (size_t i = 0; name != NULL && i < search->count; i++)
        if (name[0] == search->names[i][0] && string_equal(name, search->names[i]))
            search->addresses[i] = search->bias + value;
}

static void search_table(const struct search *search, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym symbol;
    for (int i = 0; data != NULL && gelf_getsym(data, i, &symbol) != NULL; i++)
        if (symbol.st_shndx != SHN_UNDEF)
            offer(search, elf_strptr(search->elf, header->sh_link, symbol.st_name),
                  symbol.st_value);
}

void symbols_find(const struct binary *binary, bool exported_only, const char *const *names,
                  uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        addresses[i] = binary->fd < 0 ? dynamic_find(binary, names[i]) : 0;
    if (binary->fd < 0 || elf_version(EV_CURRENT) == EV_NONE)
        return;
    struct search search = {elf_begin(binary->fd, ELF_C_READ_MMAP, NULL), binary->bias, names,
                            addresses, count};
    size_t section_names;
    if (search.elf != NULL && elf_getshdrstrndx(search.elf, &section_names) == 0) {
        for (Elf_Scn *section = NULL; (section = elf_nextscn(search.elf, section)) != NULL;) {
            GElf_Shdr header;
            if (gelf_getshdr(section, &header) == NULL || (header.sh_flags & SHF_COMPRESSED) != 0)
                continue;
            if (header.sh_type == SHT_DYNSYM || (header.sh_type == SHT_SYMTAB && !exported_only))
                search_table(&search, section, &header);
            else if (header.sh_type == SHT_PROGBITS)
                offer(&search, elf_strptr(search.elf, section_names, header.sh_name),
                      header.sh_addr);
        }
    }
    elf_end(search.elf);
}
