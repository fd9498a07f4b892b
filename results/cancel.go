package results

import (
	"errors"
	"time"
)

// CancelReason is the reason of a run that the user cancelled.
const CancelReason = "sweep cancel"

// Cancel cancels a run of a sweep or, if run is empty, all that have not ended.
// A sweep with an owner is its owner's to change: Cancel leaves a request and
// waits until it has been taken up.
func (db *DB) Cancel(sweep, run string) error {
	var request int64
	err := patiently(nil, func() error {
		return db.sql.QueryRow(`INSERT INTO _cancellations (sweep_key, run_id) SELECT key, ? FROM _sweeps WHERE name = ? RETURNING key`,
			orNull(run), sweep).Scan(&request)
	})
	for err == nil {
		var open []int64
		if open, err = collect(db.sql, func(key *int64) []any { return []any{key} },
			`SELECT key FROM _cancellations WHERE key = ?`, request); err != nil || len(open) == 0 {
			break
		}
		if db.leased(sweep) {
			time.Sleep(50 * time.Millisecond)
		} else {
			err = db.cancelUnowned(sweep, request)
		}
	}
	return err
}

func (db *DB) cancelUnowned(sweep string, request int64) error {
	lease, err := db.takeLease(sweep)
	if lease == nil {
		return err
	}
	w, err := newWriter(db, lease, nil)
	if err != nil {
		return errors.Join(err, lease.Close())
	}
	w.enqueue(func(b *batch) {
		var run *string
		if b.scan([]any{&b.sweep, &run}, `DELETE FROM _cancellations WHERE key = ? RETURNING sweep_key, run_id`, request) {
			b.closeAttempts(nil)
			b.exec(`UPDATE _runs SET state = 'cancelled', reason = ? WHERE sweep_key = ? AND state = 'pending' AND coalesce(id = ?, current)`,
				CancelReason, b.sweep, run)
		}
	})
	return errors.Join(w.flush(), w.release())
}

// Cancellation asks to cancel a run or, if Run is empty, the whole sweep.
type Cancellation struct {
	Key int64
	Run string
}

// Cancellations returns the open requests that came after the one with this key.
func (w *Writer) Cancellations(after int64) ([]Cancellation, error) {
	return collect(w.db.sql, func(c *Cancellation) []any { return []any{&c.Key, &c.Run} },
		`SELECT key, coalesce(run_id, '') FROM _cancellations WHERE sweep_key = ? AND key > ? ORDER BY key`, w.batch.sweep, after)
}

// Acknowledge closes a request.
func (w *Writer) Acknowledge(c Cancellation) {
	w.enqueue(func(b *batch) { b.exec(`DELETE FROM _cancellations WHERE key = ?`, c.Key) })
}
