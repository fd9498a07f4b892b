package results

import "strings"

// RunsStarting returns the newest runs whose ids start with prefix, and no more
// than most. Only their ID, Sweep and State are set.
func (db *DB) RunsStarting(prefix string, most int) ([]Run, error) {
	return collect(db.sql, func(r *Run) []any { return []any{&r.ID, &r.Sweep, &r.State} }, `
		SELECT id, s.name, state FROM _runs r JOIN _sweeps s ON s.key = sweep_key
		WHERE id >= ?1 AND id < ?1 || '~' ORDER BY r.key DESC LIMIT ?2`, strings.ToLower(prefix), most)
}
