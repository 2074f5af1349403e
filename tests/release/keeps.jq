# Takes the release's answer and today's, and fails unless today's has each of the release's values
# in the same place. Where a path, joined by dots, matches $free, any value of that type will do.
def same($a; $b):
	if [$a, $b] | all(type == "number") then ($a - $b | fabs) <= 1e-6 * ([1, ($a | fabs)] | max)
	else $a == $b end;

input as $release | input as $today
| [$release | paths(type != "object" and type != "array") as $path
	| ($path | map(tostring) | join(".")) as $name
	| getpath($path) as $was | ($today | try getpath($path) catch null) as $is
	| select(if $name | test($free) then ($was | type) != ($is | type) else same($was; $is) | not end)
	| "\($name) was \($was), and is \($is)\n"]
| if length == 0 then empty else add | halt_error(1) end
