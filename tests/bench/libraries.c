/* libraries TEMPLATE FOLDER COUNT: fills a folder with copies of a library whose SONAME is libbench00000.so.1, each
 * under its own number and with its SONAME link. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    static char library[1 << 16];
    FILE *file = argc == 4 ? fopen(argv[1], "re") : NULL;
    const size_t size = file ? fread(library, 1, sizeof library, file) : 0;
    char *soname = memmem(library, size, "libbench00000.so.1", sizeof "libbench00000.so.1");
    if (!soname || chdir(argv[2]) < 0)
        return 1;
    for (unsigned long i = strtoul(argv[3], NULL, 10); i-- > 0;) {
        char name[64];
        snprintf(soname, sizeof "libbench00000.so.1", "libbench%05lu.so.1", i % 100000);
        snprintf(name, sizeof name, "%s.0", soname);
        file = fopen(name, "we");
        if (!file || fwrite(library, 1, size, file) != size || fclose(file) || symlink(name, soname) < 0)
            return 1;
    }
    return 0;
}
