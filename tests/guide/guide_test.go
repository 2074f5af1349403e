package guide_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sunward.dev/sunward/tests/guide"
	"sunward.dev/sunward/tests/live/rig"
)

func TestWhatNeedsNoCluster(t *testing.T) {
	if os.Getenv("SUNWARD_BIN") == "" {
		t.Skip("run make test-guide")
	}
	pages, err := filepath.Glob("../../docs/guide/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal("found no pages:", err)
	}
	for _, page := range pages {
		page = strings.TrimPrefix(page, "../../")
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			if err := newOfflineReader(t).Follow(page); err != nil {
				t.Error(err)
			}
		})
	}
}

// newOfflineReader has a free port for Redis's own, and stand-ins for the feeds.
func newOfflineReader(t *testing.T) *guide.Reader {
	r, err := guide.NewReader(t.Context(), "../..", t.TempDir(), os.Getenv("SUNWARD_BIN"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	address, err := rig.FreeAddress()
	rig.Must(t, err)
	_, port, err := net.SplitHostPort(address)
	rig.Must(t, err)
	local := strings.NewReplacer("6379", port,
		"sunward serve ", "sunward serve --set series.sun.url="+r.Feeds.URL+" --set series.carbon.url="+r.Feeds.URL+" ")
	r.Type = func(command string, run func(string) (string, error)) (string, error) {
		return run(local.Replace(command))
	}
	return r
}

func TestAWrongPageFails(t *testing.T) {
	const prints = "```console\n$ printf 'a  1.5\\n\\nb 20%% c\\nd\\n'\n"
	for _, row := range []struct{ name, page, want string }{
		{"all of it", prints + "a 1.5\nb 20% c\nd\n```", ""},
		{"trimmed", prints + "...\nb ...% c\n...\n```", ""},
		{"wrapped", prints + "a 1.5\nb 20%\n  c\nd\n```", ""},
		{"a slow run", "```console\n$ printf 'Checking: 0%%\\nRunning without the equipment: 50%%, about 2 s left\\na\\n'\na\n```", ""},
		{"a wrong figure", prints + "a 1.6\n...\n```", `does not print "a 1.6"`},
		{"a part of a figure", prints + "a 1.\n...\n```", "does not print"},
		{"a wildcard over lines", prints + "a 1... d\n```", "does not print"},
		{"another order", prints + "...\nd\n...\na 1.5\n...\n```", `does not print "a 1.5"`},
		{"a line left out", prints + "a 1.5\nb 20% c\n```", "prints more"},
		{"a mistyped command", "```sh\ntrue\nture\n```", "page.md:3: ture"},
		{"a failure in a pipe", "```sh\nfalse | cat\n```", "exit status 1"},
		{"a file, and a continued line", "```csv\n# a.csv\nx\n```\n```sh\ngrep x \\\n  a.csv\n```", ""},
		{"a file with no name", "```yaml\nx: 1\n```", "must name its file"},
		{"only one block is not run", "<!-- not run: why -->\n```sh\nture\n```\n```sh\nfalse\n```", "page.md:6: false"},
		{"an unknown happening", "<!-- meanwhile: it rains -->\n```sh\ntrue\n```", "cannot bring about"},
	} {
		root := t.TempDir()
		r, err := guide.NewReader(t.Context(), root, t.TempDir(), root)
		if err == nil {
			err = os.WriteFile(filepath.Join(root, "page.md"), []byte(row.page), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(r.Close)
		if err = r.Follow("page.md"); (err == nil) != (row.want == "") || err != nil && !strings.Contains(err.Error(), row.want) {
			t.Errorf("%s: got %v, want %q", row.name, err, row.want)
		}
	}
}
