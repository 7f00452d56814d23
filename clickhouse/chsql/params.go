// Package chsql turns checked expressions into ClickHouse SQL that gives the same results as the embedded engine.
//
// In ClickHouse a value is its key (see package column): a decimal is its digits, a date its day and a timestamp its
// microsecond, all as integers. ClickHouse's own decimals and times have narrower ranges and other rules. Text is a
// String and a float a Float64. A missing value is NULL, and a missing list is empty.
package chsql

import (
	"fmt"
	"strings"

	"profiled/expr"
)

// Settings must go with every statement that has SQL from this package.
var Settings = map[string]string{
	"precise_float_parsing":             "1",
	"short_circuit_function_evaluation": "enable", // or a branch that is not taken could overflow
	"transform_null_in":                 "0",
	"cast_keep_nullable":                "0",
	// Room for the longest expression that passes the checks, and for a hundred steps of arithmetic in a row.
	"max_query_size":            "67108864",
	"max_ast_elements":          "5000000",
	"max_expanded_ast_elements": "5000000",
	"max_ast_depth":             "2000",
	"max_parser_depth":          "4000",
	"max_parser_backtracks":     "0",
}

// ClickHouse takes 1,000 fields in a request, of 128 KiB each. So long values are cut up, and once there are many
// values they share arrays.
const (
	fieldBytes = 120 << 10
	ownFields  = 200
	packValues = 100
)

// Params are the values that one statement's SQL refers to. The zero value is ready to use.
type Params struct {
	list  []*param
	known map[[2]string]string
	// packs are the shared arrays that still have room, by the type of their elements.
	packs     map[string]*param
	variables int
	checked   []*expr.Call
}

// param has one literal, or those of an array's elements.
type param struct {
	name, typ string
	array     bool
	literals  []string
	bytes     int
}

func (p *param) placeholder() string {
	if p.array {
		return "{" + p.name + ":Array(" + p.typ + ")}"
	}
	return "{" + p.name + ":" + p.typ + "}"
}

func (p *param) literal() string {
	if p.array {
		return "[" + strings.Join(p.literals, ",") + "]"
	}
	return p.literals[0]
}

func (p *param) takes(literal string) bool { return p.bytes+len(literal) < fieldBytes }

func (p *param) add(literal string) {
	p.literals, p.bytes = append(p.literals, literal), p.bytes+len(literal)+1
}

func (ps *Params) declare(typ string, array bool) *param {
	p := &param{name: fmt.Sprint("p", len(ps.list)+1), typ: typ, array: array}
	ps.list = append(ps.list, p)
	return p
}

// once gives equal values the same SQL, so that ClickHouse sees which expressions are the same.
func (ps *Params) once(typ, literal string, bind func() string) string {
	key := [2]string{typ, literal}
	if ps.known == nil {
		ps.known, ps.packs = map[[2]string]string{}, map[string]*param{}
	}
	if ps.known[key] == "" {
		ps.known[key] = bind()
	}
	return ps.known[key]
}

func (ps *Params) bind(typ, literal string) string {
	return ps.once(typ, literal, func() string {
		if len(ps.list) < ownFields {
			p := ps.declare(typ, false)
			p.add(literal)
			return p.placeholder()
		}
		p := ps.packs[typ]
		if p == nil || len(p.literals) == packValues || !p.takes(literal) {
			p = ps.declare(typ, true)
			ps.packs[typ] = p
		}
		p.add(literal)
		return fmt.Sprintf("%s[%d]", p.placeholder(), len(p.literals))
	})
}

func (ps *Params) bindArray(typ string, literals []string) string {
	if len(ps.list) >= ownFields && 0 < len(literals) && len(literals) < packValues {
		elements := make([]string, len(literals))
		for i, literal := range literals {
			elements[i] = ps.bind(typ, literal)
		}
		return "[" + strings.Join(elements, ", ") + "]"
	}
	return ps.once("Array("+typ+")", strings.Join(literals, ","), func() string {
		p := ps.declare(typ, true)
		pieces := []string{p.placeholder()}
		for _, literal := range literals {
			if !p.takes(literal) {
				p = ps.declare(typ, true)
				pieces = append(pieces, p.placeholder())
			}
			p.add(literal)
		}
		return joined("arrayConcat", pieces)
	})
}

func joined(function string, pieces []string) string {
	if len(pieces) == 1 {
		return pieces[0]
	}
	return function + "(" + strings.Join(pieces, ", ") + ")"
}

// Fields are the values as ClickHouse's HTTP interface takes them. Together they may be too long for a URL.
func (ps *Params) Fields() map[string]string {
	fields := make(map[string]string, len(ps.list))
	for _, p := range ps.list {
		text := p.literal()
		if p.typ == "String" && !p.array {
			text = text[1 : len(text)-1]
		}
		fields["param_"+p.name] = text
	}
	return fields
}
