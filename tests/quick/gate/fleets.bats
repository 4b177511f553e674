# The nodes of a cluster, by their labels. tests/field/affinity.bats has a real cluster.
# shellcheck disable=SC2016  # jq's variables

load ../../support/quick
load ../../support/inspect
load ../../support/images

setup() {
    quick_begin
    gate_layers
    layout_make app base.tar app.tar
}

# nvidia_node NAME PRODUCT MAJOR MINOR MEMORY: as GPU Feature Discovery labels it, on driver 550.
nvidia_node() {
    node "$1" nvidia.com/gpu.{"product=$2","compute.major=$3","compute.minor=$4","memory=$5",count=2,replicas=1} \
        nvidia.com/cuda.{driver-version.full=550.54.14,runtime-version.full=12.4}
}

@test "a fleet comes from GPU Feature Discovery's labels, old and new, with memory and brand" {
    {
        nvidia_node a10-1 NVIDIA-A10 8 6 23028
        nvidia_node a10-2 NVIDIA-A10 8 6 23028
        nvidia_node desk NVIDIA-GeForce-RTX-3080 8 6 10240
        node old nvidia.com/gpu.{product=Tesla-T4,compute.major=7,compute.minor=5,count=1} \
            nvidia.com/cuda.{driver.major=535,driver.minor=104,driver.rev=05,runtime.major=12,runtime.minor=2}
    } | node_list >nodes.json
    run -1 gpu-hook check --host nodes.json app
    assert_line -n 0 "app cannot run on 1 of 4 hosts"
    assert_line -n 1 "     A10, 550 (x2)  RTX 3080, 550  T4, 535"
    assert_line -n 2 "app  runs           runs           cannot run"
    run -1 gpu-hook check --host nodes.json --env GPU_HOOK_REQUIRE=brand=nvidia app
    assert_line -n 2 --regexp '^app +runs +refused +cannot run$'
    refute_output --partial "the GPU and"
    run -1 gpu-hook check --host nodes.json --env 'GPU_HOOK_REQUIRE=memory>=16G' app
    assert_line -n 2 --regexp '^app +runs +refused +refused$'
    run -1 gpu-hook check --host nodes.json --env GPU_HOOK_REQUIRE='driver>=550' app
    assert_output --partial 535.104.05
}

@test "a need for memory that the host does not state leaves the cell unknown, and fails --strict" {
    our_node ampere 86 550.54.14 12.4 | node_list >nodes.json
    run -0 gpu-hook check --host nodes.json --env 'GPU_HOOK_REQUIRE=memory>=80G' app
    assert_line -n 2 "app  unknown, with warnings"
    run -1 gpu-hook check --strict "${ON_86[@]}" --env 'GPU_HOOK_REQUIRE=memory>=80G' app
    assert_output --partial "whether the image runs despite the warning that the container needs memory>=80G"
    assert_equal "$(outcome_of --env 'GPU_HOOK_REQUIRE=memory>=80G' app)" unknown
    # A pod may get only a slice of this one.
    nvidia_node sliced NVIDIA-A30 8 6 24576 | jq '.metadata.labels."nvidia.com/mig-1g.6gb.memory" = "5952"' >nodes.json
    run -0 gpu-hook check --host nodes.json --env 'GPU_HOOK_REQUIRE=memory>=16G' app
    assert_line -n 2 "app  unknown, with warnings"
}

@test "each host of a fleet with two processors is judged by the image for its own" {
    { our_node ours 86 550.54.14 12.4 && CPU=$OTHER_CPU our_node other 90 550.54.14 12.4; } | node_list >nodes.json
    cells() { gpu-hook check --json --host nodes.json "$@" | jq -r 'map(.error // .findings[0].id // .outcome) | join(", ")'; }
    multi_platform_make multi
    mkdir root
    tar -C root -xf other.tar
    assert_equal "$(cells multi)" "runs, runs"
    assert_regex "$(tar -C multi -c . | cells -)" "^runs, .*a pipe cannot be read again for linux/$OTHER_CPU"
    assert_equal "$(cells app)" "runs, wrong-processor"
    assert_equal "$(cells root/opt/app/run)" "wrong-processor, runs"
    assert_equal "$(cells --command /opt/app/run root)" "unknown, runs"
    run -1 gpu-hook check --host nodes.json app
    assert_line "  the image is for linux/$CPU, but the host is linux/$OTHER_CPU"
    # No layer is read of an image that no host can use.
    rm "$(layer_blob app 0)"
    jq 'del(.items[0])' nodes.json >other.json
    run -1 gpu-hook check --host other.json app
}

