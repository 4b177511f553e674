# .github/workflows/image.yml: fails when the image cannot run on a host in fleet/.
# fleet/ holds `gpu-hook info --json` of each kind of host, or `kubectl get nodes -o json`.
name: image
on: [push, pull_request]
permissions:
  contents: read
jobs:
  gpu-check:
    runs-on: ubuntu-latest
    env:
      CHECKER: registry.example.com/gpu-hook:latest # built from a Containerfile beside this file
    steps:
      - uses: actions/checkout@v4
      - name: Build the image
        run: docker build -t app .
      # After the build, so that neither the cache nor the archive is in its context.
      - uses: actions/cache/restore@v4
        with:
          path: .gpu-hook-cache
          key: gpu-hook-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: gpu-hook-
      - name: Save the image, since the layers in a pipe cannot be skipped
        run: docker save -o image.tar app
      - name: Check it against the fleet
        run: docker run --rm --user "$(id -u)" -v "$PWD:/work" -w /work "$CHECKER" gpu-hook check --strict --host fleet --cache-dir .gpu-hook-cache --markdown gpu-hook.md image.tar
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: .gpu-hook-cache
          key: gpu-hook-${{ github.run_id }}-${{ github.run_attempt }}
      - name: Show the table
        if: ${{ always() && hashFiles('gpu-hook.md') != '' }}
        run: cat gpu-hook.md >>"$GITHUB_STEP_SUMMARY"
