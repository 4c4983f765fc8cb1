# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What a kernel's release name tells: its series, and where its source is.

# Those that have been booted and have carried MADs: see Documentation/kernels.rst.
TESTED_SERIES=(5.10 5.15 6.1 6.8 6.12 7.3 el9-570)
# What "madcore-modules fetch-source" has kept, in a folder for each release.
FETCHED_SOURCES=/var/cache/madcore

# series_of RELEASE: such as 6.12. The RHEL family keeps its upstream version while it
# replaces the RDMA core, so there a series is a minor release, known by its build number.
series_of() {
	if [[ $1 =~ ^[0-9.]+-([0-9]+)(\.[0-9.]+)?\.(el[0-9]+)(_[0-9]+)?(\.|$) && $1 != *.elrepo.* ]]; then
		echo "${BASH_REMATCH[3]}-${BASH_REMATCH[1]}"
	elif [[ $1 =~ ^[0-9]+\.[0-9]+ ]]; then
		echo "${BASH_REMATCH[0]}"
	fi
}

is_rhel_kernel() {
	[[ $(series_of "$1") == el* ]]
}

is_ubuntu() {
	[[ " $(os_release ID) $(os_release ID_LIKE) " == *" ubuntu "* ]]
}

# require_tested RELEASE SERIES: a new kernel can build and load, and yet serve no port.
require_tested() {
	case ${UNTESTED_KERNEL:-no} in
	yes)	return ;;
	no)	;;
	*)	die "UNTESTED_KERNEL must be yes or no, not '$UNTESTED_KERNEL'" ;;
	esac
	[[ " ${TESTED_SERIES[*]} " == *" ${2:-none} "* ]] ||
		die "Linux $1 is not supported: madcore has not been tested on its series" \
		    "The tested series are ${TESTED_SERIES[*]}." \
		    "To try it all the same, set UNTESTED_KERNEL=yes."
}

# source_package RELEASE: Debian's is linux-source-6.1, and Ubuntu's linux-source-6.8.0.
source_package() {
	local series

	series=$(series_of "$1")
	! is_ubuntu || series+=.0
	echo "linux-source-$series"
}

# default_source RELEASE
default_source() {
	local name

	name=/usr/src/$(source_package "$1")
	if [ -d "$FETCHED_SOURCES/$1" ] || is_rhel_kernel "$1"; then
		echo "$FETCHED_SOURCES/$1"
	elif is_ubuntu; then
		echo "$name.tar.bz2"
	else
		echo "$name.tar.xz"
	fi
}

# how_to_get_source RELEASE
how_to_get_source() {
	if is_rhel_kernel "$1"; then
		echo "Run madcore-modules fetch-source $1"
	else
		echo "Install $(source_package "$1") at the kernel's version"
	fi
}

# headers_package RELEASE
headers_package() {
	if is_rhel_kernel "$1"; then
		echo "kernel-devel-$1"
	else
		echo "linux-headers-$1"
	fi
}

# unpack_module FILE: to standard output, with its signature.
unpack_module() {
	case $1 in
	*.xz)	xz -dc "$1" ;;
	*.zst)	zstd -dc "$1" ;;
	*.gz)	gzip -dc "$1" ;;
	*)	cat "$1" ;;
	esac
}
