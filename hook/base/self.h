/* Locates the executable of `gpu-hook`, the program that engines run. `gpu-hook-tools` acts on its behalf. */
#pragma once

/* The second program, which has the commands that no container start runs. It lies beside `gpu-hook`. */
#define TOOLS_PROGRAM "gpu-hook-tools"

/* A path that stat(2) follows to `gpu-hook`: the running program, unless self_act_for was called. */
const char *self_file(void);
/* `path` must live until exit. */
void self_act_for(const char *path);
