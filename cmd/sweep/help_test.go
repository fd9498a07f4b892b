package main

import (
	"regexp"
	"strings"
	"testing"
)

func TestEveryHelpHasAnExample(t *testing.T) {
	helpOf := func(command string) string {
		var out strings.Builder
		if code := run(strings.Fields("sweep "+command+" --help"), &out, &out); code != 0 {
			t.Fatalf("sweep %s --help: exit code %d\n%s", command, code, &out)
		}
		return out.String()
	}
	_, listing, _ := strings.Cut(helpOf(""), "COMMANDS:\n")
	listing, _, _ = strings.Cut(listing, "\n\n")
	commands := []string{""}
	for line := range strings.Lines(listing) {
		if name := strings.TrimSuffix(strings.Fields(line)[0], ","); name != "help" {
			commands = append(commands, name)
		}
	}
	if len(commands) == 1 {
		t.Fatal("sweep --help lists no commands")
	}
	for _, command := range commands {
		example := regexp.MustCompile(`Examples?:\n\s*\n(.+\n)*.*\bsweep ` + command + `\b`)
		if help := helpOf(command); !example.MatchString(help) {
			t.Errorf("sweep %s --help has no example of it:\n%s", command, help)
		}
	}
}
