package results

import (
	"fmt"
	"path/filepath"
)

// Folder is where logs and weights go, beside the database.
func (db *DB) Folder() string { return db.path + ".files" }

// LogPath is the log of a run's attempt.
func (db *DB) LogPath(run string, attempt int) string {
	return filepath.Join(db.Folder(), "logs", fmt.Sprintf("%s.%d.log", run, attempt))
}

// RunDir is a run's own folder. A rerun gets a new one, named for its first attempt.
func (db *DB) RunDir(run string, since int) string {
	if since > 1 {
		run = fmt.Sprintf("%s.%d", run, since)
	}
	return filepath.Join(db.Folder(), "runs", run)
}
