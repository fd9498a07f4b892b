package main

import (
	"io"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/creack/pty"
)

const (
	endless = "net: mlp\ndata: digits\nparameters: {epochs: 1000000, hidden: [[8]], seed: [0, 1, 2, 3, 4, 5, 6, 7]}\n"
	brief   = "net: mlp\ndata: digits\nparameters: {epochs: 5, hidden: [[8]], lr: [1e-3, 2e-3, 3e-3], seed: [0, 1, 2, 3, 4, 5, 6, 7]}\n"
)

// standIn installs a sweep-cuda that notes what it may see, and trains on the CPU.
func (b *box) standIn() {
	b.onPath("sweep-cuda", `echo "$CUDA_VISIBLE_DEVICES" >> "$BOX/seen"; exec sweep "$@"`)
}

func TestFourGPUs(t *testing.T) {
	b := newBox(t, 4)
	b.standIn()
	b.write("endless.yaml", endless)
	sweep := b.start("run", "endless.yaml")
	b.await(`SELECT count(*), count(DISTINCT device) FROM attempts
		WHERE ended_at IS NULL AND run_id IN (SELECT run_id FROM metrics)`, "4|4")
	b.await(`SELECT count(*) FROM _slots`, "4")
	b.start("status").exits(0).says("4 running, 4 pending", "gpu 3")

	seen, want := strings.Fields(b.read("seen")), []string{b.UUID(0), b.UUID(1), b.UUID(2), b.UUID(3)}
	slices.Sort(seen)
	slices.Sort(want)
	if !slices.Equal(seen, want) {
		t.Errorf("the trainers saw %v, want one each of %v", seen, want)
	}
	b.expect(`SELECT device FROM attempts ORDER BY 1`, strings.Join(want, "\n"))

	sweep.signal(syscall.SIGINT)
	sweep.exits(130)
	b.expect(states, "pending|8")

	b.write("brief.yaml", brief)
	b.start("run", "brief.yaml").exits(0).says("24 runs on 4 GPUs")
	b.expect(`SELECT count(*) FROM runs WHERE sweep = 'brief' AND state = 'done'`, "24")
	b.expect(overlaps, "0")
}

func TestPacksSpreadOverTheGPUs(t *testing.T) {
	b := newBox(t, 4)
	b.standIn()
	b.write("s.yaml", endless)
	sweep := b.start("run", "s.yaml", "--runs-per-gpu", "auto")
	b.await(`SELECT count(*) FROM attempts GROUP BY device`, "2\n2\n2\n2")
	sweep.signal(syscall.SIGTERM)
	sweep.exits(143)
}

func TestVisibleDevicesIsTheOuterBound(t *testing.T) {
	b := newBox(t, 4)
	b.standIn()
	b.write("s.yaml", brief)
	b.env = append(b.env, "CUDA_VISIBLE_DEVICES=2")
	b.start("run", "s.yaml", "--devices", "1").exits(3)
	b.start("run", "s.yaml").exits(0)
	b.expect(`SELECT DISTINCT device FROM attempts`, b.UUID(2))
}

func TestGPUsWithoutSweepCUDA(t *testing.T) {
	b := newBox(t, 1)
	b.env = append(b.env, "PATH="+binDir)
	b.write("s.yaml", brief)
	b.start("run", "s.yaml").exits(3).says("sweep-cuda", "make install")
	b.expect(states, "pending|24")
}

func TestCUDAFailureAtStartUpIsRecorded(t *testing.T) {
	b := newBox(t, 1)
	b.onPath("sweep-cuda", `echo 'Error in initialization, please refer to "x" for details on: SystemDriverMismatch'; exit 1`)
	b.write("s.yaml", brief)
	b.start("run", "s.yaml").exits(3).says("do not match")
	b.expect(`SELECT run_id IS NULL, device, kind, code, op FROM failures`, "1|"+b.UUID(0)+"|driver|803|cuInit")
	b.expect(states, "pending|24")
}

func TestLiveViewOnATerminal(t *testing.T) {
	b := newBox(t, 2)
	b.standIn()
	b.write("s.yaml", endless)
	b.env = append(b.env, "TERM=xterm")
	p := &process{b: b, cmd: b.command("run", "s.yaml")}
	terminal, err := pty.StartWithSize(p.cmd, &pty.Winsize{Rows: 24, Cols: 100})
	if err != nil {
		t.Fatal(err)
	}
	defer terminal.Close()
	go func() { _, _ = io.Copy(&p.output, terminal) }()
	p.says("0/8", "2 running", " left", "gpu 0", "gpu 1", "epoch ", "\x1b[")
	if _, err := terminal.WriteString("\x03"); err != nil {
		t.Fatal(err)
	}
	p.exits(130)
}
