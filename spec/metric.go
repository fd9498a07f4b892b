package spec

import (
	"strings"

	"github.com/sweep/sweep/internal/hyper"
)

// readMetric takes a missing goal from the metric, so the best run ranks first.
func (l *loader) readMetric(n *node) Metric {
	logged := hyper.Metrics()[0]
	if n == nil {
		return Metric{logged.Name, logged.HigherIsBetter}
	}
	if n.kind != mappingNode {
		l.wrong(n, "metric", "write `metric: {name: val_accuracy, goal: maximize}`")
		return Metric{}
	}
	l.onlyKeys(n, "metric", vocabulary{{name: "name"}, {"goal", []string{"direction", "mode"}}})
	if name := n.get("name"); name != nil {
		logged = l.readMetricName(name)
	}
	m := Metric{logged.Name, logged.HigherIsBetter}
	goal := n.get("goal")
	if goal == nil {
		return m
	}
	switch strings.ToLower(goal.text) {
	case "maximize", "maximise", "max":
		m.Maximize = true
	case "minimize", "minimise", "min":
		m.Maximize = false
	default:
		l.wrong(goal, "goal", "choose minimize or maximize")
	}
	if m.Maximize != logged.HigherIsBetter {
		l.warn(goal.at, "goal %s ranks the worst %s first; remove the goal to rank the best first", goal.text, m.Name)
	}
	return m
}

func (l *loader) readMetricName(n *node) hyper.Metric {
	var known vocabulary
	for _, m := range hyper.Metrics() {
		if strings.EqualFold(m.Name, n.text) {
			return m
		}
		known = append(known, word{m.Name, m.Aliases})
	}
	if text, ok := l.readText(n, "the metric's name", known.cure("")); ok {
		l.fail(n.at, "unknown metric %s; %s", n, known.cure(text))
	}
	return hyper.Metric{}
}
