Name:           gpu-hook
Version:        @VERSION@
Release:        1%{?dist}
Summary:        OCI hook that gives containers the host's GPU stack
License:        LicenseRef-Not-Chosen
Source0:        %{name}-%{version}.tar.gz
ExclusiveArch:  x86_64 aarch64

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(jansson)
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libcap)
BuildRequires:  pkgconfig(libcrypto)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libprotobuf-c)
BuildRequires:  pkgconfig(libseccomp)
BuildRequires:  pkgconfig(yaml-0.1)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  /usr/bin/protoc-c
Suggests:       skopeo

%description
When a container asks for a GPU, gpu-hook checks what the image needs against
what the host has. It then adds the driver, the device nodes and, on request,
a CUDA toolkit; or it refuses, and says how to fix the problem.

It works with Docker, Podman, containerd and CRI-O. Installing it changes no
engine: run "gpu-hook setup ENGINE".

%prep
%autosetup

%build
%set_build_flags
%make_build

%install
%make_install PREFIX=%{_prefix}

%preun
if [ "$1" -eq 0 ]; then
    %{_bindir}/gpu-hook setup --undo all --if-unused
fi

%postun
if [ "$1" -eq 0 ]; then
    rm -rf /var/lib/gpu-hook
fi

%files
%doc README.md docs examples
%{_bindir}/gpu-hook*
%{_datadir}/gpu-hook/
%{_datadir}/bash-completion/completions/gpu-hook
%{_datadir}/zsh/site-functions/_gpu-hook
%{_mandir}/man1/gpu-hook*.1*
%{_mandir}/man5/gpu-hook-config.5*
%{_prefix}/lib/systemd/system/gpu-hook-*.service
%{_prefix}/lib/systemd/system/multi-user.target.wants/gpu-hook-*.service
%{_prefix}/lib/udev/rules.d/90-gpu-hook.rules
