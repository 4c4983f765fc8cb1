# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian packages unpacked into the cache, never installed.
#
# apt runs with the host's mirrors and keys but with a state of its own for each
# suite, so it needs no privilege, and no maintainer script ever runs.

# private_apt TOOL ARGUMENT...: in the suite of the last debian_update.
private_apt() {
	local tool=$1

	shift
	"$tool" -o "Dir::State=$APT_STATE" -o "Dir::State::status=$APT_STATE/status" \
		-o "Dir::State::lists=$APT_STATE/lists" -o "Dir::Cache=$APT_STATE/cache" \
		-o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" \
		-o APT::Install-Recommends=false "${APT_OPTIONS[@]}" "$@"
}

update_state() {
	APT_STATE=$CACHE/apt/$1
	mkdir -p "$APT_STATE/lists/partial" "$APT_STATE/cache"
	touch "$APT_STATE/status"
	(flock 9 && private_apt apt-get -qq update) 9>"$APT_STATE/update.lock" ||
		say "Not every package list could be updated"
}

# host_mirror LABEL: where the host's sources have that archive.
host_mirror() {
	# shellcheck disable=SC2016 # apt's variable
	private_apt apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "the apt sources of this host have no mirror of $1" \
		    "They must include Debian's main and security archives."
}

# debian_update SUITE: bullseye, bookworm, trixie or trixie-backports.
debian_update() {
	local base=${1%-backports} list=$CACHE/apt/$1.list main security draft
	local options='arch=amd64 signed-by=/usr/share/keyrings/debian-archive-keyring.gpg'

	APT_OPTIONS=()
	update_state host
	main=$(host_mirror Debian)
	security=$(host_mirror Debian-Security)
	# Nobody signs its lists anew once its support has ended.
	[ "$1" != bullseye ] || options+=' check-valid-until=no'
	draft=$(mktemp "$list.XXXXXX")
	printf "deb [$options] %s main\n" \
		"$main $base" "$main $1" "$security $base-security" | uniq >"$draft"
	mv "$draft" "$list"

	APT_OPTIONS=(-o "Dir::Etc::SourceList=$list" -o Dir::Etc::SourceParts=/dev/null
		     -o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null
		     -o APT::Default-Release=)
	update_state "$1"
	[ "$1" = "$base" ] || APT_OPTIONS+=(-o "APT::Default-Release=$1")
}

# debian_dependency PACKAGE REGEX: the first dependency whose name matches.
debian_dependency() {
	private_apt apt-cache depends --important "$1" 2>/dev/null |
		awk -v want="$2" '$2 ~ want && !seen++ { print $2 } END { exit !seen }' ||
		die "Debian's ${APT_STATE##*/} has no package $1 that depends on $2"
}

debian_version() {
	private_apt apt-cache show --no-all-versions "$1" | sed -n 's/^Version: //p'
}

# Each package brings its own /bin and /lib, which may be links to /usr here.
unpack_downloads() {
	local dir=$1 file

	for file in "$dir"/.debs/*.deb; do
		dpkg-deb --fsys-tarfile "$file" | tar -xC "$dir" --no-same-owner --keep-directory-symlink
	done
	rm -r "$dir/.debs"
}

# merge_usr DIR: before anything is unpacked there.
merge_usr() {
	local name

	for name in bin lib lib32 lib64 sbin; do
		mkdir -p "$1/usr/$name"
		ln -s "usr/$name" "$1/$name"
	done
}

# debian_unpack DIR PACKAGE[=VERSION]...: just these packages.
debian_unpack() {
	local dir=$1

	shift
	mkdir -p "$dir/.debs"
	(cd "$dir/.debs" && logged download.log private_apt apt-get download "$@")
	unpack_downloads "$dir"
}

# debian_unpack_closure DIR PACKAGE...: these and all that they depend on.
debian_unpack_closure() {
	local dir=$1

	shift
	mkdir -p "$dir/.debs/partial"
	logged "$dir/.debs/download.log" private_apt apt-get -y --download-only \
		-o "Dir::Cache::archives=$dir/.debs" install "$@"
	unpack_downloads "$dir"
}
