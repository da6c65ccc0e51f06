# SPDX-License-Identifier: BSD-2-Clause OR GPL-2.0-only
# Build with packaging/build-rpm, which gives the version and makes the tarball.
# This has been built with rpmbuild on Debian 12 only: never on RHEL, and never installed. The
# names of the build requirements are unverified; some come from the CRB and EPEL repositories.

%{!?_unitdir: %global _unitdir /usr/lib/systemd/system}
# The library is one relocatable object with its inner symbols hidden, which LTO would undo.
%global _lto_cflags %{nil}

Name:           lndtrace
Version:        %{lnd_version}
Release:        1%{?dist}
Summary:        Trace, explain and rehearse failures of Lustre's RDMA network
License:        BSD-2-Clause OR GPL-2.0-only
Source0:        %{name}-%{version}.tar.gz

# RHEL 8's libbpf is too old. Its bpftool has the kernel's version number, so make checks that one.
BuildRequires:  clang >= 14
BuildRequires:  bpftool
BuildRequires:  gcc >= 8
BuildRequires:  glibc-devel >= 2.28
BuildRequires:  libbpf-devel >= 1.0
BuildRequires:  libarchive-devel >= 3.3.3
BuildRequires:  json-c-devel >= 0.13
BuildRequires:  libpcap-devel >= 1.9.1
BuildRequires:  libmicrohttpd-devel >= 0.9.59
BuildRequires:  libmnl-devel >= 1.0.4
BuildRequires:  uthash-devel >= 2.1
BuildRequires:  rdma-core-devel >= 28
BuildRequires:  libfabric-devel >= 1.9
BuildRequires:  elfutils-libelf-devel zlib-devel libyaml-devel ncurses-devel systemtap-sdt-devel
BuildRequires:  make lowdown help2man
Recommends:     openssh-clients librdmacm
Suggests:       libfabric
Suggests:       %{name}-dkms

%description
Shows why RDMA connections between Lustre nodes fail, live with eBPF or from
logs and captures, and rehearses failures with injected faults.

%package -n liblnd
Summary:        Userspace LNet node that speaks Lustre's o2ib protocol
Requires:       librdmacm.so.1()(64bit)
Suggests:       libfabric

%description -n liblnd
An LND core with Multi-Rail failover, over verbs, libfabric or a simulator.

%package -n liblnd-devel
Summary:        Headers and static library of liblnd
Requires:       liblnd%{?_isa} = %{version}-%{release}

%description -n liblnd-devel
What it takes to build programs with liblnd.

%package dkms
Summary:        Kernel module with which lndtrace fakes RDMA device events
BuildArch:      noarch
Requires:       dkms

%description dkms
The source of lndtrace_inject, which only host-wide faked faults need.

%prep
%setup -q

%build
export CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"
make %{?_smp_mflags} WERROR=

%install
make install PREFIX=%{_prefix} LIBDIR=%{_libdir} DESTDIR=%{buildroot}
rm %{buildroot}%{_datadir}/lndtrace/installed-files

%post -n liblnd -p /sbin/ldconfig
%postun -n liblnd -p /sbin/ldconfig

%preun
if [ "$1" = 0 ]; then
	systemctl disable --now lndtrace-export.service >/dev/null 2>&1 || :
fi

# On an upgrade the old package removes its module after the new one's post script has run.
%posttrans dkms
dkms install %{name}/%{version} || :

%preun dkms
dkms remove %{name}/%{version} --all || :

%files
%{_bindir}/lndtrace
%{_prefix}/lib/lndtrace
%{_unitdir}/lndtrace-export.service
%{_datadir}/lndtrace
%{_datadir}/bash-completion/completions/lndtrace
%{_mandir}/man[15]/*
%doc %{_datadir}/doc/lndtrace

%files -n liblnd
%license LICENSE LICENSE.GPL-2.0
%{_libdir}/liblnd.so.*

%files -n liblnd-devel
%{_includedir}/lnd
%{_libdir}/liblnd.so
%{_libdir}/liblnd.a
%{_libdir}/pkgconfig/lnd.pc
%{_mandir}/man7/*

%files dkms
%{_prefix}/src/%{name}-%{version}
