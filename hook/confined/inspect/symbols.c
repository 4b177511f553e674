#include "confined/inspect/symbols.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "base/file.h"

#define MOST_TABLE_BYTES (16 * MIB)

enum {
    MOST_SYMBOLS = 1 << 20,
    MOST_CHAIN = 4096,
    MOST_NAME = 4096,
    CHUNK = 256,
    HIDDEN_VERSION = 0x8000,
    LARGEST_PAGE = 65536
};

static int compare_names(const void *a, const void *b)
{
    const uint32_t left = ((const struct wanted_symbol *)a)->name, right = ((const struct wanted_symbol *)b)->name;
    return (left > right) - (left < right);
}

/* The second word of a GNU hash table counts the unhashed symbols, which include all the undefined ones. The second
 * word of a System V table counts all symbols. */
struct wanted_symbols symbols_wanted(int fd, const struct object *object)
{
    struct wanted_symbols wanted = {0};
    const uint64_t table = object->gnu_hash ? object->gnu_hash : object->sysv_hash;
    uint32_t total;
    if (!table || !object->symbols || !read_exactly(fd, table + sizeof total, &total, sizeof total))
        return wanted;
    for (size_t done = 0; done < total && done < MOST_SYMBOLS; done += CHUNK) {
        Elf64_Sym symbols[CHUNK];
        uint16_t versions[CHUNK] = {0};
        const size_t count = total - done < CHUNK ? total - done : CHUNK;
        if (!read_exactly(fd, object->symbols + done * sizeof *symbols, symbols, count * sizeof *symbols))
            break;
        if (object->symbol_versions)
            read_exactly(fd, object->symbol_versions + done * sizeof *versions, versions, count * sizeof *versions);
        for (size_t i = 0; i < count; i++)
            if (symbols[i].st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbols[i].st_info) == STB_GLOBAL)
                PUSH(wanted, {symbols[i].st_name, (uint16_t)(versions[i] & ~HIDDEN_VERSION),
                              ELF64_ST_TYPE(symbols[i].st_info) == STT_OBJECT});
    }
    if (wanted.count)
        qsort(wanted.items, wanted.count, sizeof *wanted.items, compare_names);
    return wanted;
}

/* A table does not say how long it is. Only the pages that a search touches are read. */
struct symbol_table symbols_map(int fd, const struct object *object)
{
    const uint64_t offset = object->gnu_hash ? object->gnu_hash : object->sysv_hash;
    const uint64_t end = file_size(fd);
    if (!offset || offset >= end)
        return (struct symbol_table){0};
    const uint64_t left = end - offset;
    const size_t size = left < MOST_TABLE_BYTES ? (size_t)left : MOST_TABLE_BYTES, lead = offset % LARGEST_PAGE;
    const char *mapped = file_map(fd, offset - lead, lead + size);
    return mapped ? (struct symbol_table){mapped + lead, size, object->gnu_hash, lead} : (struct symbol_table){0};
}

void symbols_unmap(const struct symbol_table *table)
{
    if (table->data)
        munmap((char *)table->data - table->lead, table->lead + table->size);
}

/* 0 beyond the end. */
static uint32_t word_at(const struct symbol_table *table, uint64_t index)
{
    uint32_t word = 0;
    if (index < table->size / sizeof word)
        memcpy(&word, table->data + index * sizeof word, sizeof word);
    return word;
}

/* Four words of head, a Bloom filter, the buckets, and chains of hashes with the lowest bit set in the last. */
static bool in_gnu_table(const struct symbol_table *table, const char *name)
{
    const uint32_t buckets = word_at(table, 0), first = word_at(table, 1);
    const uint64_t start = 4 + 2 * (uint64_t)word_at(table, 2);
    uint32_t hash = 5381;
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        hash = hash * 33 + *at;
    const uint32_t index = word_at(table, start + hash % buckets);
    for (uint64_t seen = 0; index && index >= first && seen < MOST_CHAIN; seen++) {
        const uint32_t link = word_at(table, start + buckets + (index - first) + seen);
        if ((link | 1) == (hash | 1) || (link & 1))
            return (link | 1) == (hash | 1);
    }
    return false;
}

static bool in_sysv_table(const struct symbol_table *table, int fd, const struct object *object, const char *name)
{
    const uint32_t buckets = word_at(table, 0);
    uint32_t hash = 0;
    struct window names;
    window_open(&names, fd);
    for (const unsigned char *at = (const unsigned char *)name; *at; at++) {
        hash = (hash << 4) + *at;
        hash = (hash ^ (hash & 0xf0000000) >> 24) & 0x0fffffff;
    }
    uint64_t index = word_at(table, 2 + (uint64_t)(hash % buckets));
    for (unsigned seen = 0; index && seen < MOST_CHAIN; seen++, index = word_at(table, 2 + index + buckets)) {
        Elf64_Sym symbol;
        char own[MOST_NAME];
        if (read_exactly(fd, object->symbols + index * sizeof symbol, &symbol, sizeof symbol) &&
            symbol.st_shndx != SHN_UNDEF && object_string(&names, object, symbol.st_name, own, sizeof own) &&
            strcmp(own, name) == 0)
            return true;
    }
    return false;
}

bool symbols_define(const struct symbol_table *table, int fd, const struct object *object, const char *name)
{
    return word_at(table, 0) && (table->gnu ? in_gnu_table(table, name) : in_sysv_table(table, fd, object, name));
}
