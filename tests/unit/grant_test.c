#include "unit.h"

#include <string.h>

#include "../fuzz/worlds.h"
#include "base/path.h"
#include "root/request/read.h"

#define PRESET "\"unprivileged_requests\": false, \"volume_mount_requests\": true"
#define OPEN "\"unprivileged_requests\": true"
#define CLOSED "\"unprivileged_requests\": false"
#define VENDORS "\"unprivileged_features\": \"other-vendors\""
#define SWARM "\"swarm_resources\": \"DOCKER_RESOURCE_GPU\""
#define ENGINE "NVIDIA_VISIBLE_DEVICES="
#define OWN " GPU_HOOK_DEVICES="
#define INTEL "0000:00:02.0"
#define AMD0 "0000:03:00.0"
#define AMD1 "0000:04:00.0"

/* `expected` is "refused" or the devices, then "!" and the id of each finding. */
struct row {
    enum world world;
    const char *settings, *container, *expected;
};

static const struct start *start_of(const struct row *row)
{
    struct world_parts {
        struct container container;
        struct settings settings;
        struct host host;
    } *parts = allocate(1, sizeof *parts);
    *parts =
        (struct world_parts){world_container(row->container), world_settings(row->settings), world_host(row->world)};
    return world_start(&parts->container, &parts->settings, &parts->host);
}

static const char *result_of(const struct start *start)
{
    struct strings words = {0};
    if (findings_refuse(start->judgement.findings))
        PUSH(words, "refused");
    else
        EACH (device, start->grant.devices)
            PUSH(words, world_name(device));
    EACH (finding, start->judgement.findings)
        strings_add_once(&words, format("!%s", finding->id));
    return join(words, " ");
}

static void assert_rows(const struct row *rows, size_t count)
{
    for (const struct row *row = rows; row < rows + count; row++) {
        const struct start *start = start_of(row);
        assert_string_equal(format("%s -> %s", row->container, result_of(start)),
                            format("%s -> %s", row->container, row->expected));
        assert_true(!*row->expected || request_possible(start->request.container));
    }
}

#define ROWS(name, ...)                                                                                                \
    TEST(name)                                                                                                         \
    {                                                                                                                  \
        static const struct row rows[] = {__VA_ARGS__};                                                                \
        assert_rows(rows, COUNT(rows));                                                                                \
    }

static const char *nodes_of(const struct row *row)
{
    struct strings names = {0};
    const struct start *start = start_of(row);
    EACH (node, start->grant.nodes)
        PUSH(names, path_name(node->path));
    return join(names, " ");
}

static const char *files_of(const struct row *row)
{
    struct strings names = {0};
    const struct start *start = start_of(row);
    EACH (file, start->grant.files)
        PUSH(names, format("%.*s%s", (int)strcspn(path_name(file->path), "."), path_name(file->path),
                           file->writable ? "(rw)" : ""));
    return join(names, " ");
}

// clang-format off
ROWS(a_device_answers_to_each_of_its_names,
     {TWO_GPUS, "", ENGINE "1", "1"},
     {TWO_GPUS, "", ENGINE "gpu-ABCDEF01", "1"},
     {TWO_GPUS, "", ENGINE "00000000:07:00.0", "1"},
     {TWO_GPUS, "", ENGINE "/dev/nvidia0", "1"},
     {TWO_GPUS, "", ENGINE "GPU-abcdef0", "refused !unknown-device"},
     {TWO_GPUS, "", ENGINE "0-1", "refused !unknown-device"},
     {TWO_GPUS, "", ENGINE "0:0", "refused !unknown-device"},
     {MIG_HOST, "", ENGINE "0:1", "0:1"},
     {MIG_HOST, "", ENGINE "GPU-abcdef00-1111:1", "0:1"},
     {MIG_HOST, "", ENGINE "MIG-12345601", "0:1"},
     {MIG_HOST, "", ENGINE "MIG-GPU-abcdef00-1111/2/0", "0:1"},
     {MIG_HOST, "", ENGINE "all", "0 1 0:0 0:1"},
     {ONLY_OTHER_GPUS, "", ENGINE "1", AMD0},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=0-1", AMD0 " " AMD1},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=0xABC0000000A1", AMD1},
     {MIXED_HOST, "", OWN "0:2.0", INTEL})

