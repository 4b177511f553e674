/* `gpu-hook-tools`. `gpu-hook` runs it, with the same arguments, for the help and the commands that no start needs. */
#include "base/file.h"
#include "base/self.h"
#include "root/cli/dispatch.h"
#include "root/route/programs.h"
#include "tools/doctor/confinement.h"

int main(int argc, char **argv)
{
    if (argc == 2 && starts_with(argv[1], CONFINEMENT_TRY))
        return confinement_allows(after(argv[1], CONFINEMENT_TRY)) ? STATUS_OK : STATUS_REFUSED;
    const char *hook = program_beside_self("gpu-hook");
    if (!is_regular_file(hook)) {
        struct error error;
        error_set(&error, false, TOOLS_PROGRAM " needs %s beside it", hook);
        return (int)command_failed(&error);
    }
    self_act_for(hook);
    return (int)dispatch(argc, argv, NULL);
}
