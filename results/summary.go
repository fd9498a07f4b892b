package results

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// Summary is where a sweep stands. Only current runs count.
type Summary struct {
	Name   string `json:"name"`
	File   string `json:"file"`
	Method string `json:"method"`
	Metric string `json:"metric"`
	Goal   string `json:"goal"`
	// State is running; finished; unfinished (it has pending runs and no owner);
	// or dead (its owner was killed, and what was running counts as pending).
	State string `json:"state"`
	// Halt is why the last owner stopped short, if it did.
	Halt string `json:"halt"`
	// Host and PID are those of the present or last owner.
	Host        string        `json:"host"`
	PID         int           `json:"pid"`
	SecondsLeft *float64      `json:"seconds_left"`
	Total       int           `json:"total"`
	Counts      map[State]int `json:"counts"`
	Devices     []Slot        `json:"devices"`
	// Varying names the parameters that differ between runs.
	Varying  []string       `json:"varying"`
	Best     []Ranked       `json:"best"`
	Failures []FailureGroup `json:"failures"`
	// Versions is the versions of the user's code that the results come from.
	Versions []Version `json:"versions"`
	// Unmeasured counts the runs that are done but never logged the metric.
	Unmeasured int `json:"unmeasured"`
}

// Version is one version of the user's code.
type Version struct {
	Code   string `json:"code"`
	Commit string `json:"git_commit"`
	Runs   int    `json:"runs"`
}

// Ranked is a run that ranks.
type Ranked struct {
	ID        string          `json:"id"`
	State     State           `json:"state"`
	Objective float64         `json:"objective"`
	Params    json.RawMessage `json:"params"`
}

// FailureGroup is the failures of one cause, with the earliest as their example.
type FailureGroup struct {
	Kind    string `json:"kind"`
	Code    int    `json:"code"`
	Op      string `json:"op"`
	Count   int    `json:"count"`
	Run     string `json:"run_id"`
	Device  string `json:"device"`
	Message string `json:"message"`
	Hint    string `json:"hint"`
	// Warning means that they ended nothing.
	Warning bool `json:"warning"`
}

// Sweeps returns the sweeps' names, oldest first.
func (db *DB) Sweeps() ([]string, error) {
	return collect(db.sql, func(s *string) []any { return []any{s} }, `SELECT name FROM _sweeps ORDER BY key`)
}

// Summary reads a sweep's summary, with at most best ranked runs, as of one moment.
func (db *DB) Summary(name string, best int) (*Summary, error) {
	names, err := db.Sweeps()
	if err != nil {
		return nil, err
	}
	if !slices.Contains(names, name) {
		return nil, refuse("no sweep %q in %s; it has: %s", name, db.path, strings.Join(names, ", "))
	}
	// An owner may come or go while the snapshot is taken; it counts either way.
	owned := db.leased(name)
	tx, err := db.sql.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return nil, err
	}
	defer tx.Rollback() //nolint:errcheck // it only reads
	s := &Summary{Name: name, Devices: []Slot{}}
	var key int64
	var ended bool
	var expected string
	err = tx.QueryRow(`SELECT s.key, file, method, coalesce(n.name, ''), goal, coalesce(halt, ''), host, pid,
			ended_at IS NOT NULL, coalesce(expected_at, '')
		FROM _sweeps s LEFT JOIN _names n ON n.key = metric_key WHERE s.name = ?`, name).
		Scan(&key, &s.File, &s.Method, &s.Metric, &s.Goal, &s.Halt, &s.Host, &s.PID, &ended, &expected)
	if err != nil {
		return nil, err
	}
	if err := s.count(tx, key); err != nil {
		return nil, err
	}
	switch {
	case !ended && (owned || db.leased(name)):
		s.State = "running"
		err = s.readLive(tx, key, expected)
	case !ended:
		s.State = "dead"
		s.Counts[Pending], s.Counts[Running] = s.Counts[Pending]+s.Counts[Running], 0
	case s.Counts[Pending] > 0:
		s.State = "unfinished"
	default:
		s.State = "finished"
	}
	if err == nil {
		err = s.rank(tx, key, best)
	}
	if err == nil {
		err = s.groupFailures(tx, key)
	}
	if err == nil {
		s.Versions, err = versions(tx, key)
	}
	if err == nil && s.Metric != "" {
		err = tx.QueryRow(`SELECT count(*) FROM runs WHERE sweep = ? AND current = 1 AND state = 'done' AND step IS NULL`, name).
			Scan(&s.Unmeasured)
	}
	return s, err
}

