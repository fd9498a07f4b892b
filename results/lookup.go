package results

import "strings"

// Run is one run, of any sweep.
type Run struct {
	ID       string
	Sweep    string
	State    State
	Params   string // JSON
	Attempts int
	Since    int // see Stored
	// Live means that its sweep has an owner, so that its state may yet change.
	Live bool
}

// Run returns the run that has this id, or the only one whose id starts so.
func (db *DB) Run(prefix string) (Run, error) {
	const shown = 5
	found, err := collect(db.sql, func(r *Run) []any { return []any{&r.ID, &r.Sweep, &r.State, &r.Params, &r.Attempts, &r.Since} }, `
		SELECT id, s.name, state, params, (SELECT coalesce(max(number), 0) FROM _attempts WHERE run_key = r.key), since
		FROM _runs r JOIN _sweeps s ON s.key = sweep_key WHERE id >= ?1 AND id < ?1 || '~' AND ?1 <> '' ORDER BY id LIMIT ?2`,
		strings.ToLower(prefix), shown)
	switch {
	case err != nil:
		return Run{}, err
	case len(found) == 0:
		return Run{}, refuse("no run's id starts with %q in %s; `sweep status` shows some", prefix, db.path)
	case len(found) > 1:
		var ids []string
		for _, r := range found {
			ids = append(ids, r.ID)
		}
		return Run{}, refuse("%q could be any of several runs, such as %s; give more of the id", prefix, strings.Join(ids, ", "))
	}
	found[0].Live = db.leased(found[0].Sweep)
	return found[0], nil
}
