# What keeps sound GPU code from "runs": a switch that holds it to the CPU, or a step that may stop the command.
# shellcheck disable=SC2016  # the containers expand these, or fail to

load ../../support/quick
load ../../support/inspect
load ../../support/records

setup() {
    quick_begin standard
    bundle_new
    ask NVIDIA_VISIBLE_DEVICES=0
    python_add /opt/conda
    torch_add 12.1 sm_86
    torch_main_is
    runs /opt/conda/bin/python /app/main.py
}

torch_main_is() {
    main_is 'import os, torch' "$@"
}

@test "a variable holds only the framework that reads it to the CPU" {
    assert_verdict runs --env JAX_PLATFORMS=cpu
    package_add jax jax-0.4.30
    torch_main_is 'import jax'
    assert_verdict runs --env JAX_PLATFORMS=cuda,cpu
    assert_verdict runs --env JAX_PLATFORMS=
    assert_verdict unknown --env JAX_PLATFORMS=cpu,cuda
    assert_verdict unknown --env JAX_PLATFORM_NAME=CPU
    assert_says "JAX_PLATFORMS=cpu can hold JAX to the CPU" --env JAX_PLATFORMS=cpu
}

@test "JAX on the CPU cannot run a command that has no other GPU code" {
    package_add jax jax-0.6.0
    package_add jaxlib jaxlib-0.6.0
    package_add jax_plugins/xla_cuda12 jax_cuda12_plugin-0.6.0
    cuda_file "$ROOTFS$SITE/jax_plugins/xla_cuda12/xla_cuda_plugin.so" sm_86
    image_libraries /usr/lib lib{cudart,cublas,cupti,cusparse}.so.12 libcufft.so.11
    image_file /app/main.py 'import jax'
    assert_verdict runs --env JAX_PLATFORMS=
    assert_verdict "cannot run: held-to-cpu" --env JAX_PLATFORMS=cpu
    torch_main_is 'import jax'
    assert_verdict unknown --env JAX_PLATFORMS=cpu
    image_file /app/main.py 'del os.environ["JAX_PLATFORMS"]' 'import jax'
    assert_verdict unknown --env JAX_PLATFORMS=cpu
}

@test "an option can hold a program to the CPU" {
    local options
    for options in "-ngl 0" "--device=none" "--device cpu" "--cpu" "--no-cuda 10" "--use-cpu 1"; do
        assert_verdict unknown --command "/opt/conda/bin/python /app/main.py $options"
    done
    assert_verdict runs --command "/opt/conda/bin/python /app/main.py -ngl 99 --device cuda --cpu 8"
}

@test "a source can hide the GPUs from itself" {
    local line
    for line in "os.environ['CUDA_VISIBLE_DEVICES'] = ''" 'os.environ.setdefault("CUDA_VISIBLE_DEVICES", "-1")' \
        'device = torch.device("cpu")'; do
        torch_main_is "$line"
        assert_verdict unknown
    done
    torch_main_is '# os.environ["CUDA_VISIBLE_DEVICES"] = ""' 'os.environ["CUDA_VISIBLE_DEVICES"] = "0"' 'torch.device("cpu")'
    assert_verdict runs
}

@test "a missing import in a try counts if the handler ends the program" {
    torch_main_is 'try:' '    import absent' 'except ImportError as error:' '    print(error)' '    raise'
    assert_verdict unknown
    torch_main_is 'try: import absent' 'except ImportError: sys.exit(1)' 'train()'
    assert_says 'the `try` that imports absent'
    torch_main_is 'try:' '    import absent' 'except ImportError:' '    if strict:' '        raise' 'except Exception:' '    raise'
    assert_verdict runs
}

@test "an activation script that cannot be followed is trusted only if a package installed it" {
    local command="sh -c '. /opt/conda/etc/conda/activate.d/site.sh; /opt/conda/bin/python /app/main.py'"
    image_file /opt/conda/etc/conda/activate.d/site.sh 'eval "$(site-settings)"'
    assert_verdict unknown --command "$command"
    conda_owns /opt/conda site "" etc/conda/activate.d/site.sh
    assert_verdict runs --command "$command"
}

@test "a script's name with a variable that no shell expands cannot run" {
    runs /opt/conda/bin/python '$APP'
    assert_verdict "cannot run: command-missing"
    assert_says "only a shell expands variables"
}

@test "a notebook that the command runs is named as not read" {
    package_add papermill papermill-2.6.0
    assert_says "the notebook fit.ipynb, whose cells" --command "/opt/conda/bin/python -m papermill fit.ipynb out.ipynb"
}
