// Package guide follows a page of the manual as its reader would, and checks what the page says they will see.
//
// Each fenced block of a page must be one of these:
//
//	```sh        Commands, which must succeed. One that ends in & runs on until the reader is closed.
//	```console   Commands after "$ ", each followed by all that it prints. There, "..." stands for any part of a
//	             line, or alone for any lines. Spaces and line breaks count alike, so a long line may be wrapped.
//	```yaml      A file, as is a block of any other language. Its first line names it: "# site.yaml".
//
// A comment on a line of its own speaks of the next block:
//
//	<!-- not run: WHY -->     The block is passed over.
//	<!-- meanwhile: WHAT -->  Something happens first, which the test brings about.
//
// `make test-guide` runs the blocks that need no cluster. Those with helm, kubectl or sunward-controller are run
// by tests/live and tests/batch.
package guide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

type command struct {
	line  int
	text  string
	shown []string // Nil if the page does not say what it prints.
}

type block struct {
	line          int
	meanwhile     []string
	file, content string
	commands      []command
}

var (
	mark         = regexp.MustCompile(`^<!-- (not run|meanwhile): (.+) -->$`)
	fileName     = regexp.MustCompile(`^# ([\w-]+\.\w+)$`)
	needsCluster = regexp.MustCompile(`\b(helm|kubectl|sunward-controller) `)
)

func (b block) needsCluster() bool {
	return slices.ContainsFunc(b.commands, func(c command) bool { return needsCluster.MatchString(c.text) })
}

// parse leaves out the blocks that are not run.
func parse(page string) (blocks []block, err error) {
	lines := strings.Split(page, "\n")
	var next block
	skip := false
	for i := 0; i < len(lines); i++ {
		line := strings.TrimSpace(lines[i])
		if found := mark.FindStringSubmatch(line); found != nil && found[1] == "meanwhile" {
			next.meanwhile = append(next.meanwhile, found[2])
		} else if found != nil {
			skip = true
		}
		language, opens := strings.CutPrefix(line, "```")
		if !opens {
			continue
		}
		next.line = i + 1
		length := slices.Index(lines[i+1:], "```")
		if length < 1 || line != lines[i] {
			return nil, fmt.Errorf("%d: the block is empty, indented or not closed", next.line)
		}
		if !skip {
			if err := next.fill(language, lines[i+1:][:length]); err != nil {
				return nil, fmt.Errorf("%d: %w", next.line, err)
			}
			blocks = append(blocks, next)
		}
		next, skip, i = block{}, false, i+1+length
	}
	return blocks, nil
}

func (b *block) fill(language string, lines []string) error {
	if language != "sh" && language != "console" {
		found := fileName.FindStringSubmatch(lines[0])
		if found == nil {
			return fmt.Errorf("a block of %q must name its file, or be marked as not run", language)
		}
		b.file, b.content = found[1], strings.Join(lines, "\n")+"\n"
		return nil
	}
	for i, line := range lines {
		text, prompted := strings.CutPrefix(line, "$ ")
		last := len(b.commands) - 1
		switch {
		case last >= 0 && strings.HasSuffix(b.commands[last].text, `\`):
			b.commands[last].text += "\n" + line
		case language == "sh":
			b.commands = append(b.commands, command{line: b.line + 1 + i, text: line})
		case prompted:
			b.commands = append(b.commands, command{line: b.line + 1 + i, text: text, shown: []string{}})
		case last < 0:
			return fmt.Errorf("%q is the output of no command", line)
		default:
			b.commands[last].shown = append(b.commands[last].shown, line)
		}
	}
	return nil
}

// compare names the first of the shown lines that the output does not bear out.
func compare(shown []string, output string) error {
	pattern := `^\s*`
	for _, line := range shown {
		if line == "..." {
			pattern += `(?:.*\n)*\s*`
			continue
		}
		for word := range strings.FieldsSeq(line) {
			pattern += strings.ReplaceAll(regexp.QuoteMeta(word), `\.\.\.`, `.*`) + `\s+`
		}
		if !regexp.MustCompile(pattern).MatchString(output + "\n") {
			return fmt.Errorf("it does not print %q there", line)
		}
	}
	if !regexp.MustCompile(pattern + `$`).MatchString(output + "\n") {
		return fmt.Errorf("it prints more than the page shows")
	}
	return nil
}
