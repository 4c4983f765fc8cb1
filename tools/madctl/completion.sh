# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Bash completion for madctl(8).

# Offers the lines of standard input. Not compgen -W, which would expand a device's name.
_madctl_offer() {
	local word

	while IFS= read -r word; do
		if [[ $word && ${word,,} == "${1,,}"* ]]; then
			printf -v word %q "$word"
			COMPREPLY+=("$word")
		fi
	done
}

_madctl_ports() {
	local path device

	for path in /sys/class/infiniband/*/ports/*; do
		device=${path%/ports/*}
		[ ! -e "$path" ] || printf '%s/%s\n' "${device##*/}" "${path##*/}"
	done
}

# _madctl_words OBJECT PREVIOUS-WORD
_madctl_words() {
	local sections='port class agent timeouts sources all'
	local filters='class method attribute agent pid lid tid status'

	case $1:$2 in
	:*)
		printf '%s\n' agent capture check events failures help limit names path redirect set stats status top
		return ;;
	*:dev)
		_madctl_ports
		return ;;
	*:class | *:method | *:attribute | *:trap | *:type | *:producer)
		madctl names 2>/dev/null | awk -v kind="$2" '$1 == kind { print $2 }'
		return ;;
	*:id | *:pid | *:lid | *:gid | *:count | *:interval | *:buffer | *:subject | *:device_id | \
	*:oui | *:qpn | *:qkey | *:pkey | *:sl | *:tclass | *:flow | capture:agent | names:* | \
	*:tid | *:duration | *:since | *:timeout | *:uid | *:cgroup | *:smp | *:gs | failures:agent)
		return ;;
	capture:status | failures:status)
		echo error
		return ;;
	limit:limit)
		printf '%s\n' show add del
		return ;;
	path:path)
		printf '%s\n' show flush
		return ;;
	redirect:redirect)
		printf '%s\n' show flush add del offers
		return ;;
	set:set | set:show | set:*/*)
		madctl set 2>/dev/null | awk 'NF == 2 { print $1 }' ;;
	set:*)
		printf '%s\n' on off auto inherit
		return ;;
	esac

	_madctl_ports
	case $1 in
	agent)		echo id pid class subscribers ;;
	capture)	echo "$filters" sent received dropped failed count duration buffer ;;
	check)		echo timeout since ;;
	failures)	echo "$filters" ;;
	limit)		echo uid cgroup smp gs ;;
	events)		echo generic trap producer subject vendor device_id type lid gid count ;;
	path)		echo lid ;;
	redirect)	echo class oui lid gid qpn to qkey pkey sl tclass flow all ;;
	stats)		echo "$sections" ;;
	top)		echo "$sections" interval count ;;
	esac | tr ' ' '\n'
}

_madctl() {
	local current=$2 previous=$3 object='' i

	COMPREPLY=()
	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		-w | --write | --node-name-map)	((++i)) ;;
		-* | help)	;;
		*)		object=${object:-${COMP_WORDS[i]}} ;;
		esac
	done

	if [[ $previous == -w || $previous == --write || $previous == --node-name-map ]]; then
		compopt -o default
	elif [[ $current == -* ]]; then
		_madctl_offer "$current" < <(
			printf '%s\n' --help --json --pretty --version
			case $object in
			capture)		printf '%s\n' --write --print ;;
			check)			printf '%s\n' --prometheus --node-name-map ;;
			events)			echo --node-name-map ;;
			failures)		echo --follow ;;
			limit | redirect)	echo --save ;;
			set)			printf '%s\n' --save --load ;;
			stats)			echo --prometheus ;;
			esac
		)
	else
		_madctl_offer "$current" < <(_madctl_words "$object" "$previous")
	fi
}

complete -F _madctl madctl
