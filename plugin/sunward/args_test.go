package sunward

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"sunward.dev/sunward/internal/libscore"
	"sunward.dev/sunward/plugin/hold"
)

func rawArgs(t *testing.T, text string) runtime.Object {
	raw, err := yaml.YAMLToJSON([]byte("{" + text + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return &runtime.Unknown{Raw: raw}
}

func passwordFile(t *testing.T, content string) string {
	file := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestBadArgs(t *testing.T) {
	const redis = `redis: {address: "127.0.0.1:1"}, `
	for _, row := range []struct{ args, cause string }{
		{``, "redis.address must be given"},
		{`redis: {address: localhost}`, "HOST:PORT"},
		{`redis: {address: "127.0.0.1:70000"}`, "HOST:PORT"},
		{`redis: {address: "redis://:hunter2@127.0.0.1:1"}`, "HOST:PORT"},
		{`redis: {address: "127.0.0.1:1", password: hunter2}`, `unknown field "redis.password"`},
		{`redis: {address: "127.0.0.1:1", passwordFile: ` + t.TempDir() + `/missing}`, "/missing"},
		{`redis: {address: "127.0.0.1:1", passwordFile: ` + passwordFile(t, "\n") + `}`, "is empty"},
		{`redis: {address: "127.0.0.1:1", tls: true, caFile: ` + t.TempDir() + `/missing}`, "/missing"},
		{redis + `usageInterval: 1h`, `usageInterval: "1h" is not`},
		{redis + `releaseSwitch: {name: switch}`, "needs both"},
		{redis + `maxHeldPriority: 3000000000`, "maxHeldPriority"},
		{redis + `Policy: pack`, `unknown field "Policy"`},
		{redis + `policy: greenest`, `policy: "greenest" is not one of `},
		{redis + `policy: [pack]`, "policy"},
		{redis + `policy: rr`, `policy: "rr" is an offline baseline`},
		{redis + `policies: {greenest: {}}`, `policies: "greenest" is not one of `},
		{redis + `policies: {surplus: {weight: 1}}`, "policies.surplus.weight: "},
		{redis + `policies: {surplus: {w: 2}}`, "policies.surplus.w: "},
		{redis + `policies: {surplus: {w: [0.5]}}`, "policies.surplus.w: "},
		{redis + `policies: {surplus: {w: null}}`, "policies.surplus.w: "},
		{redis + `refreshInterval: 5`, "refreshInterval"},
		{redis + `refreshInterval: 0s`, `refreshInterval: "0s" is not a positive duration`},
		{redis + `refreshInterval: 2h, staleAfter: 3h`, "refreshInterval must be at most 1h"},
		{redis + `staleAfter: ""`, `staleAfter: "" is not`},
		{redis + `staleAfter: 1s, refreshInterval: 2s`, "must be longer than refreshInterval"},
	} {
		_, err := new(Process).NewPlugin(t.Context(), rawArgs(t, row.args), nil)
		if err == nil || !strings.Contains(err.Error(), row.cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("{%s}: got %v, want %q and no password", row.args, err, row.cause)
		}
	}
	if _, err := new(Process).NewPlugin(t.Context(), nil, nil); err == nil {
		t.Error("missing args were accepted")
	}
}

func TestGoodArgs(t *testing.T) {
	file := passwordFile(t, "two words\n")
	args, err := decodeArgs(rawArgs(t, `redis: {address: "[::1]:1,127.0.0.1:2", sentinelMaster: main, username: me,
			passwordFile: `+file+`, sentinelPasswordFile: `+file+`},
		policy: surplus, policies: {surplus: {w: 0.25}, marginal: {objective: money}},
		refreshInterval: 250ms, staleAfter: 5m, usageInterval: 1m, releaseSwitch: {namespace: ours, name: switch}, maxHeldPriority: -5`))
	if err != nil {
		t.Fatal(err)
	}
	want := settings{
		store: libscore.StoreOptions{
			Address: "[::1]:1,127.0.0.1:2", SentinelMaster: "main", Username: "me",
			PasswordFile: file, SentinelPasswordFile: file, RefreshS: 0.25, StaleAfterS: 300,
		},
		usageInterval:   time.Minute,
		releaseSwitch:   hold.Switch{Namespace: "ours", Name: "switch"},
		maxHeldPriority: -5,
	}
	if got, err := args.settings(); got != want || err != nil {
		t.Errorf("got %+v and %v, want %+v", got, err, want)
	}
	policies, err := args.policySet()
	if err != nil {
		t.Fatal(err)
	}
	defer policies.close()
	if got := policies[""].Name(); got != "surplus" {
		t.Errorf("the profile's policy is %s", got)
	}
}
