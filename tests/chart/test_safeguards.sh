#!/usr/bin/env bash
# test_safeguards.sh KUBE_VERSION: the scenario's hook on an upgrade, and a webhook without rights.
set -euo pipefail
# shellcheck source=tests/chart/lib.sh
source tests/chart/lib.sh

with_jobs() {
	renders --no-hooks --set controller.jobs.enabled=true "$@"
}

echo '-----BEGIN CERTIFICATE-----' >"$work/ca.crt"
with_jobs --set controller.jobs.certificateSecret=own --set-file "controller.jobs.caBundle=$work/ca.crt"
check "a user's certificate is mounted and trusted" has --job-webhook-cert-dir 'secretName: "own"' "caBundle: $(base64 <"$work/ca.crt")"
check "and nothing may change a webhook or a Secret" lacks 'resources: .*(secrets|webhook)'
with_jobs --set controller.jobs.certificateSecret=own,controller.jobs.certManagerCertificate=it
check "cert-manager may give the authority" has 'inject-ca-from: "sunward/it"'
check "a certificate needs an authority" exits_with 1 with_jobs --set controller.jobs.certificateSecret=own
check "and an authority a certificate" exits_with 1 with_jobs --set controller.jobs.certManagerCertificate=it

# There is no cluster to look in, so a copy of the chart finds the running serve in a file.
cp -r manifests/chart "$work/chart"
sed -i 's|lookup "apps/v1" "Deployment" .Release.Namespace "sunward-serve"|.Files.Get "serve.yaml" \| fromYaml|' \
	"$work/chart/templates/scenario-check.yaml"

# upgrades READY_REPLICAS HELM_FLAG...
upgrades() {
	{
		render_chart --kube-version "$kube_version" --set 'serve.extraArgs={--set=step=5m}' --show-only templates/serve.yaml |
			awk '/^---/ { n++; next } { text[n] = text[n] $0 "\n" } /^kind: Deployment/ { it = n } END { print text[it] }'
		echo "status: {readyReplicas: $1}"
	} >"$work/chart/serve.yaml"
	"$SUNWARD_TOOLS/helm" template sunward "$work/chart" --kube-version "$kube_version" \
		--show-only templates/scenario-check.yaml "${@:2}" >"$work/rendered"
}

upgrades 1
check "an upgrade is compared with what serve has" has --replaces=/etc/sunward/present/ --replaces-set=step=5m \
	'mountPath: /etc/sunward/present' 'configMap: {name: sunward-scenario}'
upgrades 1 --set serve.ledger.file=new.db
check "but not for a new ledger" lacks 'replaces|present'
upgrades 1 --set serve.ledger.existingClaim=other
check "or a new volume" lacks 'replaces|present'
upgrades 0
check "or if serve does not run with its scenario" lacks 'replaces|present'
