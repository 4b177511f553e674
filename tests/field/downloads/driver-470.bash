# The user space of Debian 12's legacy data-centre driver.
download() {
    debian_unpack "$1" bookworm libnvidia-tesla-470-{cuda1,ml1,ptxjitcompiler1,glcore,eglcore,glvkspirv} \
        lib{glx,egl}-nvidia-tesla-470-0 nvidia-tesla-470-smi
}