ROWS(a_container_that_ends_up_without_its_engines_gpus_is_told,
     {TWO_GPUS, "", ENGINE "all" OWN ",", "0 1"},
     {TWO_GPUS, "", ENGINE "all" OWN ", NVIDIA_REQUIRE_CUDA=cuda>=13", "refused !require-cuda"},
     {TWO_GPUS, "", ENGINE "all" OWN "void", "!grant-declined"},
     {TWO_GPUS, "", ENGINE "0" OWN "none", "!grant-declined"},
     {TWO_GPUS, "", ENGINE "0 @gpu-hook.devices=VOID", "!grant-declined"},
     {TWO_GPUS, "", "cdi:all" OWN "void", "!grant-declined"},
     {TWO_GPUS, PRESET, "mount:1" OWN "void", "!grant-declined"},
     {TWO_GPUS, "", ENGINE "none" OWN "none", ""},
     {TWO_GPUS, "", OWN "void", ""},
     {MIXED_HOST, "", ENGINE "all" OWN "intel", INTEL " !grant-declined"},
     {ONLY_OTHER_GPUS, "", ENGINE "all" OWN "intel", INTEL},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=0" OWN "void", "!grant-declined"},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=0" OWN "none", "!grant-declined"},
     {MIXED_HOST, PRESET, "mount:0" OWN "0,amd", "0 !device-not-granted"})

ROWS(a_sandbox_annotation_cancels_only_the_pods_own_request,
     {TWO_GPUS, "", "@io.kubernetes.cri.container-type=sandbox @gpu-hook.devices=all", ""},
     {TWO_GPUS, "", "@io.kubernetes.cri.container-type=sandbox " ENGINE "1", "1"},
     {TWO_GPUS, "", "@io.kubernetes.cri-o.ContainerType=sandbox cdi:all", "0 1"})

ROWS(no_variable_widens_what_the_engine_named,
     {ONLY_OTHER_GPUS, "", ENGINE "0" OWN "all", INTEL},
     {ONLY_OTHER_GPUS, "", ENGINE "0" OWN "1", "refused !device-not-granted"},
     {ONLY_OTHER_GPUS, "", ENGINE "0" OWN "amd", "!device-not-granted"},
     {ONLY_OTHER_GPUS, "", ENGINE "0 AMD_VISIBLE_DEVICES=all", INTEL " !request-ignored"},
     {ONLY_OTHER_GPUS, "", "gpus:0 user:AMD_VISIBLE_DEVICES=1", "refused !device-not-granted"},
     {ONLY_OTHER_GPUS, "", "gpus:2 user:AMD_VISIBLE_DEVICES=0,1 user:GPU_HOOK_DEVICES=all", "refused !device-not-granted"},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=1" OWN "amd", AMD1},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=0,1" OWN AMD1, AMD1},
     {ONLY_OTHER_GPUS, "", "AMD_VISIBLE_DEVICES=void" OWN "amd", "!device-not-granted"},
     {ONLY_OTHER_GPUS, "", ENGINE "none" OWN "all", "!device-not-granted"},
     {MIXED_HOST, "", ENGINE "0" OWN "all", "0"},
     {MIXED_HOST, PRESET, "mount:0" OWN INTEL, "refused !device-not-granted"},
     {MIG_HOST, "", ENGINE "0:0" OWN "0", "refused !device-not-granted"},
     {MIG_HOST, "", ENGINE "0" OWN "0:0", "refused !device-not-granted"})

