package spec

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sweep/sweep/internal/hyper"
	"github.com/sweep/sweep/internal/param"
)

func paramWords(net string) vocabulary {
	var v vocabulary
	for _, p := range hyper.Params(net) {
		v = append(v, word{p.Name, p.Aliases})
	}
	return v
}

// gridReader reads the keys that say which runs there are.
type gridReader struct {
	*report
	grid   *grid
	params []hyper.Param // one for each of the grid's columns, in order
	words  vocabulary
}

// readGrid reads parameters, exclude and include, and counts the runs.
func (l *loader) readGrid(root *node) {
	s := l.sweep
	r := gridReader{&l.report, &grid{}, hyper.Params(s.Net), paramWords(s.Net)}
	s.grid, s.defaults = r.grid, param.Set{}
	for _, p := range r.params {
		s.defaults[p.Name] = p.Default
		r.grid.columns = append(r.grid.columns, newColumn(p.Name, p.Default))
	}
	for i, p := range r.params {
		if j := r.columnOf(p.Needs.Name); j >= 0 {
			r.grid.needs = append(r.grid.needs, need{i, cell{j, r.grid.columns[j].intern(p.Needs.Value)}})
		}
	}

	known := len(l.errors)
	at := root.at
	if i := root.index("parameters"); i >= 0 {
		at = root.entries[i].at
		r.readAxes(root.entries[i].value)
	}
	r.grid.exclude = r.readRules("exclude", root.get("exclude"))
	r.grid.include = r.readRules("include", root.get("include"))
	if r.grid.checkSize(&l.report, at) && len(l.errors) == known {
		r.grid.resolve(&l.report)
	}
}

func (r *gridReader) columnOf(name string) int {
	return slices.IndexFunc(r.params, func(p hyper.Param) bool { return p.Name == name })
}

// lookUp returns the column that e names, or -1 after reporting that none does.
func (r *gridReader) lookUp(e entry) int {
	c := r.columnOf(e.key)
	switch {
	case c >= 0:
	case keyWords().has(e.key) && !e.at.isFlag():
		r.fail(e.at, "%s is not a parameter; move it to the top level, with no indentation", e.key)
	default:
		r.fail(e.at, "unknown parameter %s; %s", param.Quote(e.key), r.words.cure(e.key))
	}
	return c
}

func (r *gridReader) readAxes(n *node) {
	if n.kind != mappingNode && !n.isNull() {
		r.wrong(n, "parameters", "write one `name: value` a line below it, such as `lr: [1e-3, 3e-3]`")
	}
	for _, e := range n.entries {
		c := r.lookUp(e)
		if c < 0 {
			continue
		}
		a := axis{column: c, at: e.at}
		seen := map[int]bool{}
		for _, item := range r.choices(r.params[c], e.value) {
			if v, ok := r.readValue(c, item); ok && !seen[v] {
				seen[v] = true
				a.values = append(a.values, v)
			}
		}
		if len(a.values) > 0 {
			r.grid.axes = append(r.grid.axes, a)
		}
	}
}

// choices returns the values that n gives p, whichever form it has.
func (r *gridReader) choices(p hyper.Param, n *node) []*node {
	switch {
	case n.kind == mappingNode:
		return r.longForm(p, n)
	case n.kind != listNode, p.List && len(n.items) == 0:
		return []*node{n}
	case len(n.items) == 0:
		r.fail(n.at, "%s has no values; list at least one, or remove it", p.Name)
	case p.List && len(n.items) > 1 && !slices.ContainsFunc(n.items, func(item *node) bool { return item.kind != scalarNode }):
		list := param.Quote(n.value(numberOrScalar))
		r.warn(n.at, "%s: %s is an axis, with one layer in each run; write [%[2]s] for one network with these layers, or {values: %[2]s} to keep the axis", p.Name, list)
	}
	return n.items
}

// longForm reads {value: x} and {values: [x, y]}.
func (r *gridReader) longForm(p hyper.Param, n *node) []*node {
	if n.get("min") != nil || n.get("max") != nil || n.get("distribution") != nil {
		r.fail(n.at, "%s is a range or a distribution; list its values, as in {values: [a, b]}", p.Name)
		return nil
	}
	known := r.onlyKeys(n, p.Name, wordsOf("value", "values"))
	one, many := n.get("value"), n.get("values")
	switch {
	case one != nil && many != nil:
		r.fail(n.at, "%s has both `value` and `values`; keep one", p.Name)
	case one != nil && one.kind == listNode && !p.List:
		r.wrong(one, "the value of "+p.Name, "write `values` for an axis")
	case one != nil:
		return []*node{one}
	case many != nil && many.kind != listNode:
		r.wrong(many, "the values of "+p.Name, "write a list, or `value` for a constant")
	case many != nil && len(many.items) > 0:
		return many.items
	case known:
		r.fail(n.at, "%s has no values; list at least one, or remove it", p.Name)
	}
	return nil
}

// readValue checks one value and returns its number in column c.
func (r *gridReader) readValue(c int, n *node) (int, bool) {
	p := r.params[c]
	if n.find(func(n *node) bool { return n.kind == brokenNode }) != nil {
		return 0, false
	}
	v, err := p.Check(n.value(numberOrScalar))
	if err == nil {
		return r.grid.columns[c].intern(v), true
	}
	if empty := n.find((*node).isNull); empty != nil {
		r.fail(empty.at, "%s has an empty value; fill it in or remove it", p.Name)
	} else if slip := n.find(func(n *node) bool { return slipCure(n) != "" }); slip != nil {
		r.wrong(slip, p.Name, slipCure(slip))
	} else {
		r.fail(n.at, "%v", err)
	}
	return 0, false
}

var commaNumber = regexp.MustCompile(`^[0-9]+,[0-9]+$`)

// slipCure recognises numbers that YAML took for text.
func slipCure(n *node) string {
	parts := strings.FieldsFunc(n.text, func(c rune) bool { return strings.ContainsRune(" ,;()", c) })
	if len(parts) < 2 || slices.ContainsFunc(parts, func(s string) bool { return !decimalFloat.MatchString(s) }) {
		return ""
	}
	if commaNumber.MatchString(n.text) {
		return "write one number without a comma, as 0.5 or 1000, or a list as [a, b]"
	}
	return "write a list in brackets, with commas: [a, b]"
}

// readRules reads the entries of exclude or include.
func (r *gridReader) readRules(key string, n *node) []rule {
	const example = "`- {lr: 3e-3, hidden: [64]}`"
	if n == nil || n.isNull() {
		return nil
	}
	if n.kind != listNode {
		r.wrong(n, key, "write a list of entries such as "+example)
	}
	var rules []rule
	for _, item := range n.items {
		if item.kind != mappingNode {
			r.wrong(item, "an entry of "+key, "name parameters and their values, as in "+example)
		} else if len(item.entries) == 0 {
			r.fail(item.at, "this entry of %s names no parameter; name one or remove the entry", key)
		}
		next := rule{at: item.at}
		for _, e := range item.entries {
			switch c := r.lookUp(e); {
			case c < 0:
			case e.value.kind == mappingNode, e.value.kind == listNode && !r.params[c].List:
				r.wrong(e.value, e.key+" in "+key, "give one plain value, and write an entry for each")
			default:
				if v, ok := r.readValue(c, e.value); ok {
					next.cells = append(next.cells, cell{c, v})
				}
			}
		}
		rules = append(rules, next)
	}
	return rules
}
