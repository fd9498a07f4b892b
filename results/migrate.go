package results

import (
	"context"
	_ "embed"
	"fmt"
)

// applicationID marks a file as ours: "swep".
const applicationID = 0x73776570

//go:embed migrations/001_init.sql
var migration1 string

// migrations[n] turns format n into format n+1. A released one is never edited.
var migrations = []string{migration1}

// version returns the file's format, 0 for an empty file. It refuses files of
// other programs and of newer releases.
func (db *DB) version(q querier) (int, error) {
	var id, version, objects int
	err := q.QueryRowContext(context.Background(), `SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master)
		FROM pragma_application_id, pragma_user_version`).Scan(&id, &version, &objects)
	switch {
	case err != nil:
		return 0, err
	case id != applicationID && (id != 0 || version != 0 || objects > 0), version < 0:
		return 0, db.foreign()
	case version > len(migrations):
		return 0, refuse("%s has format %d, from a newer sweep; this one knows formats up to %d. Upgrade sweep, or use another --db",
			db.path, version, len(migrations))
	}
	return version, nil
}

// migrate brings the file to the newest format, wholly or not at all.
func (db *DB) migrate() error {
	tx, err := db.sql.Begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()            //nolint:errcheck // nothing is left to undo after a commit
	version, err := db.version(tx) // another process may have got here first
	if err != nil {
		return err
	}
	for i := version; i < len(migrations); i++ {
		if _, err := tx.Exec(migrations[i]); err != nil {
			return fmt.Errorf("migrating to format %d: %w", i+1, err)
		}
	}
	mark := fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, len(migrations))
	if _, err := tx.Exec(mark); err != nil {
		return err
	}
	return tx.Commit()
}
