/* A stand-in nvcc that only says its version, in the real one's words. */
#include <stdio.h>

#ifndef VERSION
#define VERSION "0.0"
#endif

int main(void)
{
    return puts("Cuda compilation tools, release " VERSION ", V" VERSION ".1") < 0;
}
