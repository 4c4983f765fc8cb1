# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian packages unpacked into the cache, never installed.
#
# apt runs with the host's sources and keys but with a state of its own, so it
# needs no privilege, and no maintainer script ever runs.

APT_STATE=$CACHE/apt

# private_apt TOOL ARGUMENT...
private_apt() {
	local tool=$1

	shift
	"$tool" -o "Dir::State=$APT_STATE" -o "Dir::State::status=$APT_STATE/status" \
		-o "Dir::State::lists=$APT_STATE/lists" -o "Dir::Cache=$APT_STATE/cache" \
		-o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" \
		-o APT::Install-Recommends=false "$@"
}

debian_update() {
	[ "$(dpkg --print-architecture)" = amd64 ] || die "the test bed needs an amd64 host"
	mkdir -p "$APT_STATE/lists/partial" "$APT_STATE/cache"
	touch "$APT_STATE/status"
	(flock 9 && private_apt apt-get -qq update) 9>"$APT_STATE/update.lock" ||
		say "Not every package list could be updated"
}

# debian_dependency PACKAGE REGEX: the first dependency whose name matches.
debian_dependency() {
	private_apt apt-cache depends --important "$1" 2>/dev/null |
		awk -v want="$2" '$2 ~ want && !seen++ { print $2 } END { exit !seen }' ||
		die "apt knows no package $1 that depends on $2" \
		    "The apt sources must include bookworm and bookworm-security."
}

debian_version() {
	private_apt apt-cache show --no-all-versions "$1" | sed -n 's/^Version: //p'
}

unpack_downloads() {
	local dir=$1

	find "$dir/.debs" -name '*.deb' -print0 | xargs -0 -I {} dpkg-deb -x {} "$dir"
	rm -r "$dir/.debs"
}

# debian_unpack DIR PACKAGE[=VERSION]...: just these packages.
debian_unpack() {
	local dir=$1

	shift
	mkdir -p "$dir/.debs"
	(cd "$dir/.debs" && logged "$APT_STATE/download.log" private_apt apt-get download "$@")
	unpack_downloads "$dir"
}

# debian_unpack_closure DIR PACKAGE...: these and all that they depend on.
debian_unpack_closure() {
	local dir=$1

	shift
	mkdir -p "$dir/.debs/partial"
	logged "$APT_STATE/download.log" private_apt apt-get -y --download-only \
		-o "Dir::Cache::archives=$dir/.debs" install "$@"
	unpack_downloads "$dir"
}