ROWS(another_vendor_beside_named_gpus_takes_a_persons_word,
     {MIXED_HOST, "", "gpus:0 user:GPU_HOOK_DEVICES=0,intel", "0 " INTEL},
     {MIXED_HOST, "", "gpus:0 user:GPU_HOOK_DEVICES=all,intel", "0 " INTEL},
     {MIXED_HOST, "", "gpus:0 user:AMD_VISIBLE_DEVICES=1", "0 " AMD1},
     {MIXED_HOST, "", "gpus:0 image:AMD_VISIBLE_DEVICES=all", "0 !request-ignored"},
     {MIXED_HOST, "", "gpus:0 image:GPU_HOOK_DEVICES=0,amd", "0 !device-not-granted"},
     {MIXED_HOST, "", "gpus:0 image:GPU_HOOK_DEVICES=0,software", "0 !device-not-granted"},
     {MIXED_HOST, "", "cdi:GPU-abcdef00 AMD_VISIBLE_DEVICES=all", "0 !request-ignored"},
     {MIXED_HOST, "", ENGINE "0 AMD_VISIBLE_DEVICES=1", "0 !request-ignored"},
     {MIXED_HOST, VENDORS, ENGINE "0 AMD_VISIBLE_DEVICES=1", "0 " AMD1},
     {MIXED_HOST, VENDORS, ENGINE "0" OWN "0,intel", "0 " INTEL},
     {MIXED_HOST, "", "engine:docker user:" ENGINE "void user:GPU_HOOK_DEVICES=intel", INTEL},
     {MIXED_HOST, "", "engine:docker user:" ENGINE "void image:AMD_VISIBLE_DEVICES=all image:GPU_HOOK_DEVICES=0,amd", ""},
     {ONLY_OTHER_GPUS, VENDORS, ENGINE "void AMD_VISIBLE_DEVICES=1", "!request-ignored"},
     {MIXED_HOST, "", "engine:docker image:" ENGINE "all user:AMD_VISIBLE_DEVICES=1", AMD1},
     {MIXED_HOST, "", "engine:docker image:" ENGINE "all cdi:amd=1", AMD1},
     {MIXED_HOST, "", "gpus:all image:GPU_HOOK_DEVICES=all", "0 1 " INTEL " " AMD0 " " AMD1},
     {MIXED_HOST, "", "gpus:all image:AMD_VISIBLE_DEVICES=1 image:GPU_HOOK_DEVICES=0", "0 " AMD1},
     {MIXED_HOST, "", "gpus:all image:AMD_VISIBLE_DEVICES=1 user:GPU_HOOK_DEVICES=0", "0"},
     {MIXED_HOST, "", OWN "0,intel", "0 " INTEL},
     {MIXED_HOST, "", "engine:pod mount:all AMD_VISIBLE_DEVICES=1", "0 1 !request-ignored"})

ROWS(under_podman_only_the_user_or_the_admin_makes_a_variable_count,
     {TWO_GPUS, "", "engine:podman image:" ENGINE "all", ""},
     {NOTHING_HOST, "", "engine:podman image:" ENGINE "all NVIDIA_REQUIRE_CUDA=cuda>=13", ""},
     {TWO_GPUS, "", "engine:podman CUDA_VERSION=10.0", ""},
     {TWO_GPUS, "", "engine:podman privileged image:" ENGINE "all image:@gpu-hook.devices=all", ""},
     {TWO_GPUS, "", "engine:podman image:" ENGINE "GPU-abcdef00", ""},
     {TWO_GPUS, "", "engine:podman " ENGINE "all", "!request-ignored"},
     {TWO_GPUS, "", "engine:podman user:" ENGINE "1 image:GPU_HOOK_DEVICES=all", "1"},
     {TWO_GPUS, "", "engine:podman image:" ENGINE "0 user:@gpu-hook.devices=1", "1"},
     {TWO_GPUS, "", "engine:podman chosen image:" ENGINE "all", "0 1"},
     {TWO_GPUS, OPEN, "engine:podman image:" ENGINE "all", "0 1"},
     {TWO_GPUS, CLOSED, "engine:podman chosen user:" ENGINE "1", "!request-ignored"},
     {TWO_GPUS, CLOSED, "gpus:1", "1"},
     {TWO_GPUS, CLOSED, "mount:1", ""})