func (s *Summary) count(q querier, key int64) error {
	s.Counts = map[State]int{}
	for _, state := range States() {
		var n int
		err := q.QueryRow(`SELECT count(*) FROM _runs WHERE sweep_key = ? AND current = 1 AND state = ?`, key, string(state)).Scan(&n)
		if err != nil {
			return err
		}
		s.Counts[state] = n
		s.Total += n
	}
	return nil
}

func (s *Summary) readLive(q querier, key int64, expected string) (err error) {
	if at, err := time.Parse(timeLayout, expected); err == nil {
		left := max(time.Until(at).Round(time.Second).Seconds(), 0)
		s.SecondsLeft = &left
	}
	s.Devices, err = collect(q, func(d *Slot) []any { return []any{&d.Device, &d.Label, &d.Activity} },
		`SELECT device, label, activity FROM _slots WHERE sweep_key = ? ORDER BY number`, key)
	return err
}

func (s *Summary) rank(q querier, key int64, best int) (err error) {
	s.Best, err = collect(q, func(r *Ranked) []any { return []any{&r.ID, &r.State, &r.Objective, (*[]byte)(&r.Params)} }, `
		SELECT id, state, objective, params FROM runs
		WHERE sweep = ? AND current = 1 AND state IN ('done', 'stopped') AND objective IS NOT NULL
		ORDER BY iif(? = 'maximize', -objective, objective), id LIMIT ?`, s.Name, s.Goal, best)
	if err != nil {
		return err
	}
	s.Varying, err = collect(q, func(s *string) []any { return []any{s} }, `
		SELECT p.key FROM _runs r, json_each(r.params) p WHERE sweep_key = ? AND current = 1
		GROUP BY p.key HAVING min(quote(p.value)) <> max(quote(p.value)) OR count(*) < ? ORDER BY p.key`, key, s.Total)
	return err
}

// groupFailures takes the failures of current runs, and the faults that the
// present or last owner met.
func (s *Summary) groupFailures(q querier, key int64) (err error) {
	s.Failures, err = collect(q, func(g *FailureGroup) []any {
		return []any{new(int64), &g.Kind, &g.Code, &g.Op, &g.Count, &g.Run, &g.Device, &g.Message, &g.Hint, &g.Warning}
	}, `SELECT min(f.key), kind, coalesce(code, 0), coalesce(op, ''), count(*), coalesce(r.id, ''), coalesce(device, ''),
			message, coalesce(hint, ''), warning
		FROM _failures f JOIN _sweeps s ON s.key = f.sweep_key LEFT JOIN _runs r ON r.key = f.run_key
		WHERE s.key = ? AND (r.current AND f.attempt >= r.since AND (r.state = 'failed' OR warning) OR coalesce(r.current, 1) AND f.at >= s.started_at)
		GROUP BY warning, kind, code, op, iif(kind = 'exit', message, '') ORDER BY count(*) DESC, 1`, key)
	return err
}

// versions goes by the last attempt of each current run that has a result or is
// getting one, oldest version first.
func versions(q querier, sweep int64) ([]Version, error) {
	return collect(q, func(v *Version) []any { return []any{new(int64), &v.Code, &v.Commit, &v.Runs} }, `
		SELECT min(a.key), code, coalesce(git_commit, ''), count(*)
		FROM _runs r JOIN _attempts a ON a.run_key = r.key AND a.number = (SELECT max(number) FROM _attempts WHERE run_key = r.key)
		WHERE sweep_key = ? AND current = 1 AND state IN ('done', 'diverged', 'stopped', 'running') AND code IS NOT NULL
		GROUP BY code ORDER BY 1`, sweep)
}

// Versions returns the versions of the user's code that the results so far come from.
func (w *Writer) Versions() ([]Version, error) {
	if err := w.flush(); err != nil {
		return nil, err
	}
	return versions(w.db.sql, w.batch.sweep)
}
