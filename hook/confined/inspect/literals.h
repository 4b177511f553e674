/* The text in a file that tells how it gets kernels as it runs: PTX, and the names of the libraries, functions and
 * files that it asks for. Descriptors stay the caller's, and any bytes are safe to pass. */
#pragma once

#include "confined/inspect/fatbin.h"

enum {
    LITERALS_MOST_NAMES = 256,
    LITERALS_MOST_LENGTH = 255
};

/* Starts zeroed. */
struct literals {
    struct strings names; /* such as "libnvrtc.so.12", "clBuildProgram" or "kernels/add.ptx" */
    struct kernels ptx;   /* from each ".version" that a ".target" follows */
    bool cut_short;       /* there is more than was read */
};

/* Each adds to `literals`. The first reads a small file whole, and of a large ELF file the symbols and the constants.
 */
void literals_read(int fd, const struct object *object, struct literals *literals);
void literals_read_symbols(int fd, const struct object *object, struct literals *literals);
void literals_parse(const char *text, size_t size, struct literals *literals);

/* Whether a name holds that text. Go and Rust put no NUL between their strings, so a name may be several run together.
 */
bool literals_have(const struct literals *literals, const char *text);
/* The library names that begin with `stem`. "libnvrtc.so" finds both "libnvrtc.so" and "libnvrtc.so.12". */
struct strings literals_libraries(const struct literals *literals, const char *stem);
