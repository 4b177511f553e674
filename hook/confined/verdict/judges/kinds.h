/* The judges for kinds of component that need checks of their own. Each is in the file of its name, unless another file
 * is given. */
#pragma once

#include "confined/verdict/judges/context.h"

typedef struct ruling kind_judge(struct judge_context *context);
kind_judge torch_judge, thinc_judge, theano_judge, ffmpeg_judge, opencl_judge, compiler_judge;
/* command.c */
kind_judge command_judge, import_judge, ollama_judge, switch_judge;
/* cpu_build.c */
kind_judge cpu_build_judge;
/* node.c */
kind_judge addon_judge;
/* packages.c */
kind_judge extension_judge, bitsandbytes_judge;
