package loader

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"profiled/column"
	"profiled/internal/fault"
	"profiled/loader/source"
	"profiled/wire"
)

// Env is what reading an input needs from its surroundings.
type Env struct {
	// Zone is where times without a zone of their own are.
	Zone   *time.Location
	Access source.Access
	// Uploads are the files that sources like upload:… stand for.
	Uploads map[string]source.File
	// SpoolDir takes what can be read only once, or only in order. The files have no names, so a crash leaves none.
	SpoolDir string
	Progress *Progress
}

// Open reads an input far enough to know its columns. Text is parsed and spooled, column by column.
func Open(ctx context.Context, input wire.Input, env Env) (_ *Table, err error) {
	if env.Progress == nil {
		env.Progress = new(Progress)
	}
	t := &Table{input: input, env: env, byName: map[string]*Field{}, unread: map[string]bool{}, spool: &spool{dir: env.SpoolDir}}
	t.closers = append(t.closers, t.spool.close)
	defer func() {
		if err != nil {
			_ = t.Close()
		}
	}()
	if err := Check(input, env); err != nil {
		return nil, err
	}
	files, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		first := len(t.chunks)
		if err := t.openFile(ctx, file); err != nil {
			return nil, fault.Invalid.Errorf("%s: %w", file.Name, err)
		}
		if len(t.chunks) > first {
			t.Files++
			t.addPartitions(file, t.chunks[first:])
		}
	}
	if len(t.chunks) == 0 {
		return nil, fault.Invalid.Errorf("%s is empty: it has 0 rows and no columns", source.Redact(input.Sources[0]))
	}
	return t, t.chooseFields(ctx)
}

// Check refuses an input that is wrong or forbidden whatever its files hold.
func Check(input wire.Input, env Env) error {
	problem := ""
	switch {
	case len(input.Sources) == 0:
		problem = "name the sources to read"
	case input.RowIDs && (input.ID != "" || input.Long != nil):
		problem = "--row-ids cannot go with --id or --long"
	case input.Long != nil && len(input.Long) != 2:
		problem = "--long takes two columns: the tag's name and its value"
	case !slices.Contains([]string{"", "first", "last"}, input.OnDuplicate):
		problem = "--on-duplicate takes first or last"
	case !slices.Contains([]string{"", ".", ","}, input.DecimalMark):
		problem = "--decimal-mark takes . or ,"
	case slices.ContainsFunc(input.Sources, source.IsDatabase) != (input.Query != ""):
		problem = "--query and a postgres:// source need each other"
	}
	if problem != "" {
		return fault.Invalid.Errorf("%s", problem)
	}
	for _, location := range input.Sources {
		if _, uploaded := env.Uploads[location]; !uploaded {
			if err := env.Access.Permits(location); err != nil {
				return err
			}
		}
	}
	return nil
}

// list finds the input's files, each once. It reads databases at once.
func (t *Table) list(ctx context.Context) (all []source.File, err error) {
	var found [][]source.File
	for _, location := range t.input.Sources {
		if upload, ok := t.env.Uploads[location]; ok {
			all = append(all, upload)
			continue
		}
		if source.IsDatabase(location) {
			if err := t.openQuery(ctx, location); err != nil {
				return nil, fault.Invalid.Errorf("%s: %w", source.Redact(location), err)
			}
			t.Files++
			continue
		}
		place, err := source.Locate(ctx, location, t.env.Access)
		if err != nil {
			return nil, err
		}
		t.closers = append(t.closers, place.Close)
		files, err := place.Files()
		if err != nil {
			return nil, err
		}
		found = append(found, files)
	}
	source.Siblings(found)
	seen := map[string]bool{}
	for _, file := range slices.Concat(found...) {
		if !seen[file.Name] {
			all, seen[file.Name] = append(all, file), true
		}
	}
	return all, nil
}

// Sized is a file that can be read at any offset, like an upload.
type Sized interface {
	io.ReaderAt
	Size() int64
}

