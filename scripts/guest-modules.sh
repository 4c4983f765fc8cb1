# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Loading modules in the guest. STACK is madcore (the default) or stock, and so is
# UMAD, which chooses ib_umad apart from ib_core and defaults to the same.

STACK=${STACK:-madcore}

if [ ! -f /out/command ] || [ ! -d /madcore ]; then
	echo "This loads kernel modules, so it runs only in the guest: see scripts/guest." >&2
	exit 1
fi

# origin_of MODULE: madcore, stock, or none if it is not loaded. Ours alone have a version.
origin_of() {
	if [ ! -d "/sys/module/$1" ]; then
		echo none
	elif [[ -f /sys/module/$1/version && $(<"/sys/module/$1/version") == madcore* ]]; then
		echo madcore
	else
		echo stock
	fi
}

# Which ib_core is loaded.
core_in_use() {
	origin_of ib_core
}

# load_ours NAME [PARAMETER=value...]
load_ours() {
	local file=/modules/$1.ko needed

	[ -f "$file" ] || file=/modules/tests/$1.ko
	# The ib_* modules are for the caller to choose.
	needed=$(modinfo -F depends "$file") || return
	for needed in ${needed//,/ }; do
		[[ $needed != ib_* && ! -d /sys/module/$needed ]] || continue
		if [ -f "/modules/tests/$needed.ko" ]; then
			load_ours "$needed"
		else
			modprobe "$needed"
		fi || return
	done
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

# Has modprobe take the ib_core that STACK names for a driver that needs one. On a host,
# packaging/load does that; here the kernel's module tree is read-only.
prefer_our_core() {
	[ "$STACK" = madcore ] || return 0
	mkdir -p /run/modprobe.d &&
		echo 'install ib_core insmod /modules/ib_core.ko' >/run/modprobe.d/madcore.conf
}

# Which ib_umad is loaded: madcore, stock or none.
umad_in_use() {
	origin_of ib_umad
}

# load_umad [PARAMETER=value...]: the ib_umad that UMAD names, after load_core.
load_umad() {
	local wanted=${UMAD:-$STACK}

	case $wanted in
	madcore)	load_ours ib_umad "$@" ;;
	stock)		modprobe ib_umad "$@" ;;
	*)		echo "UMAD must be madcore or stock, not '$wanted'" >&2 ;;
	esac
	[ "$(umad_in_use)" = "$wanted" ]
}

# load_adapters: ib_madsim, and the real drivers if HCA is mlx5. After load_core.
load_adapters() {
	[ "${HCA-}" != mlx5 ] || modprobe mlx5_ib || return
	[ -d /sys/module/ib_madsim ] || load_ours ib_madsim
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
