-- Tables whose names start with _ are storage. The views are the interface.

CREATE TABLE _sweeps (
    key          INTEGER PRIMARY KEY,
    name         TEXT NOT NULL UNIQUE,
    file         TEXT NOT NULL,
    source       TEXT,
    source_hash  TEXT NOT NULL,
    -- Where the last `sweep run` started, and its flags that bear on the runs.
    dir          TEXT NOT NULL,
    flags        TEXT,
    view         TEXT,
    method       TEXT NOT NULL,
    metric_key   INTEGER REFERENCES _names,
    goal         TEXT NOT NULL,
    summary      TEXT NOT NULL,
    created_at   TEXT NOT NULL,
    started_at   TEXT NOT NULL,
    ended_at     TEXT,
    host         TEXT NOT NULL,
    pid          INTEGER NOT NULL,
    expected_at  TEXT,
    halt         TEXT
);

CREATE TABLE _names (
    key  INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);

CREATE TABLE _runs (
    key       INTEGER PRIMARY KEY,
    id        TEXT NOT NULL UNIQUE,
    sweep_key INTEGER NOT NULL REFERENCES _sweeps,
    state     TEXT NOT NULL,
    current   INTEGER NOT NULL,
    reason    TEXT,
    -- Attempts before this one are from before a --rerun, and no longer count.
    since     INTEGER NOT NULL DEFAULT 1,
    -- A hash of the parameters without the seed.
    family    INTEGER NOT NULL,
    params    TEXT NOT NULL
);
CREATE INDEX _runs_by_state ON _runs (sweep_key, current, state);

-- The columns of each sweep's wide view: a parameter's path, as JSON, or a metric.
CREATE TABLE _columns (
    key       INTEGER PRIMARY KEY,
    sweep_key INTEGER NOT NULL REFERENCES _sweeps,
    name      TEXT NOT NULL COLLATE NOCASE,
    path      TEXT,
    name_key  INTEGER REFERENCES _names,
    varies    INTEGER NOT NULL DEFAULT 0,
    UNIQUE (sweep_key, name),
    UNIQUE (sweep_key, path),
    UNIQUE (sweep_key, name_key)
);

CREATE TABLE _attempts (
    key        INTEGER PRIMARY KEY,
    run_key    INTEGER NOT NULL REFERENCES _runs,
    number     INTEGER NOT NULL,
    host       TEXT NOT NULL,
    job_id     TEXT,
    device     TEXT NOT NULL,
    card       TEXT,
    driver     TEXT,
    backend    TEXT,
    argv       TEXT,
    env_names  TEXT,
    git_commit TEXT,
    code       TEXT,
    started_at TEXT NOT NULL,
    ended_at   TEXT,
    outcome    TEXT,
    peak_bytes INTEGER,
    energy_joules REAL,
    -- The step from which this attempt's points replace earlier attempts'; NULL
    -- until it logs something.
    first_step INTEGER,
    -- The step from which later attempts have replaced this one's points.
    cutoff     INTEGER NOT NULL DEFAULT 9223372036854775807,
    UNIQUE (run_key, number)
);

-- SQLite stores NaN as NULL.
CREATE TABLE _points (
    attempt_key INTEGER NOT NULL,
    name_key    INTEGER NOT NULL,
    step        INTEGER NOT NULL,
    value       REAL,
    PRIMARY KEY (attempt_key, name_key, step)
) WITHOUT ROWID;

-- What the metrics view would give for a run and name: the last step and its
-- value, and the least and greatest finite value.
CREATE TABLE _summaries (
    run_key  INTEGER NOT NULL,
    name_key INTEGER NOT NULL,
    step     INTEGER NOT NULL,
    last     REAL,
    least    REAL,
    greatest REAL,
    PRIMARY KEY (run_key, name_key)
) WITHOUT ROWID;

CREATE TABLE _failures (
    key       INTEGER PRIMARY KEY,
    sweep_key INTEGER NOT NULL REFERENCES _sweeps,
    run_key   INTEGER REFERENCES _runs,
    attempt   INTEGER,
    at        TEXT NOT NULL,
    device    TEXT,
    kind      TEXT NOT NULL,
    code      INTEGER,
    op        TEXT,
    message   TEXT NOT NULL,
    hint      TEXT,
    warning   INTEGER NOT NULL
);
CREATE INDEX _failures_by_run ON _failures (run_key);

-- What the sweep's owner last said of each of its slots.
CREATE TABLE _slots (
    sweep_key INTEGER NOT NULL REFERENCES _sweeps,
    number    INTEGER NOT NULL,
    device    TEXT NOT NULL,
    label     TEXT NOT NULL,
    activity  TEXT NOT NULL,
    PRIMARY KEY (sweep_key, number)
) WITHOUT ROWID;

-- What `sweep cancel` asks of a sweep's owner. No run means all of them.
CREATE TABLE _cancellations (
    key       INTEGER PRIMARY KEY AUTOINCREMENT,
    sweep_key INTEGER NOT NULL REFERENCES _sweeps,
    run_id    TEXT
);

CREATE VIEW sweeps AS
SELECT s.name, s.file, s.source, s.method, n.name AS metric, s.goal, s.summary, s.view,
       s.created_at, s.started_at, s.ended_at
FROM _sweeps s LEFT JOIN _names n ON n.key = s.metric_key;

CREATE VIEW columns AS
SELECT s.name AS sweep, c.name, c.path AS parameter, n.name AS metric, c.varies
FROM _columns c JOIN _sweeps s ON s.key = c.sweep_key LEFT JOIN _names n ON n.key = c.name_key;

CREATE VIEW _scored AS
SELECT r.*, s.name AS sweep, m.step,
       CASE WHEN r.state <> 'diverged' AND abs(m.last) < 9e999 THEN m.last END AS objective,
       CASE WHEN r.state IN ('done', 'stopped') AND abs(m.last) < 9e999 THEN
           CASE WHEN s.summary = 'last' THEN m.last WHEN s.goal = 'maximize' THEN m.greatest ELSE m.least END
       END AS score
FROM _runs r
JOIN _sweeps s ON s.key = r.sweep_key
LEFT JOIN _summaries m ON m.run_key = r.key AND m.name_key = s.metric_key;

CREATE VIEW runs AS
SELECT id, sweep, state, current, params, objective, score, step, reason FROM _scored;

CREATE VIEW metrics AS
SELECT r.id AS run_id, p.step, n.name, p.value
FROM _runs r
JOIN _attempts a ON a.run_key = r.key
JOIN _points p ON p.attempt_key = a.key AND p.step < a.cutoff
JOIN _names n ON n.key = p.name_key;

CREATE VIEW attempt_metrics AS
SELECT r.id AS run_id, a.number AS attempt, p.step, n.name, p.value
FROM _runs r
JOIN _attempts a ON a.run_key = r.key
JOIN _points p ON p.attempt_key = a.key
JOIN _names n ON n.key = p.name_key;

CREATE VIEW attempts AS
SELECT r.id AS run_id, a.number, a.host, a.device, a.started_at, a.ended_at, a.outcome,
       a.card, a.driver, a.backend, a.argv, a.env_names, a.git_commit, a.code,
       a.peak_bytes, a.energy_joules, a.job_id
FROM _attempts a JOIN _runs r ON r.key = a.run_key;

CREATE VIEW failures AS
SELECT r.id AS run_id, f.device, f.kind, f.code, f.op, f.message, f.hint,
       s.name AS sweep, f.attempt, f.at, f.warning
FROM _failures f
JOIN _sweeps s ON s.key = f.sweep_key
LEFT JOIN _runs r ON r.key = f.run_key;
