#include "confined/verdict/judges/advice.h"
#include "confined/verdict/judges/kinds.h"

/* spaCy and thinc reach a GPU only through CuPy, and hide the error when it cannot be imported. */

/* CuPy is an optional extra, and much that depends on spaCy never gives it a GPU, so this never refuses. */
struct ruling thinc_judge(struct judge_context *context)
{
    const struct inspection *inspection = context->situation->inspection;
    const struct component *spacy = inspection_find(inspection, "spacy");
    if (inspection_find(inspection, "cupy") || !context->nvidia_gpus.count)
        return proved(STATE_HOLDS);
    return report_finding(
        context,
        (struct finding){
            .id = "thinc-no-cupy",
            .effect = component_note(context->component, NOTE_GPU_DEMAND) ? EFFECT_FAILS : EFFECT_NONE,
            .summary = format("%s will find no GPU, because CuPy is not installed",
                              spacy ? spacy->membership.name : component_title(context)),
            .need = format("CuPy, for %s (%s)", component_title(context), context->component->path),
            .have = format("no CuPy; CUDA %s on %s", context->verdict->cuda_version,
                           device_label(context->nvidia_gpus.items)),
            .fix = format("%s; the host needs no other toolkit or driver", advice_install(context, "cupy", "CuPy"))});
}
