# Kubernetes and etcd, from conda-forge.
download() {
    conda_unpack "$1" kubernetes-{node,server,client}=1.34 etcd
}
