# Debian 12's CUDA toolkit, which lies scattered over /usr. The static maths libraries are left out for their size.
download() {
    debian_unpack "$1" bookworm nvidia-cuda-toolkit nvidia-cuda-dev libcudart11.0 libcub-dev libthrust-dev libcu++-dev
    find "$1" -name '*.a' -size +8M -delete
}
