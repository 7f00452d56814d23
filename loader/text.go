package loader

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"profiled/internal/bits"
	"profiled/internal/parallel"
)

// Text is cut into blocks of about blockBytes that end with a record, and those are parsed on all cores.
const (
	blockBytes     = 4 << 20
	maxRecordBytes = 64 << 20
	sampleBytes    = 256 << 10
)

// syntax is a text format.
type syntax interface {
	// end returns where the last whole record of some text ends.
	end(text string) int
	// parse adds the records of a block, which may be the file's last.
	parse(p *page, block string, last bool) error
}

// lineError is a mistake on a line of a block, from 0.
type lineError struct {
	line int
	error
}

func (t *Table) openText(ctx context.Context, name string, stream *bufio.Reader) error {
	charset := encoding.Nop
	if t.input.Encoding != "" {
		var err error
		if charset, err = htmlindex.Get(t.input.Encoding); err != nil {
			return fmt.Errorf("--encoding %s is not known; use a name like gbk, big5, shift_jis or windows-1252", t.input.Encoding)
		}
	}
	var decoded io.Reader = stream
	if first, _ := stream.Peek(1); t.input.Encoding != "" || len(first) > 0 && first[0] >= utf8.RuneSelf { // decoding copies, 4 KiB at a time
		decoded = transform.NewReader(stream, unicode.BOMOverride(charset.NewDecoder()))
	}
	in := bufio.NewReaderSize(decoded, sampleBytes)
	s := t.newSheet(name, "line")
	for s.lines < t.input.SkipRows {
		if _, err := in.ReadSlice('\n'); err == nil {
			s.lines++
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			break
		}
	}
	sample, err := in.Peek(sampleBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return cutOff(err)
	}
	if len(bytes.TrimSpace(sample)) == 0 && err != nil {
		return nil
	}
	if looksLikeJSON(bits.Text(sample)) && t.input.Delimiter == "" {
		return t.openJSON(ctx, s, in, bits.Text(sample))
	}
	return t.openDelimited(ctx, s, in, string(sample), err != nil)
}

// checkText makes sure that a block was decoded rightly.
func (t *Table) checkText(block string) error {
	at, problem := -1, "this is not UTF-8 text; name its encoding with --encoding, like --encoding gbk"
	if t.input.Encoding != "" {
		at, problem = strings.IndexRune(block, utf8.RuneError), "this is not "+t.input.Encoding+" text; name another --encoding"
	}
	if at < 0 && !utf8.ValidString(block) {
		at = strings.IndexRune(block, utf8.RuneError)
	}
	if at < 0 {
		at, problem = strings.Index(block, "\x00\x00\x00\x00"), "the file is damaged: it has a run of zero bytes"
	}
	if at < 0 {
		return nil
	}
	return lineError{strings.Count(block[:at], "\n"), errors.New(problem)}
}

// parseAll reads a stream to its end.
func (s *sheet) parseAll(ctx context.Context, in io.Reader, format syntax) error {
	type job struct {
		block []byte
		page  page
		err   error
	}
	jobs := make([]job, 2*parallel.Workers())
	var rest []byte
	for done := false; !done; {
		n := 0
		for ; n < len(jobs) && !done; n++ {
			var err error
			if jobs[n].block, rest, done, err = nextBlock(in, jobs[n].block, rest, format); err != nil {
				return err
			}
		}
		err := parallel.Each(ctx, n, func(_, i int) error {
			j := &jobs[i]
			j.page.reset()
			if j.err = s.table.checkText(bits.Text(j.block)); j.err == nil {
				j.err = format.parse(&j.page, bits.Text(j.block), done && i == n-1)
			}
			return j.page.spool(s.table.spool)
		})
		for i := 0; i < n && err == nil; i++ {
			if err = s.explain(jobs[i].err); err == nil {
				err = s.add(&jobs[i].page)
			}
		}
		if err != nil {
			return err
		}
		// People leave out the last line end, but the programs that write large files do not.
		_, csv := format.(*delimited)
		if last := jobs[n-1].block; done && csv && s.lines > 1000 && len(last) > 0 && !strings.ContainsRune("\r\n\"", rune(last[len(last)-1])) {
			s.table.note("%s: the last line has no line end; check that the file is not cut off", s.file)
		}
	}
	s.finish()
	return nil
}

func (s *sheet) explain(err error) error {
	if mistake, ok := errors.AsType[lineError](err); ok {
		return fmt.Errorf("%s: %w", s.at(mistake.line), mistake.error)
	}
	return err
}

// nextBlock reads, after what the last block left over, up to the end of a record.
func nextBlock(in io.Reader, block, left []byte, format syntax) (_, rest []byte, done bool, err error) {
	block = append(block[:0], left...)
	for size := sampleBytes; ; size = max(2*len(block), blockBytes) { // a small input needs no large buffer
		if len(left) > 0 {
			size = max(size, blockBytes, 2*len(left))
		}
		size = min(size, maxRecordBytes)
		block = bits.Reserve(block, size-len(block))
		for len(block) < size {
			n, err := in.Read(block[len(block):size])
			if block = block[:len(block)+n]; errors.Is(err, io.EOF) {
				return block, nil, true, nil
			} else if err != nil {
				return nil, nil, false, cutOff(err)
			}
		}
		if end := format.end(bits.Text(block)); end > 0 && size >= blockBytes {
			return block[:end], append(left[:0], block[end:]...), false, nil
		}
		if size >= maxRecordBytes {
			return nil, nil, false, fmt.Errorf("a record that starts %.40q is longer than %d MiB; is a quote never closed?", block, maxRecordBytes>>20)
		}
	}
}

// lastLineEnd is the offset after the last line end. A CR at the very end may be half of one.
func lastLineEnd(text string) int {
	return strings.LastIndexAny(strings.TrimSuffix(text, "\r"), "\r\n") + 1
}

// cutLine splits off a line, which ends in LF, CRLF or CR.
func cutLine(text string) (line, rest string) {
	end := strings.IndexByte(text, '\n')
	if end < 0 {
		end = len(text)
	}
	if cr := strings.IndexByte(text[:end], '\r'); cr >= 0 && cr < end-1 {
		return text[:cr], text[cr+1:]
	}
	return strings.TrimSuffix(text[:end], "\r"), text[min(end+1, len(text)):]
}