ROWS(a_pod_gets_what_the_device_plugin_gave_it,
     {TWO_GPUS, "", "engine:pod " ENGINE "all", "!request-ignored"},
     {TWO_GPUS, "", "engine:pod " ENGINE "0", "!request-ignored"},
     {TWO_GPUS, "", "engine:pod " ENGINE "all mount:1", "1"},
     {TWO_GPUS, "", "engine:pod " ENGINE "GPU-abcdef01" OWN "all", "1"},
     {TWO_GPUS, "", "engine:pod " ENGINE "GPU-abcdef01,0", "!request-ignored"},
     {TWO_GPUS, "", "engine:pod privileged " ENGINE "all", "0 1"},
     {TWO_GPUS, OPEN, "engine:pod " ENGINE "all", "0 1"},
     {TWO_GPUS, OPEN, "engine:pod strategy:uuid " ENGINE "all", "!request-ignored"},
     {TWO_GPUS, OPEN, "engine:pod strategy:volume-mounts " ENGINE "GPU-abcdef01", "!request-ignored"},
     {TWO_GPUS, "\"volume_mount_requests\": false", "engine:pod strategy:volume-mounts mount:1", "1"},
     {TWO_GPUS, "", "engine:pod strategy:cdi mount:1", ""},
     {TWO_GPUS, "", "engine:pod strategy:envvar " ENGINE "all", "0 1"},
     {TWO_GPUS, CLOSED, "engine:pod strategy:envvar " ENGINE "all", "!request-ignored"})

ROWS(other_gpus_never_stand_in_for_an_nvidia_gpu_that_did_not_start,
     {UNSTARTED, "", ENGINE "all", "refused !gpu-not-started"},
     {UNSTARTED, "", OWN "all", "refused !gpu-not-started"},
     {UNSTARTED, "", OWN "intel", INTEL},
     {LOST_GPU, "", ENGINE "all", "refused !gpu-lost"},
     {LOST_GPU, "", ENGINE "0", "0"})

ROWS(declared_sm_targets_need_an_nvidia_gpu,
     {ONLY_OTHER_GPUS, "", ENGINE "all GPU_HOOK_SM=sm_90", "refused !sm-unsupported"},
     {MIXED_HOST, "", OWN "amd GPU_HOOK_SM=sm_80", "refused !sm-unsupported"},
     {MIXED_HOST, "", OWN "0,intel GPU_HOOK_SM=sm_80", "0 " INTEL},
     {TWO_GPUS, "", ENGINE "none GPU_HOOK_SM=sm_90", ""})

ROWS(swarms_gpu_is_all_that_a_task_gets,
     {TWO_GPUS, SWARM, ENGINE "all DOCKER_RESOURCE_GPU=GPU-abcdef00", "0"},
     {TWO_GPUS, SWARM, ENGINE "0 DOCKER_RESOURCE_GPU=all", "0"},
     {TWO_GPUS, SWARM, ENGINE "all DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00", "0"},
     {TWO_GPUS, SWARM, "DOCKER_RESOURCE_GPU=0,1 DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00", "0"},
     {TWO_GPUS, SWARM, "DOCKER_RESOURCE_GPU=1 DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00", "0"},
     {TWO_GPUS, "\"swarm_resources\": \"DOCKER_RESOURCE_GPU DOCKER_RESOURCE_NVIDIA-GPU\"",
      "DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00 DOCKER_RESOURCE_GPU=all", "0"},
     {TWO_GPUS, "\"swarm_resources\": \"DOCKER_RESOURCE_GPU DOCKER_RESOURCE_NVIDIA-GPU\"",
      "DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00 DOCKER_RESOURCE_GPU=0,1", "0"},
     {TWO_GPUS, SWARM, ENGINE "all DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00 DOCKER_RESOURCE_XGPU=0,1", "0"},
     {TWO_GPUS, SWARM, ENGINE "all DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00 DOCKER_RESOURCE_XGPU=GPU-,all", "0"},
     {TWO_GPUS, "", "DOCKER_RESOURCE_NVIDIA-GPU=GPU-abcdef00", "0"},
     {TWO_GPUS, "", ENGINE "all DOCKER_RESOURCE_GPU=GPU-abcdef01", "1"},
     {TWO_GPUS, "", ENGINE "all DOCKER_RESOURCE_GPU=1", "!swarm-mismatch"},
     {TWO_GPUS, SWARM, "engine:docker user:" ENGINE "0 image:DOCKER_RESOURCE_GPU=1", "0"},
     {TWO_GPUS, SWARM, "DOCKER_RESOURCE_GPU=GPU-abcdef00 DOCKER_RESOURCE_GPU_MEM=4", "0"},
     {TWO_GPUS, SWARM, "DOCKER_RESOURCE_GPU=all", "0 1"})

