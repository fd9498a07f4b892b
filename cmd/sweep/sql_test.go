package main

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheQueriesInTheDocs(t *testing.T) {
	b := newBox(t, 0)
	top, _ := filepath.Abs(root)
	b.start("run", top+"/examples/sweeps/digits.yaml", "--devices", "cpu:2", "--set", "epochs=6").exits(0)
	b.write("s.yaml", "command: [sh, -c, 'echo loss=1; exit 1']\nparameters: {'a\"b': 7, id: 8}")
	b.start("run", "s.yaml", "--devices", "cpu").exits(1)
	page, err := os.ReadFile(top + "/docs/sql.md")
	queries := regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(string(page), -1)
	if len(queries) != 10 {
		t.Fatal(len(queries), "queries", err)
	}
	python := cmp.Or(os.Getenv("SWEEP_TEST_PYTHON"), "python3")
	const pandas = "import pandas, sqlite3, sys; pandas.read_sql(sys.argv[1], sqlite3.connect('sweep.db')).to_csv(sys.stdout, index=False)"
	for name, client := range map[string]struct{ probe, command []string }{
		"sweep":   {[]string{"true"}, []string{binDir + "/sweep", "query", "--csv"}},
		"sqlite3": {[]string{"sqlite3", "-version"}, []string{"sh", "-c", `echo "$0" | sqlite3 -bail -csv -header sweep.db`}},
		"pandas":  {[]string{python, "-c", "import pandas"}, []string{python, "-c", pandas}},
	} {
		t.Run(name, func(t *testing.T) {
			need(t, name, exec.Command(client.probe[0], client.probe[1:]...).Run())
			ask := func(query string) string {
				cmd := exec.Command(client.command[0], append(client.command[1:], query)...)
				cmd.Dir = b.dir
				out, err := cmd.CombinedOutput()
				if err != nil {
					t.Errorf("%s: %v\n%s", query, err, out)
				}
				return strings.ReplaceAll(string(out), "\r", "")
			}
			for i, rows := range []int{5, 3, 6, 5, 12, 18, strings.Count(b.query(queries[6][1]), "\n") + 1, 1, 2, 1} {
				if got := ask(queries[i][1]); strings.Count(got, "\n") != 1+rows {
					t.Errorf("%s\nshould give %d rows, not:\n%s", queries[i][1], rows, got)
				}
			}
			if got := ask(`SELECT s."a""b" + param_id AS x, state FROM s`); got != "x,state\n15,failed\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}
