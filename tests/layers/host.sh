# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# That scripts/check-layers finds each kind of fault, in a tiny tree.

# shellcheck source=tests/lib/host.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/host.sh"

# tree_with [FILE TEXT]...: checks a good tree, after adding each TEXT to its FILE.
tree_with() (
	local file

	rm -rf "$OUT/tree" && mkdir -p "$OUT"/tree/{port,mad,smi,rmpp} && cd "$OUT/tree" || exit
	echo 'void mad_kick(void) {}' >port/qp.c
	echo 'void mad_kick(void); void mad_end(void) { mad_kick(); }' >mad/transaction.c
	echo 'void mad_end(void); void mad_stop(void) { mad_end(); }' >mad/mux.c
	echo 'void rmpp_find(void) {}' >rmpp/find.c
	touch smi/route.c {mad,rmpp}/empty.h
	while [ $# -gt 0 ]; do
		printf '%b\n' "$2" >>"$1"
		shift 2
	done
	for file in */*.c; do
		gcc -I. -c -o "${file%c}o" "$file" || exit
	done
	"$TOP/scripts/check-layers" . .
)

check "a good tree passes" tree_with
check "an include that reaches up" complains 'port/qp.c:2: port/ must not use mad/' \
	tree_with port/qp.c '#include "mad/empty.h"'
check "an include that reaches sideways" complains 'smi/ must not use rmpp/' \
	tree_with smi/route.c '#include "../rmpp/empty.h"'
check "a call that reaches up with no include" complains 'port/qp.c: must not use rmpp_find of rmpp/find.c' \
	tree_with port/qp.c 'void rmpp_find(void); void mad_poll(void) { rmpp_find(); }'
check "a cycle within a folder" complains 'form a cycle' \
	tree_with mad/transaction.c 'void mad_stop(void); void mad_fail(void) { mad_stop(); }'
check "a symbol without its folder's prefix" complains 'smi/route.c: step must start with smi_' \
	tree_with smi/route.c 'void step(void) {}'
check "a function of ten lines may be in a header" \
	tree_with mad/empty.h "static inline void f(void)\n{$(printf '\\n\\t;%.0s' {1..10})\n}"
check "one of eleven may not" complains 'mad/empty.h:2: this function belongs in a .c file' \
	tree_with mad/empty.h "static inline void f(void)\n{$(printf '\\n\\t;%.0s' {1..11})\n}"
done_testing
