package live

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"sunward.dev/sunward/tests/live/rig"
)

func withOrdersAt(t *testing.T, site string) func(*rig.Scenario) {
	return func(scenario *rig.Scenario) {
		var keys rig.Object
		text, err := os.ReadFile(scenario.File)
		if err == nil {
			err = json.Unmarshal(text, &keys)
		}
		if err != nil {
			t.Fatal(err)
		}
		keys["dataSets"] = []rig.Object{{"name": "orders", "site": site, "size": "1T"}}
		if text, err = json.Marshal(keys); err == nil {
			err = os.WriteFile(scenario.File, text, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func TestPodsGoWhereTheirDataAndPeersAre(t *testing.T) {
	w := newWorld(t, twoSites, withOrdersAt(t, "dirty"))
	w.startScheduler()

	const talksTo = "sunward.dev/talks-to="
	w.create(w.pod("api", talksTo+"data/orders=50M", "sunward.dev/group=api"), w.pod("light", talksTo+"data/orders=1M"))
	w.expect("a heavy reader", w.awaitBound("api", 1), counts{"dirty": 1})
	w.expect("a light reader", w.awaitBound("light", 1), counts{"clean": 1})
	w.expectNote("light", "3.60 W in transfers")
	w.create(w.pod("web", talksTo+"group/api=50M"))
	w.expect("its peer", w.awaitBound("web", 1), counts{"dirty": 1})

	w.await(func() error {
		stays, err := w.Redis(w.ctx, "ZRANGE", "sunward:v1:stays", "0", "-1")
		if err == nil && !strings.Contains(stays, "group/"+w.namespace+"/api=50M") {
			err = fmt.Errorf("no stay carries the link to the group: %s", stays)
		}
		return err
	})
}
