# SPDX-License-Identifier: GPL-2.0-only
# scripts/build-rpms makes the tarball.

Name:           madcore
Version:        0.1
Release:        1%{?dist}
Summary:        InfiniBand management datagram layer
License:        GPL-2.0-only
Source0:        madcore-%{version}.tar.gz

BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(json-c)
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libnl-genl-3.0)
BuildRequires:  pkgconfig(libpcap)
BuildRequires:  pkgconfig(ncursesw)

%description
madcore owns QP0 and QP1 of every InfiniBand port and shares them among kernel
clients, OpenSM and the diagnostics.

%package dkms
Summary:        InfiniBand management datagram layer - kernel modules
BuildArch:      noarch
Requires:       binutils
Requires:       cpio
Requires:       dkms >= 2.8.4
Requires:       keyutils
Requires:       kmod
Requires:       openssl
Requires:       tar
Requires:       util-linux
Requires:       xz
Recommends:     dnf-plugins-core
Recommends:     madcore-tools

%description dkms
This package builds ib_core and ib_umad with madcore in them, for each
installed kernel of a tested series whose kernel-devel package and source are
there too. Any other kernel keeps its stock modules.

%package tools
Summary:        InfiniBand management datagram layer - tools
Recommends:     infiniband-diags

%description tools
This package has madctl, which shows the agents, counters and fabric events of
madcore, changes its settings and captures its traffic, and madcore-report,
which checks a host on either layer so that the two can be compared.

%package -n libmadcore
Summary:        InfiniBand management datagram layer - shared library
License:        GPL-2.0-only OR BSD-2-Clause

%description -n libmadcore
This library gives programs the extensions of madcore to the umad devices.

%package -n libmadcore-devel
Summary:        InfiniBand management datagram layer - development files
License:        (GPL-2.0-only OR BSD-2-Clause) AND GPL-2.0-only WITH Linux-syscall-note
Requires:       libmadcore%{?_isa} = %{version}-%{release}
Recommends:     rdma-core-devel

%description -n libmadcore-devel
This package has the headers and manual pages of libmadcore.

%prep
%setup -q

%build
# The modules are built on the target, and the tools as they are installed.

%install
export CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}"
DESTDIR=%{buildroot} PREFIX=%{_prefix} LIBDIR=%{_libdir} KSRC= scripts/install install
# For hosts with dpkg, and for make uninstall.
rm -r %{buildroot}%{_sysconfdir} %{buildroot}%{_datadir}/initramfs-tools
rm -r %{buildroot}%{_datadir}/madcore
# rpm finds a library's symbols, and strips it, only if it is executable.
chmod +x %{buildroot}%{_libdir}/libmadcore.so.0.*

%pre dkms
if [ -e /etc/dpkg/dpkg.cfg.d/madcore ]; then
    echo 'madcore is already on this host, from "make install". Run "make uninstall" first.' >&2
    exit 1
fi
# An upgrade: only the old program knows the old version's builds.
[ "$1" -eq 1 ] || madcore-modules remove || :

%preun dkms
[ "$1" -ne 0 ] || madcore-modules remove --purge || [ -z "$(dkms status -m madcore)" ]

%posttrans dkms
madcore-modules sync --auto || :

# Kernels, kernel-devel and vendor stacks, in whatever order they come and go.
%transfiletriggerin dkms -- /lib/modules /usr/lib/modules /usr/src
madcore-modules sync --auto || :

%transfiletriggerpostun dkms -- /lib/modules /usr/lib/modules /usr/src
[ ! -x /usr/sbin/madcore-modules ] || madcore-modules sync --auto || :

%preun tools
[ "$1" -ne 0 ] || systemctl disable --now madcore-metrics.timer 2>/dev/null || :

%post -n libmadcore -p /sbin/ldconfig

%postun -n libmadcore -p /sbin/ldconfig

%files dkms
%license COPYING
%doc Documentation/installing.rst Documentation/kernels.rst
%{_sbindir}/madcore-modules
%{_mandir}/man8/madcore-modules.8*
%{_prefix}/lib/dracut/modules.d/90madcore
%{_prefix}/lib/kernel/install.d/50-dkms-madcore.install
%{_libexecdir}/madcore
%{_prefix}/lib/modprobe.d/zz-madcore.conf
%{_usrsrc}/madcore-%{version}

%files tools
%license COPYING
%{_sbindir}/madcore-report
%{_sbindir}/madctl
%{_prefix}/lib/systemd/system/madcore-metrics.*
%{_prefix}/lib/udev/rules.d/90-madcore.rules
%{_libexecdir}/madcore-tools
%{_datadir}/madcore-tools
%{_datadir}/bash-completion/completions/madctl
%{_mandir}/man8/madcore-report.8*
%{_mandir}/man8/madctl.8*

%files -n libmadcore
%license COPYING
%doc README.md
%{_libdir}/libmadcore.so.0*

%files -n libmadcore-devel
%{_includedir}/madcore.h
%{_includedir}/madcore
%{_libdir}/libmadcore.so
%{_libdir}/pkgconfig/libmadcore.pc
%{_mandir}/man3/madcore_*.3*
%{_mandir}/man7/libmadcore.7*

%changelog
* Wed Dec 30 2026 Madcore maintainers <maintainers@users.noreply.madcore.example> - 0.1-1
- First packages.
