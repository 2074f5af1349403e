#!/usr/bin/env bash
# render-manifests.sh KUBE_VERSION DIR: writes the plain manifests from the chart.
# `make manifests` runs this. Helm comes from $SUNWARD_TOOLS.
set -euo pipefail
scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=scripts/lib.sh
source "$scripts/lib.sh"

(($# == 2)) || die_usage "usage: render-manifests.sh KUBE_VERSION DIR"
kube_version=$1 out=$2

# The user creates both Secrets, since a password in these files would be everyone's.
render() {
	render_chart --kube-version "$kube_version" "$@" \
		--set zone=DE,feed=electricitymaps,feedSecret=sunward-feeds,redis.passwordSecret.name=sunward-redis |
		sed '/^# Source: /d; /^ *$/d'
}

mkdir -p "$out/uninstall"
notice="# Generated from manifests/chart by \`make manifests\`. docs/reference/install.md says how to use it."
{
	cat <<-END
		$notice
		apiVersion: v1
		kind: Namespace
		metadata:
		  name: sunward
		  labels:
		    pod-security.kubernetes.io/enforce: restricted
		    pod-security.kubernetes.io/warn: restricted
	END
	render --no-hooks
} >"$out/sunward.yaml"
{
	echo "$notice"
	render --show-only templates/uninstall.yaml | sed '/^  annotations:$/d; /^    helm.sh\/hook/d'
} >"$out/uninstall/job.yaml"
