package main

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestEveryReleasedFormatOpensWhole(t *testing.T) {
	dirs, _ := filepath.Glob(root + "/testdata/format*")
	if len(dirs) == 0 {
		t.Fatal("no formats")
	}
	for _, dir := range dirs {
		t.Run(filepath.Base(dir), func(t *testing.T) {
			b := newBox(t, 0)
			if err := os.CopyFS(b.dir, os.DirFS(dir)); err != nil {
				t.Fatal(err)
			}
			b.write("new.yaml", "command: ['true']\nparameters: {x: 1}")
			b.start("run", "new.yaml", "--devices", "cpu").exits(0) // which migrates
			views, _ := filepath.Glob(dir + "/expected/*.csv")
			for _, path := range views {
				b.hasOldRows(strings.TrimSuffix(filepath.Base(path), ".csv"))
			}
			b.start("status").exits(0).says("net: 3 runs (2 done, 1 failed)", "command: 4 runs (2 done, 1 diverged, 1 failed)")
			b.start("logs", b.query(`SELECT id FROM command WHERE kind = 'broken'`)).exits(0).says("ValueError: no")

			got := b.start("predict", b.query(`SELECT id FROM net WHERE seed = 0`), "rows.csv", "--probabilities", "-o", "new.csv").exits(0)
			if !sameNumbers(b.read("new.csv"), b.read("predictions.csv")) {
				t.Errorf("the weights now predict:\n%s%s", b.read("new.csv"), &got.output)
			}

			// The runs keep their ids, and the one that timed out goes on from its checkpoint.
			b.start("run", "command.yaml", "--devices", "cpu").exits(1).says("nothing left to do")
			if saved, _ := filepath.Glob(b.path("sweep.db.files/runs/*/checkpoint/state")); len(saved) != 1 {
				t.Fatalf("the checkpoints are %v", saved)
			}
			b.start("run", "net.yaml", "--devices", "cpu", "--retry-failed").exits(0).says("1 left to do")
			b.expect(`SELECT count(*) FROM failures WHERE warning`, "0")
			b.hasOldRows("metrics")
		})
	}
}

// hasOldRows checks that a view still has the columns and rows in its expected file.
func (b *box) hasOldRows(view string) {
	b.t.Helper()
	want := strings.Split(b.read("expected/"+view+".csv"), "\n")
	columns := `v."` + strings.ReplaceAll(want[0], ",", `", v."`) + `"`
	got := strings.Split(b.start("query", "--csv", "SELECT "+columns+" FROM "+view+" v").exits(0).output.String(), "\n")
	for _, line := range want {
		if !slices.Contains(got, line) {
			b.t.Errorf("%s has lost %s", view, line)
		}
	}
}

// sameNumbers allows for another processor's rounding.
func sameNumbers(a, b string) bool {
	cells := func(text string) []string { return strings.Fields(strings.ReplaceAll(text, ",", " ")) }
	return slices.EqualFunc(cells(a), cells(b), func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) < 1e-4
	})
}
