#!/usr/bin/env bash
# scripts/check-layers.sh passes a small sound tree, and names each fault that is put into it.
set -euo pipefail
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT

# add FILE LINE
add() {
	mkdir -p "$(dirname "$work/tree/$1")"
	echo "$2" >>"$work/tree/$1"
}

plant_sound_tree() {
	rm -rf "$work/tree"
	add libscore/format/a.h '#include <sys/stat.h>'
	add libscore/state/a.h '#include <sunward/cluster.h>'
	add libscore/plan/hold/a.h '#include "state/a.h"'
	add simulator/text/a.h '#include "format/a.h"'
	add simulator/ledger/a.h '#include <sqlite3.h>'
	add simulator/serve/a.h '#include "ledger/a.h"'
	add internal/a/a.go 'import "sunward.dev/sunward/internal/b"'
	add plugin/a/a.go 'import "sunward.dev/sunward/internal/a"'
	add controller/a/a.go 'import "sunward.dev/sunward/controller/b"'
}

# refuses CAUSE
refuses() {
	exits_with 1 scripts/check-layers.sh "$work/tree" && grep -F "$1" "$work/stderr"
}

plant_sound_tree
check "a sound tree passes" scripts/check-layers.sh "$work/tree"
while IFS='|' read -r file line cause; do
	plant_sound_tree
	add "$file" "$line"
	check "$file with $line is refused" refuses "$cause"
done <<'FAULTS'
libscore/state/b.c|#include "plan/hold/a.h"|state/b.c:1: state/ may not include plan/hold/a.h
libscore/state/a.h|#include <plan/hold/a.h>|state/a.h:2: state/ may not include plan/hold/a.h
libscore/state/b.c|#include "../plan/hold/a.h"|from the top of libscore/
libscore/plan/b.c|#include "text/a.h"|text/a.h is not for libscore/
libscore/new/b.c|int b;|libscore/new: has no place
simulator/text/b.c|#include "ledger/a.h"|text/ may not include ledger/a.h
simulator/serve/b.c|#include "state/a.h"|state/a.h is not for simulator/
simulator/serve/b.c|sqlite3_step(rows);|serve/b.c:1: SQL belongs
simulator/report/b.c|query(db, "SELECT 1");|report/b.c:1: SQL belongs
internal/a/b.go|import "sunward.dev/sunward/plugin/a"|b.go:1: internal/ may not import
internal/a/b.go|import a "sunward.dev/sunward/controller/a"|b.go:1: internal/ may not import
plugin/a/b.go|import "sunward.dev/sunward/controller/a"|b.go:1: plugin/ may not import
controller/a/b_test.go|import "sunward.dev/sunward/plugin/a"|controller/ may not import
FAULTS
