package results

import (
	"errors"
	"os"
	"time"
)

// Definition is what a sweep file says of its sweep.
type Definition struct {
	Name     string
	File     string // absolute
	Source   string
	Method   string
	Metric   string
	Maximize bool
}

// Own makes this process the only writer of a sweep, creating it if it is new.
// Runs that a dead owner left running become pending. onWait is called whenever
// another program holds the write lock for long.
func (db *DB) Own(def Definition, onWait func()) (*Writer, error) {
	lease, err := db.takeLease(def.Name)
	if err != nil {
		return nil, err
	}
	if lease == nil {
		return nil, db.owned(def.Name)
	}
	w, err := newWriter(db, lease, onWait)
	if err != nil {
		return nil, errors.Join(err, lease.Close())
	}
	w.enqueue(func(b *batch) { b.define(def) })
	if err := w.flush(); err != nil {
		return nil, errors.Join(err, w.release())
	}
	return w, nil
}

func (db *DB) owned(name string) error {
	var host string
	var pid int
	if db.sql.QueryRow(`SELECT host, pid FROM _sweeps WHERE name = ?`, name).Scan(&host, &pid) != nil {
		return refuse("sweep %q is already running; see `sweep status`", name)
	}
	return refuse("sweep %q is already running, as process %d on %s; see `sweep status`", name, pid, host)
}

func (b *batch) define(def Definition) {
	var file, source string
	if b.scan([]any{&file, &source}, `SELECT file, source FROM _sweeps WHERE name = ?`, def.Name) &&
		source != def.Source && distinct(file, def.File) {
		b.err = refuse("the name %q belongs to %s in this database; give this file another `name:`, or use --name or another --db",
			def.Name, file)
	}
	goal := "minimize"
	if def.Maximize {
		goal = "maximize"
	}
	var metric any
	if def.Metric != "" {
		metric = b.nameKey(def.Metric)
	}
	host, _ := os.Hostname()
	b.scan([]any{&b.sweep}, `
		INSERT INTO _sweeps (name, file, source, method, metric_key, goal, created_at, started_at, host, pid)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8, ?9)
		ON CONFLICT (name) DO UPDATE SET file = ?2, source = ?3, method = ?4, metric_key = ?5, goal = ?6,
			started_at = ?7, host = ?8, pid = ?9, ended_at = NULL, expected_at = NULL, halt = NULL
		RETURNING key`,
		def.Name, def.File, def.Source, def.Method, metric, goal, stamp(time.Now()), host, os.Getpid())
	b.closeAttempts(nil)
	b.exec(`DELETE FROM _slots WHERE sweep_key = ?`, b.sweep)
}

// distinct reports whether the old file is still there and is not the new one.
// If it is gone, the new one is taken for the same file, moved.
func distinct(old, moved string) bool {
	a, err := os.Stat(old)
	if err != nil {
		return false
	}
	b, err := os.Stat(moved)
	return err != nil || !os.SameFile(a, b)
}

// closeAttempts makes running runs pending. endedAt is nil if nobody saw them end.
func (b *batch) closeAttempts(endedAt any) {
	b.exec(`UPDATE _attempts SET outcome = 'interrupted', ended_at = ? WHERE outcome IS NULL
		AND run_key IN (SELECT key FROM _runs WHERE sweep_key = ? AND state = 'running')`, endedAt, b.sweep)
	b.exec(`UPDATE _runs SET state = 'pending' WHERE sweep_key = ? AND state = 'running'`, b.sweep)
}

// Slot is what one executor's devices are doing.
type Slot struct {
	Device   string `json:"device"`
	Label    string `json:"label"`
	Activity string `json:"activity"`
}

// Report publishes the slots' activity and the expected end (zero if unknown).
func (w *Writer) Report(slots []Slot, expected time.Time) {
	var at any
	if !expected.IsZero() {
		at = stamp(expected)
	}
	w.enqueue(func(b *batch) {
		b.exec(`UPDATE _sweeps SET expected_at = ? WHERE key = ?`, at, b.sweep)
		for i, s := range slots {
			b.exec(`INSERT OR REPLACE INTO _slots VALUES (?, ?, ?, ?, ?)`, b.sweep, i, s.Device, s.Label, s.Activity)
		}
	})
}
