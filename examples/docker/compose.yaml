# IMAGE=ubuntu:24.04 docker compose run --rm worker
services:
  worker:
    image: ${IMAGE:-ubuntu:24.04}
    command: nvidia-smi
    network_mode: none
    environment:
      GPU_HOOK_REQUIRE: ${REQUIRE:-cuda>=12,sm>=70}
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              device_ids: ["0"]
              capabilities: [gpu]