@test "a node with a GPU that its labels do not describe is unknown, and fails --strict" {
    {
        our_node ampere 86 550.54.14 12.4
        node bare | jq '.status.capacity."amd.com/gpu" = "1"'
        our_node broken 86 none 12.4
        node driver-down feature.node.kubernetes.io/pci-0302_10de.present=true
    } | node_list >nodes.json
    run -0 gpu-hook check --host nodes.json app
    assert_line -n 0 "app is not known to run on 3 of 4 hosts"
    assert_line "amd.com/gpu, not judged: bare"
    assert_line --partial "not judged: the node may have a GPU, going by its resource amd.com/gpu,"
    run -1 gpu-hook check --strict --json --host nodes.json app
    assert_regex "$(jq -r '.[2].not_judged' <<<"$output")" "labels make no sense"
    assert_equal "$(jq -r '.[3] | .host + " " + .verdict' <<<"$output")" "driver-down unknown"
}

# with_capacity NAME RESOURCE COUNT
with_capacity() {
    node "$1" | jq --arg name "$2" --arg count "$3" '.status.capacity[$name] = $count'
}

@test "a node that may have a GPU is never left out, and a network card is no GPU" {
    {
        for resource in aliyun.com/gpu-mem volcano.sh/vgpu-number nvidia.com/{gpu,mig-1g.5gb,GA102GL_A10} amd.com/cpx_nps4 squat.ai/dri; do
            with_capacity "gpu-$resource" "$resource" 0
        done
        for label in amd.com/gpu.family=AI eks.amazonaws.com/instance-gpu-name=x9 kubernetes.azure.com/accelerator=nvidia \
            node.kubernetes.io/instance-type={g9z.xlarge,L4-1-24G,Standard_NV6} node-role.kubernetes.io/gpu= \
            node.kubernetes.io/instance-type={a2-highgpu-1g,g2-standard-8,ecs.gn7i-c8g1.2xlarge,VM.GPU.A10.1,g6.xlarge.4} \
            hardware-type=NVIDIAGPU agentpool=gpupool aliyun.accelerator/nvidia_name=NVIDIA-L20D \
            feature.node.kubernetes.io/pci-{10de,0380_1002}.present=true; do
            node "gpu-$label" "$label"
        done
        node gpu-tainted | jq '.spec.taints = [{key: "nvidia.com/gpu", effect: "NoSchedule"}]'
        node gpu-tainted-by-value | jq '.spec.taints = [{key: "sku", value: "gpu", effect: "NoSchedule"}]'
        node gpu-hami | jq '.metadata.annotations."hami.io/node-nvidia-register" = "GPU-1,10,40960,100,NVIDIA-A100,0,true"'
        for resource in nvidia.com/{hostdev,sriov_rdma_a,mlnxnics,ib0,bf_sf} amd.com/nic aws.amazon.com/neuron; do
            with_capacity "plain-$resource" "$resource" 8
        done
        for label in karpenter.azure.com/sku-gpu-count=0 nvidia.com/gpu.present=false \
            cloud.google.com/gke-tpu-accelerator=tpu-v5p-slice node.kubernetes.io/instance-type={m5.large,g1-small} \
            node.kubernetes.io/instance-type={ecs.g7.xlarge,g4s.kube.medium,g6-standard-4} no-gpu=true \
            alpha.eksctl.io/cluster-name=gpu gpu.coreweave.cloud/driver-version=580.105.08-0ubuntu1 \
            feature.node.kubernetes.io/pci-{15b3,0200_10de,0300_1a03}.present=true; do
            node "plain-$label" "$label"
        done
    } | node_list >nodes.json
    run -1 gpu-hook check --strict --json --driver 570 --host nodes.json app
    assert_equal "$(jq -c 'map([.host, .verdict])' <<<"$output")" \
        "$(jq -c '[.items[].metadata.name | select(startswith("gpu-")) | [., "unknown"]]' nodes.json)"
}

