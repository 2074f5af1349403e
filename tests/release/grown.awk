# Takes the release's layouts and today's, and prints how today's would break an old program.
BEGIN {
	# These state their size, but libscore also hands them out whole. Before one grows, its calls need
	# what libscore/store/old_calls.c has for sw_pod and sw_site.
	handed_out["sw_node_model"] = 1
}
NR == FNR {
	was[$0] = $1 != "size"
	if ($1 == "size")
		old_bytes[$2] = $3
	if ($1 == "field" && $3 == 0 && $4 == "size" && !($2 in handed_out))
		may_grow[$2] = 1
	next
}
$0 in was { delete was[$0]; next }
$1 == "size" && $2 in old_bytes && !($2 in may_grow) { print $2, "may not change its size" }
# An old program leaves anything in the padding at its struct's end.
$1 == "field" && $2 in old_bytes && $3 + 0 < old_bytes[$2] + 0 { print $2 "." $4, "lies within the release's struct" }
END {
	for (line in was)
		if (was[line])
			print "gone or changed:", line
}
