# shellcheck shell=bash
# What the chart's tests share. Each takes the version of Kubernetes as its argument.
# shellcheck source=tests/demo/check.sh
source tests/demo/check.sh
trap 'rm -rf "$work"' EXIT
kube_version=$1

# renders HELM_FLAG...: keeps the result in $work/rendered.
renders() {
	render_chart --kube-version "$kube_version" "$@" >"$work/rendered"
}

# has TEXT...
has() {
	local text
	for text; do
		grep -qF -- "$text" "$work/rendered" || die "no \"$text\" in what was rendered"
	done
}

# lacks PATTERN
lacks() {
	! grep -E -- "$1" "$work/rendered" >&2
}
