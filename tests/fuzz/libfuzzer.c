/* libFuzzer's entry point, for the target that FUZZ_TARGET names. */
#include <string.h>

#include "fuzz.h"

int __sanitizer_install_malloc_and_free_hooks(void (*on_malloc)(const volatile void *, size_t),
                                              void (*on_free)(const volatile void *));
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The hook frees nothing (base/memory.h), so what one input allocates is noted here and freed before the next. */
static void *blocks[1 << 22];
static size_t block_count;
static _Thread_local bool noting;

static void note(const volatile void *block, __attribute__((unused)) size_t size)
{
    if (noting && block_count < COUNT(blocks))
        blocks[block_count++] = (void *)block;
}

static void forget(const volatile void *block)
{
    for (size_t i = block_count; noting && i-- > 0;) {
        if (blocks[i] == block) {
            blocks[i] = blocks[--block_count];
            return;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static fuzz_target *target;
    if (!target) {
        target = fuzz_target_named(getenv("FUZZ_TARGET"));
        EXPECT(target && __sanitizer_install_malloc_and_free_hooks(note, forget));
    }
    noting = true;
    target((struct bytes){memcpy(allocate(size + 1, 1), data, size), size});
    noting = false;
    while (block_count)
        free(blocks[--block_count]);
    return 0;
}
