# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Loading modules in the guest. STACK is madcore (the default) or stock.

STACK=${STACK:-madcore}

if [ ! -f /out/command ] || [ ! -d /madcore ]; then
	echo "This loads kernel modules, so it runs only in the guest: see scripts/guest." >&2
	exit 1
fi

# Which ib_core is loaded: madcore, stock or none. Ours alone has a version.
core_in_use() {
	if [ ! -d /sys/module/ib_core ]; then
		echo none
	elif grep -qs '^madcore' /sys/module/ib_core/version; then
		echo madcore
	else
		echo stock
	fi
}

# load_ours NAME [PARAMETER=value...]
load_ours() {
	local file=/modules/$1.ko

	[ -f "$file" ] || file=/modules/tests/$1.ko
	insmod "$file" "${@:2}"
}

# load_core [PARAMETER=value...]: the ib_core that STACK names. Modules that
# modprobe loads afterwards use it.
load_core() {
	case $STACK in
	madcore)	load_ours ib_core "$@" ;;
	stock)		modprobe ib_core "$@" ;;
	*)		echo "STACK must be madcore or stock, not '$STACK'" >&2 ;;
	esac
	[ "$(core_in_use)" = "$STACK" ]
}

# unload_module NAME: after everything that uses it.
unload_module() {
	local holder

	[ -d "/sys/module/$1" ] || return 0
	for holder in "/sys/module/$1/holders"/*; do
		[ ! -e "$holder" ] || unload_module "${holder##*/}" || return
	done
	rmmod "$1"
}
