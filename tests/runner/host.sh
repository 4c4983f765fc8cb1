# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What tests/run chooses, in which order, and what it takes for a failure. A copy of it
# runs a suite "one", with a scripted stand-in for QEMU.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

COPY=$OUT/copy
export JOBS=1
words=()

# With ROOT, scripts/guest asks nothing of the cache.
# shellcheck disable=SC2016 # for that script to expand
set_up() {
	mkdir -p "$COPY"/{bin,scripts,tests/{lib,one}} && cp "$TOP/tests/run" "$COPY/tests" &&
		cp "$TOP"/tests/lib/*.sh "$COPY/tests/lib" &&
		cp "$TOP/tests/runner/qemu" "$COPY/bin/qemu-system-x86_64" &&
		cp "$TOP/scripts/common.sh" "$COPY/scripts" &&
		cp "$TOP/scripts/guest" "$COPY/scripts/guest-real" &&
		install /dev/stdin "$COPY/scripts/guest" <<<'exec "$0-real" "$1" "$2" ROOT=/ "${@:3}"' &&
		ln -s /bin/true "$COPY/scripts/build-for" && : >"$COPY/tests/one/guest.sh"
}

runs_are() {
	printf '%s\n' "$@" >"$COPY/tests/one/runs"
}

# The lines of the suite's host.sh.
script_is() {
	printf '%s\n' ". $(printf %q "$COPY")/tests/lib/host.sh" "$@" done_testing >"$COPY/tests/one/host.sh"
}

# ends STATUS LAST-LINE FATE...: having booted once for each FATE, and no more.
ends() {
	local status=0

	printf '%s\n' "${@:3}" well >"$COPY/fates"
	: >"$COPY/boots"
	PATH=$COPY/bin:$PATH BUILD=$COPY/build "$COPY/tests/run" "${words[@]}" >"$OUT/output" 2>&1 ||
		status=$?
	cat "$OUT/output"
	# shellcheck disable=SC2053 # a pattern
	[[ $status -eq $1 && $(tail -n 1 "$OUT/output") == $2 && $(<"$COPY/fates") == well ]]
}

# given WORD COMMAND...: with that argument for the runner.
given() {
	local words=("$1")

	"${@:2}"
}

# says PATTERN COMMAND...: the runner printed such a line.
says() {
	"${@:2}" && grep -E -- "$1" "$OUT/output"
}

# boots RUN...: these pass, and started in this order.
boots() {
	ends 0 "$(($# * 2)) passed, 0 failed" "${@/*/well}" && diff <(printf '%s\n' "$@") "$COPY/boots"
}

# blames "RUN..." COMMAND...: just these have failures.
blames() {
	"${@:2}" && [ "$(sed -n 's|^FAILED one/\([a-z]*\):.*|\1|p' "$OUT/output" | uniq | xargs)" = "$1" ]
}

next_to_last_is() {
	"${@:2}" && [ "$(tail -n 2 "$OUT/output" | head -n 1)" = "$1" ]
}

slowest_come_first() {
	ends 0 '4 passed, 0 failed' well slow &&
		sed -n '/^The slowest runs:$/,$ { / CPU-s  one/p }' "$OUT/output" >"$OUT/slowest" &&
		prints_times 2 . cat "$OUT/slowest" && sort --check --stable -nr "$OUT/slowest"
}

wanted verdicts || done_testing
unset ONLY
require "the runner is copied" set_up

runs_are 'a 6.12 test 1'
check "a complete run passes" next_to_last_is '0 guests were booted again' ends 0 '2 passed, 0 failed' well
check "a failed test fails" ends 1 '1 passed, 1 failed' failure
check "a run that stops before its plan fails" ends 1 '1 passed, 1 failed' short
check "so does one that ends badly after it" ends 1 '2 passed, 1 failed' complaint
check "skipped tests are not passed ones" ends 1 '0 passed, 0 failed, 1 skipped' skip
check "a boot that ran stale code is repeated, and counted" \
	next_to_last_is '2 guests were booted again' ends 0 '2 passed, 0 failed' stale stale well