ROWS(a_stale_cdi_spec_is_refused_whatever_is_selected,
     {TWO_GPUS, "", "cdi:GPU-abcdef00/1 node:/dev/nvidia1", "0"},
     {TWO_GPUS, "", "cdi:GPU-abcdef00/0 node:/dev/nvidia0", "refused !cdi-stale"},
     {TWO_GPUS, "", "cdi:GPU-abcdef00/0 node:/dev/nvidia0" OWN "none", "refused !cdi-stale"},
     {TWO_GPUS, "", "cdi:GPU-abcdef00/0 node:/dev/nvidia0" OWN "void", "refused !cdi-stale"},
     {MIXED_HOST, "", "cdi:GPU-abcdef00/0 node:/dev/nvidia0" OWN "amd", "refused !cdi-stale"},
     {TWO_GPUS, "", "cdi:GPU-99999999/0 node:/dev/nvidia0" OWN "void", "refused !unknown-device"},
     {MIG_HOST, "", "cdi:MIG-12345600 node:/dev/nvidia0", "refused !cdi-stale"},
     {MIG_HOST, "", "cdi:MIG-12345600 node:/dev/nvidia1 node:/dev/nvidia-caps/nvidia-cap20", "refused !cdi-stale"},
     {MIG_HOST, "", "cdi:MIG-12345600 node:/dev/nvidia1 node:/dev/nvidia0 node:/dev/nvidia-caps/nvidia-cap10 "
                    "node:/dev/nvidia-caps/nvidia-cap11", "0:0"})

ROWS(only_our_own_names_are_requirements,
     {TWO_GPUS, "", ENGINE "0 GPU_HOOK_REQUIRED=1 @gpu-hook.required=yes", "0"},
     {TWO_GPUS, "", ENGINE "0 GPU_HOOK_REQUIRE2=cuda>=13", "refused !require-cuda"},
     {TWO_GPUS, "", ENGINE "0 @gpu-hook.requirements=cuda>=13", "refused !require-cuda"},
     {TWO_GPUS, "", ENGINE "0 GPU_HOOK_REQUIRE_X=1", "refused !bad-requirement"},
     {TWO_GPUS, "", ENGINE "0 @gpu-hook.require-x=sm>=90", "refused !require-sm"})
// clang-format on

TEST(under_the_preset_an_extra_needs_the_admins_word_and_a_gpu)
{
    static const char allowing[] = PRESET ", \"unprivileged_features\": \"nvidia_mofed, CSV-mounts=all\"";
    const char *const csv = "mount:0 NVIDIA_REQUIRE_JETPACK=csv-mounts=all", *const mofed =
                                                                                 "mount:0 NVIDIA_MOFED=enabled";
    assert_string_equal(nodes_of(&(struct row){JETSON, PRESET, csv}), "nvhost-gpu");
    assert_string_equal(nodes_of(&(struct row){JETSON, allowing, csv}), "nvhost-gpu secret");
    assert_string_equal(nodes_of(&(struct row){TWO_GPUS, PRESET, mofed}), "nvidiactl nvidia-uvm nvidia1");
    assert_string_equal(nodes_of(&(struct row){TWO_GPUS, allowing, mofed}), "nvidiactl nvidia-uvm nvidia1 uverbs0");
    assert_string_equal(nodes_of(&(struct row){TWO_GPUS, allowing, "mount:none NVIDIA_MOFED=enabled"}),
                        "nvidiactl nvidia-uvm");
    const struct findings told = start_of(&(struct row){TWO_GPUS, PRESET, mofed})->judgement.findings;
    assert_true(told.count == 1 && starts_with(told.items->fix, "add MOFED to unprivileged_features"));
}

