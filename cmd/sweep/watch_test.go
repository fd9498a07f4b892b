package main

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/creack/pty"
	"github.com/mattn/go-runewidth"
)

func TestWatchFitsTheTerminal(t *testing.T) {
	b := newBox(t, 8)
	b.write("s.yaml", `{name: watched, metric: acc, runs_per_gpu: 4, command: [sh, job.sh],
		parameters: {n: {min: 1, max: 40}, note: ["\e]0;title\a`+strings.Repeat("wide字", 30)+`", b]}}`)
	b.write("job.sh", "for i in 8 4 2 1; do echo train_loss=$i acc=1; done; "+untilGo)
	sweep := b.start("run", "s.yaml")
	b.await(`SELECT count(*) FROM metrics WHERE name = 'train_loss'`, "128")

	cmd := b.command("status", "--watch")
	cmd.Env = append(cmd.Env, "TERM=xterm", "NO_COLOR=1")
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 24, Cols: 80})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	watch := &process{b: b, cmd: cmd}
	go io.Copy(&watch.output, terminal) //nolint:errcheck // it ends when the terminal closes
	watch.says("Devices", "gpu 7", "train_loss", "█▄▂▁")
	b.write("go", "")
	sweep.exits(0)
	b.eventually("the last summary shows", func() bool { return strings.Contains(watch.output.String(), "80 runs (80 done)") })
	watch.exits(0)

	frames := regexp.MustCompile("\r\x1b\\[\\d+A").Split(watch.output.String(), -1)
	moves := strings.NewReplacer("\x1b[K", "", "\x1b[J", "", "\r", "")
	if strings.ContainsAny(moves.Replace(strings.Join(frames, "")), "\x1b\a") {
		t.Errorf("colour or the user's controls reached the terminal: %q", frames)
	}
	for _, frame := range frames[:len(frames)-1] {
		lines := strings.Split(moves.Replace(frame), "\n")
		for _, line := range lines {
			if len(lines) > 24 || runewidth.StringWidth(line) > 80 {
				t.Fatalf("this does not fit:\n%s", frame)
			}
		}
	}
	t.Log(frames[0])
}
