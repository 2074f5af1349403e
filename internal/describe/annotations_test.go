package describe

import (
	"os"
	"strings"
	"testing"
)

func TestTheManualListsEveryAnnotation(t *testing.T) {
	page, err := os.ReadFile("../../docs/reference/annotations.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, annotation := range annotations {
		if !strings.Contains(string(page), "| `"+annotation.key+"` |") {
			t.Error("annotations.md has no row for", annotation.key)
		}
	}
}
