# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Shared by the scripts that run on the host.

# shellcheck disable=SC2034 # used by the scripts that source this file
TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
CACHE=${MADCORE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/madcore}
BUILD=$(realpath -m "${BUILD:-$TOP/build}")
PATH=$PATH:/usr/sbin:/sbin

# For Kbuild: more warnings, which are errors in all but the distribution's files.
# shellcheck disable=SC2016,SC2034 # for make to expand
STRICT_BUILD=(W=1 'CFLAGS_MODULE=$(if $(findstring /stock/,$@),,-Werror)')

# For every guest, and for one that boots a Debian root of its own.
# shellcheck disable=SC2034
KERNEL_ARGS='console=ttyS0 loglevel=5 oops=panic panic=-1 mitigations=off no_timer_check'
# An emulator translates a program again for each address at which it is loaded.
KERNEL_ARGS+=' norandmaps'
OWN_ROOT_ARGS='root=root rw rootfstype=9p init=/init'
OWN_ROOT_ARGS+=' rootflags=trans=virtio,version=9p2000.L,msize=262144,cache=loose'

# The guests' kernels: the Debian suite of each, and the package that names its headers.
# shellcheck disable=SC2034
declare -A GUEST_KERNELS=(
	[5.10]='bullseye linux-headers-amd64'
	[6.1]='bookworm linux-headers-amd64'
	[6.12]='bookworm linux-headers-6.12-amd64'
	[trixie]='trixie linux-headers-amd64'
	[newest]='trixie-backports linux-headers-amd64'
	[debug]=bookworm
	[own]=host
)

say() {
	printf '==> %s\n' "$*" >&2
}

# die MESSAGE [ADVICE...]: one line each.
die() {
	printf 'error: %s\n' "$1" >&2
	shift
	[ $# -eq 0 ] || printf '       %s\n' "$@" >&2
	exit 1
}

madcore_version() {
	sed -n 's/^MODULE_VERSION("madcore-\(.*\)");$/\1/p' "$TOP/init.c"
}

# os_release FIELD: empty if the host has none. Tests set OS_RELEASE.
os_release() (
	# shellcheck source=/dev/null
	. "${OS_RELEASE:-/etc/os-release}" 2>/dev/null || true
	echo "${!1-}"
)

# The code name of the host's Debian release; nothing on another distribution.
host_suite() {
	[ "$(os_release ID)" != debian ] || os_release VERSION_CODENAME
}

require_test_host() {
	[[ $(host_suite) =~ ^(bookworm|trixie)$ && $(uname -m) == x86_64 ]] ||
		die "the demo and the tests need Debian 12 or 13 on amd64, which this host is not" \
		    "A container or a virtual machine will do. The modules and the packages build" \
		    "on other hosts too: see Documentation/installing.rst."
}

# require_guest_kernel NAME
require_guest_kernel() {
	[[ $1 && ${GUEST_KERNELS[$1]-} ]] ||
		die "there is no kernel '$1'" \
		    "Choose 5.10, 6.1, 6.12, trixie, newest, debug, or own with KDIR and KSRC."
}

# logged FILE COMMAND...: keep the output for the case that COMMAND fails.
logged() {
	local log=$1

	shift
	"$@" >"$log" 2>&1 && return
	tail -n 30 "$log" >&2
	die "$1 failed" "The whole output is in $log."
}

# cached DIR RECIPE COMMAND...: have "COMMAND... DIR" fill DIR, unless DIR was
# completed before from the same RECIPE text. Safe to run concurrently, and to
# interrupt: the stamp is written last.
cached() {
	local dir=$1 stamp lock

	stamp=$(sha256sum <<<"$2")
	shift 2
	mkdir -p "$(dirname "$dir")"
	exec {lock}>"$dir.lock"
	flock "$lock"
	if [ "$(cat "$dir/.stamp" 2>/dev/null)" != "$stamp" ]; then
		rm -rf "$dir"
		mkdir "$dir"
		"$@" "$dir"
		echo "$stamp" >"$dir/.stamp"
	fi
	exec {lock}>&-
}
