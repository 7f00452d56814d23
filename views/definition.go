// Package views keeps wide tables over event logs. A view's part has a cell for each combination of time bucket and
// dimensions in one part of a log, with the states of its metrics. Building a part, and answering from cells or from raw
// events, are all the same grouping and reducing.
package views

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"profiled/column"
	"profiled/expr"
)

// Limits on a definition and on a query. A YAML alias counts each time that it is used.
const (
	mostDefinitionBytes = 1 << 20
	// mostColumns counts dimensions, metrics and sort keys.
	mostColumns = 1000
)

// Definition is a view as it is written.
type Definition struct {
	Name       string
	Bucket     string
	Keep       string
	Dimensions ordered[string]
	Logs       ordered[LogDefinition]
	Derived    ordered[string]
}

// LogDefinition is what one log feeds.
type LogDefinition struct {
	Where   string
	Metrics ordered[string]
}

type entry[T any] struct {
	name  string
	value T
}

// ordered is a mapping that keeps its order.
type ordered[T any] []entry[T]

// UnmarshalYAML implements yaml.Unmarshaler.
func (o *ordered[T]) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.MappingNode {
		return fmt.Errorf("line %d: expected lines of the form name: value", node.Line)
	} else if len(node.Content) > 2*mostColumns {
		return errTooLarge
	}
	for i := 0; i < len(node.Content); i += 2 {
		e, value := entry[T]{name: node.Content[i].Value}, node.Content[i+1]
		for k := 0; value.Kind == yaml.MappingNode && k < len(value.Content); k += 2 {
			if key := value.Content[k]; key.Value != "where" && key.Value != "metrics" {
				return fmt.Errorf("line %d: a log has where and metrics, and no %s", key.Line, key.Value)
			}
		}
		if err := value.Decode(&e.value); err != nil {
			return err
		}
		*o = append(*o, e)
	}
	return nil
}

// Parse reads a definition in YAML or JSON.
func Parse(text string) (*Definition, error) {
	if len(text) > mostDefinitionBytes {
		return nil, errTooLarge
	}
	d, decoder := new(Definition), yaml.NewDecoder(strings.NewReader(text))
	decoder.KnownFields(true)
	if err := decoder.Decode(d); err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New(strings.NewReplacer("yaml: ", "", "unmarshal errors:\n  ", "", " in type views.Definition", "").Replace(err.Error()))
	}
	if len(d.Logs) == 0 {
		return nil, errors.New("a view needs logs, each with its metrics")
	}
	if d.tooLarge() {
		return nil, errTooLarge
	}
	_, err := KeepDays(d.Keep)
	return d, err
}

var errTooLarge = fmt.Errorf("a view has at most %d logs, dimensions and metrics, in %d MiB of text", mostColumns, mostDefinitionBytes>>20)

func (d *Definition) tooLarge() bool {
	columns, size := len(d.Logs)+len(d.Dimensions)+len(d.Derived), 0
	add := func(entries ordered[string]) {
		for _, e := range entries {
			size += len(e.value)
		}
	}
	add(d.Derived)
	for _, log := range d.Logs {
		columns, size = columns+len(log.value.Metrics), size+len(log.value.Where)
		add(log.value.Metrics)
		add(d.Dimensions) // they are checked for each log
	}
	return columns > mostColumns || size > mostDefinitionBytes
}

// LogNames lists the logs that feed it.
func (d *Definition) LogNames() (names []string) {
	for _, log := range d.Logs {
		names = append(names, log.name)
	}
	return names
}

// Mentions reports whether an expression over a log's events has a name, which is folded.
func (d *Definition) Mentions(log, name string) bool {
	var has func(n *expr.Node) bool
	has = func(n *expr.Node) bool {
		return n.Op == expr.OpName && column.Fold(n.Text) == name || slices.ContainsFunc(n.Args, has)
	}
	return slices.ContainsFunc(d.Logs, func(fed entry[LogDefinition]) bool {
		texts := slices.Concat(d.Dimensions, fed.value.Metrics, ordered[string]{{value: fed.value.Where}})
		return strings.EqualFold(fed.name, log) && slices.ContainsFunc(texts, func(text entry[string]) bool {
			tree, err := expr.Parse(text.value)
			return err == nil && has(tree)
		})
	})
}

// KeepDays reads how many days before today to keep. It is 0 for ever.
func KeepDays(text string) (int, error) {
	if text == "" || text == "forever" {
		return 0, nil
	}
	days, err := strconv.ParseInt(strings.TrimSuffix(text, "d"), 10, 20)
	if err != nil || days < 1 || !strings.HasSuffix(text, "d") {
		return 0, fmt.Errorf("keep takes whole days, like 92d, or forever; not %q", text)
	}
	return int(days), nil
}
