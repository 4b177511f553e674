/* The granted nodes. */
#include "confined/plan/parts.h"

void draft_devices(struct draft *draft)
{
    EACH (node, draft->verdict->grant->nodes) {
        PUSH(draft->mounts, {.kind = GRAFT_NODE, .path = node->path, .source = node->source});
        if (node->by_path)
            PUSH(draft->mounts, {.kind = GRAFT_LINK,
                                 .flags = GRAFT_OPTIONAL | GRAFT_KEEP,
                                 .path = node->by_path,
                                 .source = format("../%s", path_name(node->path))});
    }
}
