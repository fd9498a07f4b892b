package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestScripts(t *testing.T) {
	top, err := filepath.Abs(root)
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: filepath.Join(top, "testdata/script"),
		Setup: func(env *testscript.Env) error {
			env.Vars = append(append(env.Vars, baseEnv()...), "ROOT="+top)
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": scriptExits, "sql": scriptSQL},
	})
}

// exits CODE PROGRAM ARGS... runs a program and checks its exit code.
func scriptExits(ts *testscript.TestScript, _ bool, args []string) {
	want, err := strconv.Atoi(args[0])
	ts.Check(err)
	var exit *exec.ExitError
	if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &exit) || exit.ExitCode() != want {
		ts.Fatalf("got %v, want exit code %d", err, want)
	}
}

// sql QUERY ROW... checks all the rows that a query of sweep.db gives.
func scriptSQL(ts *testscript.TestScript, _ bool, args []string) {
	got, err := query(ts.MkAbs("sweep.db"), args[0])
	ts.Check(err)
	if want := strings.Join(args[1:], "\n"); got != want {
		ts.Fatalf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEveryExampleIsPlanned(t *testing.T) {
	b := newBox(t, 0)
	top, _ := filepath.Abs(root)
	files, err := os.ReadDir(top + "/examples/sweeps")
	if err != nil || len(files) == 0 {
		t.Fatal("no examples", err)
	}
	for _, f := range files {
		b.start("plan", "--json", "--count", "2", top+"/examples/sweeps/"+f.Name()).exits(0).says(`{"id":"`)
	}
}
