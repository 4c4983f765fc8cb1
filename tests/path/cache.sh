# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The path cache and madctl path, with OpenSM's answers.

CACHING=madsim$ORDINARY/1

# hits COUNT WAY: a path to the far adapter takes so many answers from the cache.
hits() {
	local before

	before=$(mad_total path_cache_hit) && prints '^4$' ask "$2" "$ORDINARY" ordinary far 0:00 &&
		(($(mad_total path_cache_hit) - before == $1))
}

keeps_answers() {
	madctl set "$CACHING" cache_paths on && hits 0 sa && hits 1 sa && hits 1 sa
}

lists_paths() {
	prints "^$CACHING dgid ${GID[far]} dlid ${LID[far]} sgid ${GID[ordinary]} slid ${LID[ordinary]} pkey 0xffff sl 0 .* mtu 2048 .* hits 2 expires_ms [1-9]" \
		madctl path && gives '' madctl path lid "${LID[sm]}" &&
		gives "${LID[far]}" jq '.[].dlid' <(madctl -j path show "$CACHING" lid "${LID[far]}")
}

is_for_administrators() {
	complains CAP_NET_ADMIN setpriv --reuid 7 madctl path &&
		complains CAP_NET_ADMIN setpriv --reuid 7 madctl path flush &&
		gives '' unshare --net madctl path
}

flushes() {
	prints "^$CACHING flushed 1$" madctl path flush "$CACHING" && gives '' madctl path && hits 0 sa
}

a_new_sm_empties_it() {
	hits 1 get && restart_sm FALSE && eventually gives '' madctl path
}

check "by default no path is kept" eval 'hits 0 sa && hits 0 sa'
check "with cache_paths, the SA is asked once" keeps_answers
check "madctl path lists what is kept" lists_paths
check "but only for an administrator" is_for_administrators
check "madctl path flush forgets it" flushes
check "so does the port when OpenSM starts again" a_new_sm_empties_it
require "the cache is turned off" madctl set "$CACHING" cache_paths inherit
