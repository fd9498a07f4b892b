package spec

import (
	"slices"
	"strings"

	"github.com/sweep/sweep/internal/param"
)

// Overrides are the flags that change a sweep file. An empty field changes
// nothing. A mistake in one is reported under the flag's name.
type Overrides struct {
	Name       string // --name
	Data       string // --data, relative to the working directory
	RunsPerGPU string // --runs-per-gpu
	// Set holds each --set key=value, applied in order and before the other
	// flags. The value is YAML. The key is a parameter, with or without
	// "parameters." before it, or a path from the top such as metric.goal.
	Set []string
}

// override edits the tree, so that flags pass the same checks as the file.
func (l *loader) override(root *node, o Overrides) {
	expandShort(root)
	for _, assignment := range o.Set {
		l.assign(root, assignment)
		expandShort(root)
	}
	if o.Name != "" {
		root.set("name", textNode(position{source: "--name"}, o.Name))
	}
	if o.Data != "" {
		setPath(root, []string{"data", "train"}, textNode(position{source: "--data"}, o.Data))
	}
	if o.RunsPerGPU != "" {
		root.set("runs_per_gpu", textNode(position{source: "--runs-per-gpu"}, o.RunsPerGPU))
	}
}

func (l *loader) assign(root *node, assignment string) {
	name, text, ok := strings.Cut(assignment, "=")
	if name = strings.TrimSpace(name); !ok || name == "" {
		l.fail(position{source: "--set"}, "%s is not key=value; write it as in --set lr=0.01", param.Quote(assignment))
		return
	}
	at := position{source: "--set " + name}
	path := strings.SplitN(name, ".", 2)
	top, params := keyWords(), paramWords(l.sweep.Net)
	switch {
	case !params.has(name) && top.has(path[0]):
	case !params.has(name) && params.nearest(name) == "" && top.nearest(path[0]) != "":
		l.fail(at, "unknown key %s; %s", param.Quote(path[0]), top.cure(path[0]))
		return
	default:
		path = []string{"parameters", name}
	}
	takesKeys := func(k key) bool { return k.name == path[0] && (k.short != "" || k.name == "parameters") }
	if len(path) > 1 && !slices.ContainsFunc(keys, takesKeys) {
		l.fail(at, "%s has no keys; set it whole, as in --set %[1]s=value", path[0])
		return
	}
	if value := l.readYAML(at, text); value != nil {
		setPath(root, path, value)
	}
}

// setPath leaves a parent that is no mapping alone, for its reader to report.
func setPath(n *node, path []string, value *node) {
	for _, name := range path[:len(path)-1] {
		if child := n.get(name); child == nil || child.isNull() {
			n.set(name, &node{kind: mappingNode, at: value.at})
		}
		if n = n.get(name); n.kind != mappingNode {
			return
		}
	}
	n.set(path[len(path)-1], value)
}
