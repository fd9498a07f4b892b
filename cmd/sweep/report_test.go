package main

import (
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	b := newBox(t, 0)
	b.start("report").exits(exitUsage)
	b.write("first.yaml", `# private-comment
command: [sh, -c, "echo loss=${x}", private-argument]
env: {PRIVATE_NAME: private-value}
metric: loss
parameters: {x: [1, 2]}
`)
	b.start("run", "first.yaml", "--devices", "cpu").exits(0)
	b.start("run", "first.yaml", "--devices", "cpu", "--name", "second").exits(0)

	b.start("report").exits(0).says("wrote report.html")
	page := b.read("report.html")
	for _, text := range []string{`"name":"first"`, `"name":"second"`, "default-src &#39;none&#39;", "Apache License"} {
		if !strings.Contains(page, text) {
			t.Errorf("the report lacks %s", text)
		}
	}
	for _, text := range []string{"private-", "PRIVATE_NAME", b.dir} {
		if strings.Contains(page, text) {
			t.Errorf("the report gives away %s", text)
		}
	}

	one := b.start("report", "second", "-o", "-").exits(0).output.String()
	if !strings.HasSuffix(one, "</html>\n") || !strings.Contains(one, `"name":"second"`) || strings.Contains(one, `"name":"first"`) {
		t.Error("-o - did not print just the page of the named sweep")
	}

	b.start("report", "third").exits(exitUsage).says(`no sweep "third"`)
	b.start("report", "-o", "sweep.db").exits(exitUsage).says("would overwrite")
	if b.read("report.html") != page {
		t.Error("a failed report replaced the last one")
	}
}
