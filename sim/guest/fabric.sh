# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A simulated fabric in the guest. Source this after loading ib_core.
#
# HCA chooses the adapters: madsim, the software HCA, or mlx5, the modelled ConnectX. Number N
# is called madsimN or mlx5_N. Every function returns non-zero, with a message, if it fails.
# State is kept in files, so any shell may call them.

HCA=${HCA:-madsim}
HCA_NAME=${HCA/mlx5/mlx5_}
FABRIC_STATE=/run/fabric
FABRIC_LOGS=/out/fabric
# Seconds. The guest is emulated, so this only bounds the wait for a failure.
FABRIC_PATIENCE=${FABRIC_PATIENCE:-120}

fabric_error() {
	echo "error: $*" >&2
	return 1
}

# nap MILLISECONDS: starts no process, which is what takes an emulated guest's time.
nap() {
	local seconds

	printf -v seconds '%d.%03d' $(($1 / 1000)) $(($1 % 1000))
	[ -p /run/nap ] || mkfifo /run/nap
	read -r -t "$seconds" <>/run/nap || true
}

# eventually COMMAND...: until it succeeds. Shows its last attempt's output.
eventually() {
	local deadline=$((SECONDS + FABRIC_PATIENCE)) output pause=100

	until output=$("$@" 2>&1); do
		if ((SECONDS >= deadline)); then
			echo "$output" >&2
			fabric_error "gave up after $FABRIC_PATIENCE s on: $*"
			return
		fi
		# Ever longer, so that asking leaves the CPU to what is waited for.
		nap $pause
		pause=$((pause < 700 ? pause * 3 / 2 : 1000))
	done
	[ -z "$output" ] || echo "$output"
}

# fabric_spawn NAME COMMAND...: in the background, with its output in NAME.out.
fabric_spawn() {
	[[ -d $FABRIC_STATE && -d $FABRIC_LOGS ]] || mkdir -p $FABRIC_STATE $FABRIC_LOGS
	# The child may be slow to do it, and the caller would read an earlier NAME's output.
	: >"$FABRIC_LOGS/$1.out"
	setsid "${@:2}" <&0 >"$FABRIC_LOGS/$1.out" 2>&1 &
	echo $! >"$FABRIC_STATE/$1.pid"
	disown
}

fabric_has_ended() {
	[ ! -f "$FABRIC_STATE/$1.pid" ] || [ ! -d "/proc/$(<"$FABRIC_STATE/$1.pid")" ]
}

# fabric_end NAME [SIGNAL]: end what fabric_spawn started, and wait for that.
fabric_end() {
	fabric_has_ended "$1" || kill -s "${2:-TERM}" "$(<"$FABRIC_STATE/$1.pid")"
	eventually fabric_has_ended "$1" && rm -f "$FABRIC_STATE/$1.pid"
}

fabric_ready_or_ended() {
	"${@:2}" || fabric_has_ended "$1"
}

# fabric_await NAME COMMAND...: like eventually, but gives up when NAME ends.
fabric_await() {
	eventually fabric_ready_or_ended "$@" && ! fabric_has_ended "$1" && return
	tail -n 15 "$FABRIC_LOGS/$1".* >&2
	fabric_error "$1 did not get ready"
}

# fabric_use DIR: take what sim/topologies/import wrote there.
fabric_use() {
	mkdir -p $FABRIC_STATE && cp "$1"/{net,hosts,size} $FABRIC_STATE
}

# fabric_use_fat_tree [NODES]
fabric_use_fat_tree() {
	local tree

	tree=$(/madcore/sim/topologies/fat-tree "$@") &&
		/madcore/sim/topologies/import - $FABRIC_STATE <<<"$tree"
}

# fabric_size nodes|switches|ports|cables
fabric_size() {
	local -A size

	read -r 'size[nodes]' 'size[switches]' 'size[ports]' 'size[cables]' <$FABRIC_STATE/size &&
		echo "${size[$1]}"
}

# How many HCAs the topology has places for.
fabric_places() {
	wc -l <$FABRIC_STATE/hosts
}

# fabric_node N, fabric_neighbour N: ibsim's IDs of HCA N's node and of its switch.
fabric_node() {
	awk -v n="$1" 'NR == n + 1 { print $1 }' $FABRIC_STATE/hosts
}

fabric_neighbour() {
	awk -v n="$1" 'NR == n + 1 { print $2 }' $FABRIC_STATE/hosts
}

