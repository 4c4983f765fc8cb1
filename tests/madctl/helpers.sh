# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Judging madctl, on the host or in the guest.

# exits STATUS TEXT COMMAND...: with TEXT on its standard error.
exits() {
	local errors status=0

	errors=$("${@:3}" 2>&1 >/dev/null) || status=$?
	echo "${*:3}: status $status: $errors"
	[[ $status -eq $1 && $errors == *"$2"* ]]
}

# rejects WORD ARG...: madctl ARG... is bad usage, and the message names WORD.
rejects() {
	exits 2 "'$1'" madctl "${@:2}"
}

# completes "WORD..." TYPED...: the last of TYPED is being completed.
completes() {
	local COMP_WORDS=(madctl "${@:2}") COMP_CWORD=$(($# - 1)) COMPREPLY

	_madctl madctl "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	gives "$1" echo "${COMPREPLY[@]}"
}
