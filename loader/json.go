package loader

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/valyala/fastjson"

	"profiled/column"
	"profiled/internal/bits"
)

// jsonLines is an object a line. Objects within it become columns like a.b, and arrays lists.
type jsonLines struct{ skipBadRows bool }

func remark(line string) bool {
	return line == "" || line[0] == '#' || strings.HasPrefix(line, "//") || strings.HasPrefix(line, "```")
}

func firstContent(sample string) (line, rest string) {
	for rest = sample; rest != "" && remark(line); line = strings.TrimSpace(line) {
		line, rest = cutLine(rest)
	}
	return line, rest
}

func looksLikeJSON(sample string) bool {
	line, rest := firstContent(sample)
	start := strings.Join(strings.Fields(line[:min(len(line), 100)]+rest[:min(len(rest), 100)]), "")
	return strings.HasPrefix(start, `{"`) || strings.HasPrefix(start, "[{") || strings.HasPrefix(start, "{}") || start == "[]"
}

func (t *Table) openJSON(ctx context.Context, s *sheet, in io.Reader, sample string) error {
	if line, rest := firstContent(sample); line[0] == '[' || rest != "" && !strings.HasSuffix(strings.TrimSuffix(line, ","), "}") {
		text := &io.LimitedReader{R: in}
		s.unit, in = "record", &records{text: text, decoder: json.NewDecoder(text), array: line[0] == '['}
	}
	return s.parseAll(ctx, in, jsonLines{t.input.SkipBadRows && !t.input.RowIDs})
}

// records turns an array of objects, or objects over several lines, into an object a line.
type records struct {
	// text ends where the record in hand would be too long.
	text         *io.LimitedReader
	decoder      *json.Decoder
	array, begun bool
	line         bytes.Buffer
}

func (r *records) Read(p []byte) (int, error) {
	if r.line.Len() > 0 {
		return r.line.Read(p)
	}
	var record json.RawMessage
	var err error
	if r.text.N = maxRecordBytes; r.array && !r.begun {
		_, err = r.decoder.Token()
		r.begun = true
	}
	if err == nil && r.array && !r.decoder.More() {
		if _, err = r.decoder.Token(); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		r.array = false
	}
	if err == nil {
		if err = r.decoder.Decode(&record); r.array && errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
	}
	if err != nil && r.text.N == 0 {
		return 0, fmt.Errorf("a record is longer than %d MiB", maxRecordBytes>>20)
	} else if _, wrong := errors.AsType[*json.SyntaxError](err); wrong {
		return 0, fmt.Errorf("this is not JSON near byte %d: %w (only JSON Lines can have NaN, Infinity or a comma before a bracket)", r.decoder.InputOffset(), err)
	} else if err == nil {
		err = json.Compact(&r.line, record)
		r.line.WriteByte('\n')
	}
	return 0, err
}

// looseJSON finds, outside strings, Python's Infinity, which the parser knows as Inf, and commas before a bracket.
var looseJSON = regexp.MustCompile(`("(?:[^"\\]|\\.)*")|(Inf)inity|,\s*([}\]])`)

func (jsonLines) end(text string) int { return lastLineEnd(text) }

func (j jsonLines) parse(p *page, block string, _ bool) error {
	var parser fastjson.Parser
	f := flattener{page: p}
	for ; block != ""; p.lines++ {
		var line string
		line, block = cutLine(block)
		if line = strings.TrimSuffix(strings.TrimSpace(line), ","); remark(line) {
			continue
		}
		value, err := parser.Parse(line)
		if err != nil {
			value, err = parser.Parse(looseJSON.ReplaceAllString(line, "$1$2$3"))
		}
		if err != nil || value.Type() != fastjson.TypeObject {
			if j.skipBadRows {
				p.endRow(p.lines)
				continue
			}
			return lineError{p.lines, fmt.Errorf("this is not a whole JSON object, so the file is cut off or damaged: %.60s", line)}
		}
		if f.next, f.path = 0, f.path[:0]; f.object(value) != nil {
			return lineError{p.lines, f.err}
		}
		p.endRow(p.lines)
	}
	return nil
}

// flattener adds one object to a page.
type flattener struct {
	page       *page
	path, text []byte
	// order has the columns as the last objects had them, and next is the one that is expected.
	order []*textColumn
	next  int
	err   error
}

func (f *flattener) object(v *fastjson.Value) error {
	depth := len(f.path)
	v.GetObject().Visit(func(key []byte, v *fastjson.Value) {
		if f.path = append(f.path[:depth], key...); v.Type() == fastjson.TypeObject {
			f.path = append(f.path, '.')
			_ = f.object(v)
			return
		}
		c := f.column()
		if c.count > 0 && c.row == f.page.rows {
			f.err = fmt.Errorf("the object has %s twice", c.name)
		}
		if v.Type() != fastjson.TypeArray {
			f.value(c, v)
			return
		}
		c.list = true
		for _, item := range v.GetArray() {
			f.value(c, item)
		}
	})
	return f.err
}

func (f *flattener) column() *textColumn {
	if f.next == len(f.order) {
		f.order = append(f.order, nil)
	}
	c := &f.order[f.next]
	if f.next++; *c == nil || (*c).name != string(f.path) {
		if *c = f.page.byName[string(f.path)]; *c == nil {
			*c = f.page.spelling(string(f.path))
		}
	}
	return *c
}

// spelling finds the column of a key that is new, or new only in its case or the spaces around it.
func (p *page) spelling(key string) *textColumn {
	name := tidy(key)
	c := p.byName["\x00"+column.Fold(name)]
	if c == nil {
		if c = p.column(name); name == "" {
			c.name = "column"
		}
	}
	p.byName[key], p.byName["\x00"+column.Fold(name)] = c, c
	return c
}

func (f *flattener) value(c *textColumn, v *fastjson.Value) {
	switch v.Type() {
	case fastjson.TypeNull:
	case fastjson.TypeString:
		if text := v.GetStringBytes(); len(text) > 0 {
			c.add(f.page.rows, bits.Text(text))
		}
	case fastjson.TypeObject, fastjson.TypeArray:
		c.problem = tooDeep
	default:
		f.text, c.bare = v.MarshalTo(f.text[:0]), true
		for i := 1; i < len(f.text)-1; i++ {
			if f.text[i]|' ' == 'e' && f.text[i+1]-'0' <= 9 { // with its sign, 1e5 cannot pass for a code
				f.text = slices.Insert(f.text, i+1, '+')
			}
		}
		c.add(f.page.rows, bits.Text(f.text))
	}
}

const tooDeep = "is nested deeper than a list of plain values"
