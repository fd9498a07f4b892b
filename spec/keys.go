package spec

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/sweep/sweep/internal/hyper"
	"github.com/sweep/sweep/internal/param"
)

// key is a top-level key of the sweep file.
type key struct {
	name    string
	doc     string
	aliases []string
	// short is the key inside this one that a scalar stands for:
	// `data: x` means `data: {train: x}`.
	short string
}

var keys = []key{
	{name: "name", doc: "The sweep's name in the database."},
	{name: "description", doc: "A note for people."},
	{name: "net", doc: "The built-in network to train.", aliases: []string{"network"}},
	{name: "data", doc: "What to train on.", aliases: []string{"dataset"}, short: "train"},
	{name: "method", doc: "How runs are chosen."},
	{name: "metric", doc: "What runs are ranked by.", aliases: []string{"objective"}, short: "name"},
	{name: "runs_per_gpu", doc: "How many runs share a GPU."},
	{name: "parameters", doc: "The constants and the axes.", aliases: []string{"params", "hyperparameters", "hparams", "matrix"}},
	{name: "exclude", doc: "Combinations to drop."},
	{name: "include", doc: "Values or runs to add."},
}

func keyWords() vocabulary {
	var v vocabulary
	for _, k := range keys {
		v = append(v, word{k.name, k.aliases})
	}
	return v
}

// expandShort rewrites the short forms in root as mappings.
func expandShort(root *node) {
	for _, k := range keys {
		if n := root.get(k.name); k.short != "" && n != nil && n.kind == scalarNode && !n.isNull() {
			scalar := *n
			*n = node{kind: mappingNode, at: n.at, entries: []entry{{k.short, n.at, &scalar}}}
		}
	}
}

func (l *loader) readKeys(root *node) {
	s := l.sweep
	s.Name = l.readName(root)
	if n := root.get("description"); n != nil && n.kind != scalarNode {
		l.wrong(n, "description", "write text, in quotes if it holds a colon or brackets")
	}
	if n := root.get("net"); n != nil {
		s.Net = l.choose(n, "net", hyper.Nets())
	} else {
		l.missing(root, "net", "add `net: mlp`")
	}
	s.Method = "grid"
	if n := root.get("method"); n != nil {
		s.Method = l.choose(n, "method", []string{"grid"})
	}
	s.Data = l.readData(root)
	s.Metric = l.readMetric(root.get("metric"))
	s.RunsPerGPU = l.readRunsPerGPU(root.get("runs_per_gpu"))
	l.checkUnknownKeys(root)
	l.readGrid(root)
}

// missing reports an absent key, unless its misspelling is reported instead.
func (l *loader) missing(root *node, name, cure string) {
	known := keyWords()
	if !slices.ContainsFunc(root.entries, func(e entry) bool { return known.nearest(e.key) == name }) {
		l.fail(root.at, "%s is missing; %s", name, cure)
	}
}

// checkUnknownKeys lets other tools' keys pass with a warning, but not one whose
// author expects it to have an effect here.
func (l *loader) checkUnknownKeys(root *node) {
	known, params := keyWords(), paramWords(l.sweep.Net)
	for _, e := range root.entries {
		switch {
		case known.has(e.key):
		case params.has(e.key):
			l.fail(e.at, "%s is a parameter; indent it under `parameters:`", e.key)
		case known.nearest(e.key) != "":
			l.fail(e.at, "unknown key %s; %s", param.Quote(e.key), known.cure(e.key))
		case e.value.find(func(n *node) bool { return n.anchored }) == nil:
			l.warn(e.at, "unknown key %s is ignored; remove it", param.Quote(e.key))
		}
	}
}

// readText returns a scalar as it was written, so that 1.10 and no stay text.
func (l *loader) readText(n *node, what, cure string) (string, bool) {
	if n.kind != scalarNode || n.isNull() || strings.TrimSpace(n.text) == "" {
		l.wrong(n, what, cure)
		return "", false
	}
	text := strings.TrimSpace(n.text)
	if !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
		l.fail(n.at, "%s %s holds a control character or is not UTF-8; %s", what, n, cure)
		return "", false
	}
	return text, true
}

func (l *loader) choose(n *node, what string, options []string) string {
	text, ok := l.readText(n, what, "choose "+hyper.Or(options))
	if !ok {
		return ""
	}
	option, err := hyper.Choose(what, text, options)
	if err != nil {
		l.fail(n.at, "%v", err)
	}
	return option
}

func (l *loader) readName(root *node) string {
	n := root.get("name")
	if n == nil {
		base := filepath.Base(l.sweep.File)
		if stem := strings.TrimSuffix(base, filepath.Ext(base)); stem != "" {
			base = stem
		}
		n = textNode(root.at, base)
	}
	name, _ := l.readText(n, "name", "give the sweep a short name, as in `name: lr-search`")
	if utf8.RuneCountInString(name) > maxNameRunes {
		l.fail(n.at, "name is too long; use at most %d characters", maxNameRunes)
	}
	return norm.NFC.String(name) // macOS spells é in two parts; the ids must not differ
}

func (l *loader) readData(root *node) Data {
	const cure = "write `data: digits` or the path of your data"
	n := root.get("data")
	switch {
	case n == nil:
		l.missing(root, "data", cure)
	case n.kind != mappingNode:
		l.wrong(n, "data", cure)
	default:
		known := l.onlyKeys(n, "data", wordsOf("train"))
		if train := n.get("train"); train != nil {
			if text, ok := l.readText(train, "data", cure); ok {
				return Data{Train: l.dataPath(train.at, text)}
			}
		} else if known {
			l.fail(n.at, "data has no `train`; %s", cure)
		}
	}
	return Data{}
}

// dataPath starts a relative path at the file's folder or, for a flag, at the
// working directory.
func (l *loader) dataPath(at position, path string) string {
	if path == "digits" {
		return path
	}
	var base string
	var err error
	switch {
	case filepath.IsAbs(path):
	case path == "~" || strings.HasPrefix(path, "~/"):
		base, err = os.UserHomeDir()
		path = path[1:]
	case at.isFlag():
		base, err = os.Getwd()
	default:
		base = filepath.Dir(l.sweep.File)
	}
	if err != nil {
		l.fail(at, "cannot resolve the path: %v; write an absolute path", err)
	}
	return filepath.Join(base, path)
}

func (l *loader) readRunsPerGPU(n *node) int {
	if n == nil {
		return 1
	}
	if strings.EqualFold(n.text, "auto") {
		return 0
	}
	count, ok := param.Whole(numberOrScalar(n))
	if n.kind != brokenNode && (!ok || count < 1 || count > maxRunsPerGPU) {
		l.fail(n.at, "runs_per_gpu cannot be %s; write auto or a whole number from 1 to %d", n, maxRunsPerGPU)
	}
	return int(count)
}
