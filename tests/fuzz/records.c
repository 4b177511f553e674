#include "fuzz.h"
#include "made_image.h"

#define SITE "/opt/conda/lib/python3.11/site-packages"

/* The input is each of pip's, conda's and dpkg's records at once. The command imports a package that has no code for
 * the GPU, and no record may excuse that. */
void fuzz_records(struct bytes input)
{
    static const char *const records[] = {
        SITE "/solver-1.0.dist-info/METADATA",      SITE "/solver-1.0.dist-info/RECORD",
        SITE "/spare-1.0.egg-info/requires.txt",    SITE "/spare-1.0.egg-info/top_level.txt",
        SITE "/__editable___spare_1_0_finder.py",   SITE "/spare.pth",
        "/opt/conda/conda-meta/tool-1.0-h0_0.json", "/var/lib/dpkg/info/tool.list",
    };
    image_begin();
    put_elf("/usr/bin/sh", 0, NULL);
    put_elf("/opt/conda/bin/python3.11", 0, NULL);
    put_elf("/opt/conda/bin/tool", 86, NULL);
    put_elf(SITE "/solver/_C.so", 90, NULL);
    put_elf(SITE "/spare/_C.so", 86, NULL);
    put_text(SITE "/solver/__init__.py", "");
    put_text("/app/main.py", "import solver");
    EACH_IN_ARRAY (path, records)
        put_text(*path, input.data);
    const enum outcome outcome = judge("/opt/conda/bin/python3.11 /app/main.py", true).outcome;
    image_end();
    EXPECT(outcome != OUTCOME_RUNS && outcome != OUTCOME_PTX);
}

/* The input is the application's source, Keras's settings and a record of an intact package's files and requirements.
 * An option holds the program to the CPU, and none of them may undo that. */
void fuzz_sources(struct bytes input)
{
    static const char *const files[] = {"/app/helper.py",
                                        "/root/.keras/keras.json",
                                        SITE "/keras-3.0.dist-info/METADATA",
                                        SITE "/keras-3.0.dist-info/RECORD",
                                        "/opt/conda/conda-meta/keras-3.0-h0_0.json",
                                        "/app/node_modules/addon/package.json"};
    image_begin();
    put_elf("/usr/bin/sh", 0, NULL);
    put_elf("/usr/bin/node", 0, NULL);
    put_elf("/opt/conda/bin/python3.11", 0, NULL);
    put_elf(SITE "/keras/_C.so", 86, NULL);
    put_text(SITE "/keras/__init__.py", "import keras._C\nimport keras.lost\nif backend() == 'jax':\n    import jax\n");
    put_text(SITE "/keras-3.0.dist-info/INSTALLER", "pip\n");
    put_text(SITE "/keras-3.0.dist-info/top_level.txt", "keras\n");
    put_text("/app/main.py", "import helper, keras");
    put_text("/app/main.js", "require('addon')");
    EACH_IN_ARRAY (path, files)
        put_text(*path, input.data);
    const enum outcome outcome = judge("/opt/conda/bin/python3.11 /app/main.py --cpu; node /app/main.js", true).outcome;
    image_end();
    EXPECT(outcome != OUTCOME_RUNS && outcome != OUTCOME_PTX);
}
