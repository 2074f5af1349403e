# Reads `readelf --debug-dump=info`, and prints a line for each public struct, field and constant:
#   size STRUCT BYTES;  field STRUCT OFFSET NAME TYPE;  constant NAME VALUE
function spelled(id) {
	if (id in name)
		return name[id]
	return id == "" ? "void" : tag[id] bound[id] ":" spelled(type[id])
}

/Abbrev Number: .*DW_TAG_/ {
	split($1, place, /[<>]+/)
	id = "<0x" place[3] ">"
	ids[++count] = last_at[place[2]] = id
	parent[id] = last_at[place[2] - 1]
	tag[id] = substr($NF, 9, length($NF) - 9)
}
$2 ~ /^DW_AT_name/ { name[id] = $0; sub(/.*: /, "", name[id]); gsub(/ /, "_", name[id]) }
$2 ~ /^DW_AT_type/ { type[id] = $NF }
$2 ~ /^DW_AT_byte_size/ { bytes[id] = $NF }
$2 ~ /^DW_AT_(data_member_location|const_value)/ { value[id] = $NF }
$2 ~ /^DW_AT_(upper_bound|count)/ { bound[parent[id]] = bound[parent[id]] "[" $NF "]" }

END {
	for (id in tag)
		if (tag[id] == "typedef" && name[id] ~ /^sw_/ && type[id] in bytes) {
			public[type[id]] = name[id]
			print "size", name[id], bytes[type[id]]
		}
	for (i = 1; i <= count; i++) {
		id = ids[i]
		if (tag[id] == "member" && parent[id] in public)
			print "field", public[parent[id]], value[id], name[id], spelled(type[id])
		if (tag[id] == "enumerator" && name[id] ~ /^SW_/)
			print "constant", name[id], value[id]
	}
}
