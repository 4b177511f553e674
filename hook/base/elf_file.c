#include "base/elf_file.h"

#include <gelf.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/platform.h"

enum {
    MOST_DYNAMIC_ENTRIES = 4096
};

/* Program headers serve throughout, as they do for the loader: a stripped file may have no sections. */
static Elf_Data *dynamic_segment(Elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC)
            return elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_DYN);
    return NULL;
}

static Elf_Data *string_table(Elf *elf, Elf_Data *dynamic)
{
    GElf_Addr address = 0;
    GElf_Xword size = 0;
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL; i++) {
        if (entry.d_tag == DT_STRTAB)
            address = entry.d_un.d_ptr;
        if (entry.d_tag == DT_STRSZ)
            size = entry.d_un.d_val;
    }
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && address >= segment.p_vaddr && address - segment.p_vaddr < segment.p_filesz)
            return elf_getdata_rawchunk(elf, (int64_t)(segment.p_offset + (address - segment.p_vaddr)), size,
                                        ELF_T_BYTE);
    return NULL;
}

static void read_names(Elf *elf, struct elf_file *file)
{
    Elf_Data *dynamic = dynamic_segment(elf);
    const Elf_Data *strings = dynamic ? string_table(elf, dynamic) : NULL;
    GElf_Dyn entry;
    for (int i = 0; strings && i < MOST_DYNAMIC_ENTRIES && gelf_getdyn(dynamic, i, &entry) && entry.d_tag != DT_NULL;
         i++) {
        if ((entry.d_tag != DT_SONAME && entry.d_tag != DT_NEEDED) || entry.d_un.d_val >= strings->d_size)
            continue;
        const size_t left = strings->d_size - entry.d_un.d_val;
        const char *name = copy_part((char *)strings->d_buf + entry.d_un.d_val, left < NAME_MAX ? left : NAME_MAX);
        if (entry.d_tag == DT_SONAME)
            file->soname = name;
        else
            PUSH(file->needed, name);
    }
}

bool elf_file_read(const char *path, struct elf_file *file)
{
    *file = (struct elf_file){0};
    scoped_fd const int fd = file_open_regular(path, &(struct error){0});
    if (fd < 0 || elf_version(EV_CURRENT) == EV_NONE)
        return false;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    const bool valid = gelf_getehdr(elf, &header) != NULL;
    if (valid) {
        file->native = header.e_ident[EI_CLASS] == ELFCLASS64 && header.e_machine == PLATFORM_ELF_MACHINE;
        file->compat32 = header.e_machine == EM_386;
        file->shared = header.e_type == ET_DYN;
        read_names(elf, file);
    }
    elf_end(elf);
    return valid;
}