@test "the nodes of GKE, EKS and AKS are judged by their own labels, with --driver where they state none" {
    {
        node gke cloud.google.com/gke-accelerator=nvidia-tesla-t4 |
            jq '.metadata.annotations."cloud.google.com/cuda.driver-version.full" = "580.126.20"'
        node eks-auto eks.amazonaws.com/instance-gpu-{name=l4,count=4}
        node eks-group node.kubernetes.io/instance-type=g5.12xlarge
        node aks node.kubernetes.io/instance-type=Standard_NC24ads_A100_v4 kubernetes.azure.com/accelerator=nvidia
        node amd amd.com/gpu.product-name=AMD_Instinct_MI300X_OAM
    } | node_list >nodes.json
    cells() { gpu-hook check --json --host nodes.json "$@" app | jq -r 'map(.outcome) | join(", ")'; }
    assert_equal "$(cells)" "cannot run, unknown, unknown, unknown, cannot run"
    assert_equal "$(cells --driver 570)" "cannot run, runs, runs, cannot run, cannot run"
    run -1 gpu-hook check --host nodes.json app
    assert_output --partial "no label of the node states its driver"
    run -1 gpu-hook check --host nodes.json --driver 570 app
    assert_line -n 1 --regexp '^ +A10G, 570 +A100, 570 +L4, 570 +MI300X +T4, 580$'
}

@test "the nodes of CoreWeave, Alibaba and SageMaker are judged, and an unknown GPU's column is named by its machine" {
    {
        node coreweave gpu.nvidia.com/class=A100_NVLINK_80GB gpu.coreweave.cloud/driver-version=580.105.08-0ubuntu1
        node alibaba aliyun.accelerator/nvidia_name=NVIDIA-A10
        node sagemaker node.kubernetes.io/instance-type=ml.g4dn.xlarge
        node radeon node.kubernetes.io/instance-type=g4ad.xlarge
    } | node_list >nodes.json
    run -1 gpu-hook check --host nodes.json --driver 570 app
    assert_line -n 1 --regexp '^ +A10, 570 +A100, 580 +T4, 570 +g4ad.xlarge, not judged$'
    assert_line -n 2 --regexp '^app +runs +cannot run +cannot run +unknown$'
}

@test "a node that offers more GPUs than NVIDIA's labels describe does not pass by the one kind that they name" {
    # cells OFFERED [FILTER]: of a node whose labels count two A10.
    cells() {
        nvidia_node mixed NVIDIA-A10 8 6 23028 | jq --arg count "$1" ".status.capacity.\"nvidia.com/gpu\" = \$count | ${2:-.}" |
            gpu-hook check --json --host - app | jq -r 'map(.host + ": " + .outcome) | join(", ")'
    }
    assert_equal "$(cells 2)" "mixed: runs"
    assert_equal "$(cells 3)" "mixed: runs, the other GPUs of mixed: unknown"
    assert_equal "$(cells 8 '.metadata.labels."nvidia.com/gpu.replicas" = "4"')" "mixed: runs"
    assert_equal "$(cells 12 '.metadata.labels."nvidia.com/gpu.replicas" = "4"')" "mixed: runs, the other GPUs of mixed: unknown"
    assert_equal "$(cells 20 '.metadata.annotations."hami.io/node-nvidia-register" = "GPU-1,10"')" "mixed: runs"
}

@test "a part of a fleet never passes for the whole" {
    our_node ampere 86 550.54.14 12.4 | node_list | jq '.metadata.continue = "eyJ2Ijo"' >page.json
    run -3 gpu-hook check --host page.json app
    assert_output --partial "only one page"
    mkdir -p fleet/west fleet/.git
    our_node ampere 86 550.54.14 12.4 >fleet/east.json
    our_node turing 75 550.54.14 12.4 >fleet/west/nodes.json
    echo "# Our hosts" | tee fleet/README.md >fleet/.git/other.json
    run -1 gpu-hook check --host fleet app
    assert_line -n 0 "app cannot run on 1 of 2 hosts"
    for row in "nodes.YAML|items: []" "nodes|{}" "nodes.txt|apiVersion: v1" "nodes.txt|NAME   STATUS" $'nodes.gz|\x1f\x8b'; do
        echo "${row#*|}" >"fleet/${row%|*}"
        run -3 gpu-hook check --host fleet app
        assert_output --partial "fleet/${row%|*} may hold hosts"
        rm "fleet/${row%|*}"
    done
}