check "but only twice" ends 1 '1 passed, 1 failed' stale stale stale
check "and not after a failed test" ends 1 '0 passed, 2 failed' failure-then-stale
check "nor for a breakpoint that is really there" ends 1 '1 passed, 1 failed' breakpoint
check "nor when another oops came first" ends 1 '1 passed, 1 failed' oops-then-stale
check "a boot in which QEMU crashed is repeated, and counted" \
	next_to_last_is '2 guests were booted again' ends 0 '2 passed, 0 failed' SIGSEGV SIGABRT well
check "the third crash fails, and is named" \
	says '^# QEMU crashed with SIGBUS, so' ends 1 '1 passed, 1 failed' SIGSEGV stale SIGBUS
check "a crash does not excuse a failed test" ends 1 '0 passed, 2 failed' failure-then-SIGSEGV
check "nor an oops" ends 1 '1 passed, 1 failed' oops-then-SIGSEGV
check "a QEMU that was killed has not crashed" ends 1 '1 passed, 1 failed' SIGKILL

runs_are 'a 6.12 test 9' 'b 6.1 test-all 20' 'c 6.12 test 100'
check "a run of test-all is left out, and the longest starts first" boots c a
check "--all has every run" given --all boots c b a
check "so has the suite's name" given one boots c b a
check "a run of test-all can be named" given one/b boots b
check "an unknown name is an error" says "no suite or run 'on'" given on ends 1 '*There are: one/a *'
runs_are 'a 6.12 STACK=stock'
check "so is a line without a target" ends 1 "error: *'a' is not NAME KERNEL*"

runs_are 'a 6.12 test 2' 'b 6.12 test 1'
check "the slowest runs are listed by the time that they took" slowest_come_first
JOBS=2 check "two guests run at once" ends 0 '3 passed, 0 failed' in-company well
runs_are 'a 6.12 test 2' 'b 6.12 test 1 CPUS=2'
JOBS=2 check "a guest with two CPUs is two jobs" ends 0 '3 passed, 0 failed' alone well
runs_are 'a 6.12 test 2 IDLE=1' 'b 6.12 test 1 IDLE=1'
check "two that are half idle are one" ends 0 '3 passed, 0 failed' in-company well
runs_are 'a 6.12 test 2' 'b 6.12 test 1 CPUS=2 IDLE=1'
JOBS=2 check "so is one such with two CPUs" ends 0 '3 passed, 0 failed' in-company well

runs_are 'a 6.12 test 1 BOOT=x' 'b 6.12 test 1 BOOT=x'
check "two runs share a boot" ends 0 '2 passed, 0 failed' both-well
check "each can have one to itself" given one/b boots b
check "a failed test fails only its own run" blames a ends 1 '2 passed, 1 failed' first-fails
check "so does a bad status" blames a ends 1 '2 passed, 1 failed' first-crashes
check "the kernel's complaint fails both" blames 'a b' ends 1 '2 passed, 2 failed' both-complain
check "a run that the guest did not live to start fails" blames 'a b' ends 1 '1 passed, 2 failed' first-dies
runs_are 'a 6.12 test 1 BOOT=x' 'b 6.12 test 1 BOOT=x CPUS=2'
check "runs that need different guests cannot share one" \
	says 'need different guests' ends 1 '0 passed, 2 failed'
runs_are 'a 6.12 test 2 BOOT=x' 'b 6.1 test 1 BOOT=x'
check "those on different kernels each get their own" boots a b

runs_are 'a host test 1'
script_is 'require set-up true' 'check test true'
check "a step of the set-up is not a passed test" ends 0 '1 passed, 0 failed'
ONLY='test' check "ONLY is an error where there are no parts" ends 1 'error: ONLY=*matches nothing*'
script_is 'require set-up false' 'check test true'
check "a step that fails ends the run" ends 1 '0 passed, 2 failed'
script_is 'require set-up true'
check "a run with nothing but set-up fails" ends 1 '0 passed, 1 failed'

runs_are 'a host test 1 PART=wire' 'b host test 1 PART=fabric'
# shellcheck disable=SC2016 # for that script to expand
script_is '! wanted "$PART" || check test true'
check "without ONLY every part runs" ends 0 '2 passed, 0 failed'
ONLY='w.*|other' check "ONLY chooses among parts" ends 0 '1 passed, 0 failed'
script_is 'check always true' '! wanted wire || check test true'
ONLY=wir check "it must match the whole name of one" \
	says '^FAILED: ONLY=wir matches nothing' ends 1 '2 passed, 1 failed'
done_testing
