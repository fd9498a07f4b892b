package executor

import (
	"os"
	"strings"
)

// environment is a child's variables. A list with a name twice would leave the
// choice to the child's C library, so this is a map.
type environment map[string]string

func inherited() environment {
	env := environment{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	return env
}

func (env environment) list() []string {
	list := make([]string, 0, len(env))
	for name, value := range env {
		list = append(list, name+"="+value)
	}
	return list
}

// unlessSet sets a variable that the user has not.
func (env environment) unlessSet(name, value string) {
	if _, set := env[name]; !set {
		env[name] = value
	}
}