@test "--gpu takes products' names as people type them, and knows their brand and memory" {
    run -1 gpu-hook check --gpu 'a10,Tesla T4; rtx4090' --gpu 'NVIDIA A100-SXM4-80GB,3080 Ti' --driver 550 app
    assert_line -n 1 --regexp '^ +3080 Ti, 550 +A10, 550 +A100, 550 +RTX 4090, 550 +T4, 550$'
    assert_line -n 2 --regexp '^app +runs +runs +cannot run +runs +cannot run$'
    cells() { gpu-hook check --json --driver 550 "$@" app | jq -r 'map(.findings[0].id // .outcome) | join(", ")'; }
    assert_equal "$(cells --gpu A10,RTX3090 --env GPU_HOOK_REQUIRE=brand=geforce)" "require-brand, runs"
    assert_equal "$(cells --gpu 'A40,rtx 3080 10 GB,rtx3080,rtx4090 laptop' --env 'GPU_HOOK_REQUIRE=memory>=12G')" \
        "runs, require-memory, require-unchecked, require-unchecked"
    assert_equal "$(cells --gpu 'NVIDIA A100-SXM4-40GB MIG 1g.5gb,A100 40GB' --env 'GPU_HOOK_REQUIRE=memory>=80G')" \
        "require-unchecked, require-memory"
    run gpu-hook check --json --driver 580 app --gpu \
        'NVIDIA B300 SXM6 AC,NVIDIA H20-3e,RTX4090D,NVIDIA GeForce RTX 2070 Super with Max-Q Design,NVIDIA GeForce RTX 2050'
    assert_equal "$(jq -r 'map(.gpus[0].sm) | join(" ")' <<<"$output")" "103 90 89 75 86"
    # The laptop's RX 6800M is gfx1031, and the card gfx1030.
    run -2 gpu-hook check --gpu 'RX 6800 laptop' app
    run -2 gpu-hook check --gpu rtx6000 --driver 550 app
    assert_output --partial "similar names: Quadro RTX 6000, RTX A6000, RTX 6000 Ada, RTX PRO 6000;"
    run -2 gpu-hook check --gpu H1OO --driver 550 app
    assert_output --regexp "similar names: .*H100"
    run -2 gpu-hook check --gpu T4 app
    assert_output --partial "needs --driver"
    run -2 gpu-hook check --gpu , --driver 550 app
}

@test "a node of another system or processor is unknown, while any count of GPUs is judged" {
    {
        CPU=ppc64le our_node power 86 550.54.14 12.4
        our_node many 86 550.54.14 12.4 | jq '.metadata.labels."feature.node.kubernetes.io/gpu-hook.gpus" = "4000000000"'
        our_node windows 86 550.54.14 12.4 | jq '.metadata.labels."kubernetes.io/os" = "windows"'
    } | node_list >nodes.json
    run -1 gpu-hook check --strict --json --host nodes.json app
    assert_equal "$(jq -r 'map(.outcome) | join(" ")' <<<"$output")" "unknown runs unknown"
    assert_output --partial "the node is ppc64le"
}

@test "a fleet's file that is empty of GPUs, of something else, or not UTF-8 says so" {
    node control-plane | node_list >nodes.json
    run -3 gpu-hook check --host nodes.json app
    assert_output --partial "nodes.json: none of its 1 nodes has a GPU"
    node pod | jq '.kind = "Pod"' | node_list >pods.json
    run -3 gpu-hook check --host pods.json app
    assert_output --partial "it has a Pod, and only nodes were expected"
    our_node ampere 86 550.54.14 12.4 >node.json
    iconv -t UTF-16 node.json >wide.json
    for option in --host --config; do
        run -3 gpu-hook check $option wide.json app
        assert_output --regexp "wide.json:.*save it as UTF-8"
    done
    for row in "|it is empty" "apiVersion: v1|kubectl needs" "NAME   STATUS|kubectl needs"; do
        run -3 gpu-hook check --host - app < <(printf %s "${row%|*}")
        assert_output --partial "${row#*|}"
    done
    run -3 gpu-hook check --host - app <wide.json
    assert_output --partial "it is UTF-16"
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' node.json; } >windows.json
    run -0 gpu-hook check --strict --host windows.json app
}

@test "inspect prints a nodeAffinity, and none for an image that is known to run nowhere" {
    SETTINGS='{"Env": ["NVIDIA_REQUIRE_CUDA=cuda>=12.4"], "Cmd": ["/opt/app/run"]}' layout_make app base.tar app.tar
    run -0 gpu-hook inspect app
    assert_line '            - {key: feature.node.kubernetes.io/gpu-hook.sm.min, operator: In, values: ["86", "89"]}'
    assert_line '            - {key: feature.node.kubernetes.io/gpu-hook.cuda.number, operator: Gt, values: ["12039"]}'
    assert_equal "$(gpu-hook inspect --json app | jq .node_affinity)" \
        "$(gpu-hook inspect --json --affinity gpu-hook app | jq .affinity.nodeAffinity)"
    layout_make plain base.tar
    run -1 gpu-hook inspect --affinity nvidia plain
    assert_output --partial "there is no nodeAffinity"
    run -2 gpu-hook inspect --affinity amd app
}