# fabric_port N FILE: an attribute of HCA N's port, from sysfs.
fabric_port() {
	echo "$(<"/sys/class/infiniband/$HCA_NAME$1/ports/1/$2")"
}

fabric_lid() {
	echo $(($(fabric_port "$1" lid)))
}

fabric_guid() {
	local gid

	gid=$(fabric_port "$1" gids/0) && gid=${gid//:/} && echo "0x${gid:16}"
}

# fabric_port_is N DOWN|INIT|ARMED|ACTIVE
fabric_port_is() {
	[[ $(fabric_port "$1" state) == *": $2" ]]
}

# fabric_counter N NAME: one of the bridge's counters.
fabric_counter() {
	[[ $'\n'$(madsim-bridge counters "$HCA_NAME$1") =~ $'\n'$2[[:blank:]]+([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

# fabric_console COMMAND: for ibsim, as in 'Unlink "H-0200000003000200"'. It
# takes effect a moment later, and any output goes to ibsim.out.
fabric_console() {
	if fabric_has_ended ibsim; then
		fabric_error "ibsim is not running"
	else
		echo "$*" >$FABRIC_STATE/console
	fi
}

fabric_start_ibsim() {
	rm -f $FABRIC_STATE/console
	mkfifo $FABRIC_STATE/console || return
	# Holding both ends, ibsim never sees its console close.
	fabric_spawn ibsim ibsim --start --Nodes "$(fabric_size nodes)" \
		--Switches "$(fabric_size switches)" --Ports "$(fabric_size ports)" \
		$FABRIC_STATE/net <>$FABRIC_STATE/console
	# The last socket that it opens.
	fabric_await ibsim grep -q '@sim:out9' /proc/net/unix
}

fabric_start_bridge() {
	load_adapters || return
	rm -f /run/madsim-bridge
	fabric_spawn bridge madsim-bridge serve </dev/null
	fabric_await bridge test -S /run/madsim-bridge
}

# fabric_plug N [mlx5-vf]
fabric_plug() {
	if (($1 < $(fabric_places))); then
		madsim-bridge plug "$HCA_NAME$1" "$(fabric_node "$1")" "${2:-$HCA}"
	else
		fabric_error "the topology has places for only $(fabric_places) HCAs"
	fi
}

# fabric_fault N FAULT: see madsim-bridge.
fabric_fault() {
	madsim-bridge fault "$HCA_NAME$1" "$2"
}

# fabric_start COUNT: ibsim with COUNT HCAs, and no subnet manager yet.
fabric_start() {
	local n

	[ -d /sys/module/ib_core ] || fabric_error "load ib_core first" || return
	# shellcheck disable=SC2119 # no module parameters
	[ -d /sys/module/ib_umad ] || load_umad || fabric_error "ib_umad did not load" || return
	fabric_start_ibsim && fabric_start_bridge || return
	for ((n = 0; n < $1; n++)); do
		fabric_plug $n || return
	done
}

# fabric_start_sm N [OPENSM-ARG...]: on HCA N, named smN, with its log in smN.log.
fabric_start_sm() {
	local dir=$FABRIC_STATE/sm$1

	mkdir -p "$dir"
	rm -f "$FABRIC_LOGS/sm$1.log"
	OSM_TMP_DIR=$dir OSM_CACHE_DIR=$dir fabric_spawn "sm$1" opensm \
		--config /madcore/sim/guest/opensm.conf --guid "$(fabric_guid "$1")" \
		--log_file "$FABRIC_LOGS/sm$1.log" "${@:2}" </dev/null
}

# fabric_await_sm N TEXT: until the SM on HCA N has logged TEXT. Large fabrics take longer.
fabric_await_sm() {
	FABRIC_PATIENCE=$((FABRIC_PATIENCE + $(fabric_size nodes))) \
		fabric_await "sm$1" grep -qsF "$2" "$FABRIC_LOGS/sm$1.log"
}

# fabric_up COUNT: fabric_start, then OpenSM on HCA 0 as far as SUBNET UP.
fabric_up() {
	fabric_start "$1" && fabric_start_sm 0 && fabric_await_sm 0 'SUBNET UP'
}

# Subnet managers go first: one whose device is gone logs errors without pause.
fabric_stop() {
	local file

	for file in "$FABRIC_STATE"/sm*.pid; do
		[ ! -f "$file" ] || fabric_end "$(basename "$file" .pid)" || return
	done
	fabric_end bridge && fabric_end ibsim
}
