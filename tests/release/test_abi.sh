#!/usr/bin/env bash
# Programs that were written for the release compile, link and run with today's libscore.
# mk/release.mk gives $LIBRARY_DIR, and in $SANITIZED_LINK how to link its sanitized build.
set -euo pipefail
# shellcheck source=tests/release/lib.sh
source tests/release/lib.sh
unpack include

# headers INCLUDE_DIR FLAG...: compiles all of its headers, and then standard input.
headers() {
	(cd "$1" && printf '#include <%s>\n' sunward/*.h && cat) | cc -std=c11 -I"$1" -x c "${@:2}" -
}

# Prints the functions and callbacks that the headers declare and do not define.
declarations() {
	headers "$1" -E -P </dev/null | tr '\n' ' ' | sed 's/[;{}]/&\n/g' |
		awk '/\{$/ { depth++ } /\}$/ { depth-- } !depth && /[ *]sw_[a-z_]+\(.*;$/'
}

layouts() {
	headers "$1" -c -g -fno-eliminate-unused-debug-types -o "$work/headers.o" </dev/null
	readelf --debug-dump=info "$work/headers.o" | awk -f tests/release/layouts.awk
	headers "$1" -E -dM </dev/null | grep '^#define SW_' | grep -Ev '_INIT |SW_VERSION'
}

# fits_old_programs INCLUDE_DIR
fits_old_programs() {
	layouts "$1" >"$work/layouts" && headers "$1" -fsyntax-only <"$work/declarations" &&
		! awk -f tests/release/grown.awk "$work/old-layouts" "$work/layouts" | grep . >&2
}

declarations "$work/include" >"$work/declarations"
layouts "$work/include" >"$work/old-layouts"
check "structs, constants and calls are the release's, or have grown at their end" fits_old_programs include
while IFS='|' read -r what header edit; do
	rm -rf "$work/broken" && cp -R "$work/include" "$work/broken"
	sed -i "$edit" "$work/broken/sunward/$header"
	check "$what would be noticed" exits_with 1 fits_old_programs "$work/broken"
done <<'EDITS'
a field in a struct's padding|cluster.h|s/bool pinned;/&bool more;/
growth of a struct without a size|hold.h|s/} sw_hold;/double more; &/
a field of another type|cluster.h|s/double stored_wh;/long stored_wh;/
a new value amid an enum|status.h|s/SW_EIO,/SW_EMORE, &/
another constant|forecast.h|s/SW_SLOT_S 1800/SW_SLOT_S 900/
another parameter|cluster.h|s/uint64_t seed/double seed/
EDITS

exports "$LIBRARY_DIR/libscore.so" >"$work/exports"
check "the release's version node has exactly the release's exports" \
	lists_agree "$pinned/exports.txt" <(grep '@LIBSCORE_0$' "$work/exports")
declarations include | grep -v '^ *typedef' | grep -o 'sw_[a-z_]*(' | tr -d '(' >"$work/declared"
check "libscore.map names each call in the headers, and no other new one" lists_agree \
	<(cut -d@ -f1 "$pinned/exports.txt" | sort -u - "$work/declared") <(cut -d@ -f1 "$work/exports" | sort)

# run_old_programs HOW LINK_FLAG...
run_old_programs() {
	local program
	for program in decide publish read; do
		compile "tests/release/programs/$program.c" "${@:2}"
	done
	start_redis
	check "$1, an old program places, holds, moves and wakes" "$work/decide" "$redis"
	restore_redis
	"$work/read" "$redis" | LC_ALL=C sort >"$work/read.txt"
	check "it reads Redis as the release did" lists_agree "$pinned/read.txt" "$work/read.txt"
	start_redis
	start_server "$work/publish" "$work/publish" "$redis"
	await_server "$work/publish" grep -q ready "$work/publish.log"
	check "it publishes its stays" prints 10 redis_cli zcard sunward:v1:stays
	stop_server "$work/publish" KILL
}

read -ra sanitized <<<"$SANITIZED_LINK"
run_old_programs "with libscore.so" -L"$LIBRARY_DIR" "-Wl,-rpath,$LIBRARY_DIR" -lscore
run_old_programs "under the sanitizers" "${sanitized[@]}"

unpack examples
compile "$work/examples/library/place.c" -L"$LIBRARY_DIR" "-Wl,-rpath,$LIBRARY_DIR" -lscore
check "the release's example places its pod" grep -q '^Placed on hydro' <("$work/place")