TEST(an_extra_takes_the_users_word_and_the_warning_says_how_to_give_it)
{
    const struct row users = {TWO_GPUS, "", "gpus:0 user:NVIDIA_MOFED=enabled user:NVIDIA_IMEX_CHANNELS=3"};
    const struct row images = {TWO_GPUS, "", "gpus:0 image:NVIDIA_MOFED=enabled image:NVIDIA_IMEX_CHANNELS=3"};
    const struct row unknown = {TWO_GPUS, "", "cdi:all NVIDIA_MOFED=enabled NVIDIA_IMEX_CHANNELS=3"};
    assert_string_equal(nodes_of(&users), "nvidiactl nvidia-uvm nvidia1 uverbs0 channel3");
    assert_string_equal(nodes_of(&images), "nvidiactl nvidia-uvm nvidia1");
    assert_string_equal(nodes_of(&unknown), "nvidiactl nvidia-uvm nvidia1 nvidia0");
    assert_string_equal(start_of(&images)->judgement.findings.items->fix,
                        "set the variable yourself, with `--env NVIDIA_MOFED=enabled --env NVIDIA_IMEX_CHANNELS=3`");
    assert_true(starts_with(start_of(&unknown)->judgement.findings.items->fix, "add MOFED, IMEX to unprivileged_f"));
}

TEST(the_granted_files_follow_the_capabilities_and_the_settings)
{
    const char *const compute = ENGINE "0 NVIDIA_DRIVER_CAPABILITIES=compute";
    const char *const with_mps = "libcuda libnvidia-ptxjitcompiler nvidia-mps(rw) 0000:06:00";
    const char *const without_mps = "libcuda libnvidia-ptxjitcompiler 0000:06:00";
    const char *const asked = format("%s user:CUDA_MPS_PIPE_DIRECTORY=/tmp/nvidia-mps", compute);
    assert_string_equal(files_of(&(struct row){TWO_GPUS, "", compute}), without_mps);
    assert_string_equal(files_of(&(struct row){TWO_GPUS, "\"share_mps\": true", compute}), with_mps);
    assert_string_equal(files_of(&(struct row){TWO_GPUS, "", asked}), with_mps);
    assert_string_equal(files_of(&(struct row){TWO_GPUS, "\"share_mps\": false", asked}), without_mps);
    assert_string_equal(files_of(&(struct row){TWO_GPUS, "", ENGINE "none NVIDIA_DRIVER_CAPABILITIES=utility"}),
                        "libnvidia-ml nvidia-smi socket");
    assert_string_equal(files_of(&(struct row){TWO_GPUS, "", ENGINE "0 NVIDIA_DRIVER_CAPABILITIES=compute,nothing"}),
                        "");
}

RUN_TESTS(cmocka_unit_test(a_device_answers_to_each_of_its_names),
          cmocka_unit_test(a_container_that_ends_up_without_its_engines_gpus_is_told),
          cmocka_unit_test(a_sandbox_annotation_cancels_only_the_pods_own_request),
          cmocka_unit_test(no_variable_widens_what_the_engine_named),
          cmocka_unit_test(another_vendor_beside_named_gpus_takes_a_persons_word),
          cmocka_unit_test(under_podman_only_the_user_or_the_admin_makes_a_variable_count),
          cmocka_unit_test(a_pod_gets_what_the_device_plugin_gave_it),
          cmocka_unit_test(an_extra_takes_the_users_word_and_the_warning_says_how_to_give_it),
          cmocka_unit_test(other_gpus_never_stand_in_for_an_nvidia_gpu_that_did_not_start),
          cmocka_unit_test(declared_sm_targets_need_an_nvidia_gpu),
          cmocka_unit_test(swarms_gpu_is_all_that_a_task_gets),
          cmocka_unit_test(a_stale_cdi_spec_is_refused_whatever_is_selected),
          cmocka_unit_test(only_our_own_names_are_requirements),
          cmocka_unit_test(under_the_preset_an_extra_needs_the_admins_word_and_a_gpu),
          cmocka_unit_test(the_granted_files_follow_the_capabilities_and_the_settings))
