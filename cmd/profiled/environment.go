package main

import (
	"os"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// addVariables gives every flag an environment variable. Those of the program and of its server are PROFILED_FLAG. The
// others have their command's name too, so that PROFILED_LOAD_FORCE forces no switch and PROFILED_FORCE nothing at all.
func addVariables(k *kong.Kong) error {
	var visit func(node *kong.Node, prefix string)
	visit = func(node *kong.Node, prefix string) {
		for _, flag := range node.Flags {
			if flag.Name != "help" && flag.Name != "version" {
				flag.Envs = []string{strings.ToUpper(strings.ReplaceAll(prefix+flag.Name, "-", "_"))}
				flag.Tag.Envs = flag.Envs
				if os.Getenv(flag.Envs[0]) == "" { // an empty one means the default, and would not parse
					_ = os.Unsetenv(flag.Envs[0])
				}
			}
		}
		for _, child := range node.Children {
			if serves(child) {
				visit(child, prefix)
			} else {
				visit(child, prefix+child.Name+"_")
			}
		}
	}
	visit(k.Model.Node, "PROFILED_")
	return nil
}

func serves(command *kong.Node) bool { return command.Name == "serve" || command.Name == "demo" }

// noteVariables names the variables that change what a command does, in case one was left behind.
func noteVariables(line *kong.Context) {
	for command := line.Selected(); command.Parent != nil && !serves(command); command = command.Parent {
		for _, flag := range command.Flags {
			typed := slices.ContainsFunc(line.Path, func(p *kong.Path) bool { return p.Flag == flag })
			if os.Getenv(flag.Envs[0]) != "" && !typed {
				say("Taking --%s from %s", flag.Name, flag.Envs[0])
			}
		}
	}
}
