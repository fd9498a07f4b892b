package results

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/sweep/sweep/internal/param"
)

// Ranked is a run that ranks.
type Ranked struct {
	ID    string `json:"id"`
	State State  `json:"state"`
	// Score is what it is ranked by, and Objective the metric's last value.
	Score     float64         `json:"score"`
	Objective float64         `json:"objective"`
	Params    json.RawMessage `json:"params"`
}

// Group is runs that differ only in their seed.
type Group struct {
	// Params lacks the seed.
	Params json.RawMessage `json:"params"`
	Runs   int             `json:"runs"`
	// Mean and Spread, the sample standard deviation, are of the scores of the
	// Ranked runs. With only one, Spread is 0.
	Ranked int     `json:"ranked"`
	Mean   float64 `json:"mean"`
	Spread float64 `json:"spread"`
}

// family is the same for runs that differ only in their seed.
func family(params param.Set) int64 {
	params = maps.Clone(params)
	delete(params, "seed")
	sum := sha256.Sum256(param.AppendKey(nil, params))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

func (s *Summary) sign() int {
	if s.Goal == "maximize" {
		return -1
	}
	return 1
}

func (s *Summary) rank(q querier, key int64, best int) (err error) {
	s.Best, err = collect(q, func(r *Ranked) []any { return []any{&r.ID, &r.State, &r.Score, &r.Objective, (*[]byte)(&r.Params)} }, `
		SELECT id, state, score, objective, params FROM _scored
		WHERE sweep_key = ? AND current = 1 AND score IS NOT NULL ORDER BY ? * score, id LIMIT ?`, key, s.sign(), best)
	if err != nil {
		return err
	}
	paths, err := collect(q, func(path *[]string) []any { return []any{(*textList)(path)} },
		`SELECT path FROM _columns WHERE sweep_key = ? AND varies`, key)
	s.Varying, s.Groups = []string{}, []Group{}
	for _, path := range paths {
		s.Varying = append(s.Varying, strings.Join(path, "."))
	}
	slices.Sort(s.Varying)
	if s.Varying = slices.Compact(s.Varying); err != nil || !slices.Contains(s.Varying, "seed") {
		return err
	}
	return s.rankGroups(q, key, best)
}

// rankGroups puts the groups in which some run does not rank after all others. It
// gives none if no two runs are in one.
func (s *Summary) rankGroups(q querier, key int64, best int) error {
	type found struct {
		Group
		scores  []byte
		largest int
	}
	groups, err := collect(q, func(g *found) []any { return []any{(*[]byte)(&g.Params), &g.Runs, &g.Ranked, &g.scores, &g.largest} }, `
		WITH groups AS MATERIALIZED (
			SELECT family, min(key) AS first, count(*) AS runs, count(score) AS ranked, avg(score) AS mean,
				'[' || group_concat(iif(score IS NULL, NULL, quote(score))) || ']' AS scores
			FROM _scored WHERE sweep_key = ?1 AND current = 1 GROUP BY family)
		SELECT (SELECT json_remove(params, '$.seed') FROM _runs WHERE key = first), runs, ranked, scores, (SELECT max(runs) FROM groups)
		FROM (SELECT * FROM groups WHERE ranked > 0 ORDER BY ranked < runs, ?2 * mean, first LIMIT ?3)
		ORDER BY ranked < runs, ?2 * mean, first`, key, s.sign(), best)
	for _, g := range groups {
		var scores []float64
		if err := json.Unmarshal(g.scores, &scores); err != nil || g.largest == 1 {
			return err
		}
		g.Mean, g.Spread = meanAndSpread(scores)
		s.Groups = append(s.Groups, g.Group)
	}
	return err
}

// meanAndSpread gives finite numbers for any finite values.
func meanAndSpread(values []float64) (mean, spread float64) {
	for _, v := range values {
		mean += v / float64(len(values))
	}
	if len(values) == 1 || slices.Min(values) == slices.Max(values) {
		return values[0], 0
	}
	for _, v := range values {
		spread = math.Hypot(spread, (v-mean)/math.Sqrt(float64(len(values)-1)))
	}
	return mean, min(spread, math.MaxFloat64)
}
