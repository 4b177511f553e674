# For .gitlab-ci.yml, after the job that pushes the image: fails when it cannot run on a host in fleet/.
# fleet/ holds `gpu-hook info --json` of each kind of host, or `kubectl get nodes -o json`.
gpu-check:
  stage: test
  image: registry.example.com/gpu-hook:latest # built from a Containerfile beside this file
  variables:
    REGISTRY_AUTH_FILE: /tmp/auth.json
  cache:
    key: gpu-hook
    paths: [.gpu-hook-cache]
    when: always
  script:
    - echo "$CI_REGISTRY_PASSWORD" | skopeo login --username "$CI_REGISTRY_USER" --password-stdin "$CI_REGISTRY"
    - gpu-hook check --strict --host fleet --cache-dir .gpu-hook-cache --junit gpu-hook.xml "docker://$CI_REGISTRY_IMAGE:$CI_COMMIT_SHA"
  artifacts:
    when: always
    reports:
      junit: gpu-hook.xml
