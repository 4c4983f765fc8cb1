# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What tests/run takes for a failure. A copy of it runs with a scripted stand-in for QEMU.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

COPY=$OUT/copy

set_up() {
	mkdir -p "$COPY"/{scripts,tests/one} && cp "$TOP/tests/run" "$COPY/tests" &&
		cp "$TOP/scripts/common.sh" "$COPY/scripts" &&
		cp "$TOP/tests/runner/guest" "$COPY/scripts" && ln -s /bin/true "$COPY/scripts/build-for" &&
		echo 'only 6.12' >"$COPY/tests/one/runs"
}

# ends STATUS SUMMARY FATE...: having booted once for each FATE, and no more.
ends() {
	local status=0

	printf '%s\n' "${@:3}" well >"$COPY/fates"
	BUILD=$COPY/build "$COPY/tests/run" >"$OUT/output" || status=$?
	cat "$OUT/output"
	[[ $status -eq $1 && $(tail -n 1 "$OUT/output") == "$2" && $(<"$COPY/fates") == well ]]
}

require "the runner is copied" set_up
check "a complete run passes" ends 0 '2 passed, 0 failed' well
check "a failed test fails" ends 1 '1 passed, 1 failed' failure
check "a run that stops before its plan fails" ends 1 '1 passed, 1 failed' short
check "so does one that ends badly after it" ends 1 '2 passed, 1 failed' complaint
check "skipped tests are not passed ones" ends 1 '0 passed, 0 failed, 1 skipped' skip
check "a boot that ran stale code is repeated" ends 0 '2 passed, 0 failed' stale stale well
check "but only twice" ends 1 '1 passed, 1 failed' stale stale stale
check "and not after a failed test" ends 1 '0 passed, 2 failed' failure-then-stale
check "nor for a breakpoint that is really there" ends 1 '1 passed, 1 failed' breakpoint
check "nor when another oops came first" ends 1 '1 passed, 1 failed' oops-then-stale
done_testing