func (t *Table) openFile(ctx context.Context, file source.File) error {
	stream, err := file.Open()
	if err != nil {
		return err
	}
	whole, _ := stream.(Sized)
	if local, ok := stream.(*os.File); ok {
		if info, err := local.Stat(); err == nil && info.Mode().IsRegular() {
			whole = io.NewSectionReader(local, 0, info.Size())
		}
	}
	if whole == nil {
		defer stream.Close()
		return t.openContent(ctx, file, stream, nil, 0)
	}
	t.closers = append(t.closers, stream.Close)
	return t.openContent(ctx, file, &watched{ctx, stream, t.env.Progress, whole.Size(), false}, whole, 0)
}

// watched is a stream that stops with its context, and counts as progress once it is read beyond its start.
type watched struct {
	ctx context.Context
	io.Reader
	progress *Progress
	size     int64
	started  bool
}

func (w *watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := w.Reader.Read(p)
	if w.started {
		w.progress.read.Add(int64(n))
		w.progress.toRead.Add(w.size)
		w.size = 0
	}
	w.started = true
	return n, err
}

// openContent tells the format by the content, since names lie. If whole is not nil it has the stream's bytes.
func (t *Table) openContent(ctx context.Context, file source.File, stream io.Reader, whole Sized, depth int) error {
	in := bufio.NewReader(stream)
	head, err := in.Peek(4)
	if err != nil && !errors.Is(err, io.EOF) {
		return cutOff(err)
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	var open func(context.Context, string, Sized) error
	switch {
	case len(head) == 0:
		if file.Named && len(t.input.Sources) > 1 {
			t.note("%s is empty", file.Name)
		}
		return nil
	case starts("\x1f\x8b") && depth < 2:
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return cutOff(err)
		}
		return t.openContent(ctx, file, unpacked, nil, depth+1)
	case (starts("\x28\xb5\x2f\xfd") || starts("\x50\x2a\x4d\x18")) && depth < 2:
		unpacked, err := zstd.NewReader(in)
		if err != nil {
			return cutOff(err)
		}
		defer unpacked.Close()
		return t.openContent(ctx, file, unpacked, nil, depth+1)
	case starts("PAR1") || starts("PARE") && strings.Contains(file.Name, ".parq") || strings.HasSuffix(file.Name, ".parquet"):
		open = t.openParquet
	case starts("PK\x03\x04"):
		open = t.openWorkbook
	case starts("\xd0\xcf\x11\xe0"):
		return errors.New("this is an old or an encrypted Excel file; save it as .xlsx, without a password")
	case starts("ORC\n") || starts("ORC\x11") || starts("Obj\x01"):
		return errors.New("ORC and Avro are not supported; write the table as Parquet")
	default:
		return t.openText(ctx, file.Name, in)
	}
	if whole == nil {
		if whole, err = t.spool.copyOf(in); err != nil {
			return cutOff(err)
		}
	}
	return open(ctx, file.Name, whole)
}

func cutOff(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the file is cut off")
	}
	return err
}

// addPartitions makes a column of each folder like city=Beijing, unless the file has that column itself.
func (t *Table) addPartitions(file source.File, chunks []*chunk) {
	for _, folder := range file.Folders {
		name, value, ok := source.Partition(folder)
		if f := t.byName[column.Fold(name)]; !ok || f != nil && f.parts[len(f.parts)-1].chunk == chunks[len(chunks)-1] {
			continue
		}
		for _, c := range chunks {
			t.addPart(name, part{c, constant{value, c.rows}, int64(c.rows)})
		}
	}
}

// constant is one text in every row.
type constant struct {
	text string
	rows int
}

func (constant) form() form { return textForm }

func (c constant) read(_ *Reader, dst *column.Cells, first int) error {
	if c.text != "" {
		key, keys := dst.Labels.Intern(strings.ToValidUTF8(c.text, "\uFFFD")), dst.Extend(first, c.rows)
		for i := range keys {
			keys[i] = key
		}
	}
	return nil
}
