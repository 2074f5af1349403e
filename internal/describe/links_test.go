package describe

import (
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestLinks(t *testing.T) {
	for _, row := range []struct{ name, annotation, links, problem string }{
		{"scoped", "data/orders=20M, group/api=1.5k,group/db@bank=1",
			"data/orders=20M group/shop/api=1.5k group/bank/db=1", ""},
		{"empty", "", "", ""},
		{"no rate", "data/orders", "", "is not a list such as"},
		{"too long once scoped", "group/" + strings.Repeat("a", 245) + "=1", "", "longer than 253"},
	} {
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Annotations: map[string]string{talksToKey: row.annotation}}}
		wishes := Pod(pod, nil)
		problems := strings.Join(wishes.Problems, " ")
		if wishes.TalksTo != row.links || !strings.Contains(problems, row.problem) ||
			(problems == "") != (row.problem == "") {
			t.Errorf("%s: links %q, problems %q", row.name, wishes.TalksTo, problems)
		}
	}
}
