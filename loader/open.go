package loader

import (
	"context"
	"slices"
	"time"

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
	// Memory, unless it is 0, is the bytes that the process has. InWindows says that the rows will not all be read at once.
	Memory    int64
	InWindows bool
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
			t.Files, t.Origins = t.Files+1, append(t.Origins, Origin{file, slices.Clone(t.chunks[first:])})
			t.addPartitions(file, t.chunks[first:])
		}
	}
	if len(t.chunks) == 0 {
		return nil, fault.Invalid.Errorf("%s is empty: it has 0 rows and no columns", source.Redact(input.Sources[0]))
	}
	if err := t.checkSize(ctx); err != nil {
		return nil, err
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
	case len(input.Columns) > MostColumns:
		return errColumns
	case repeatsName(input.Columns):
		problem = "--columns has a name twice"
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

func repeatsName(names []string) bool {
	for i, name := range names {
		if name != "" && slices.Contains(names[:i], name) {
			return true
		}
	}
	return false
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
			first := len(t.chunks)
			if err := t.openQuery(ctx, location); err != nil {
				return nil, fault.Invalid.Errorf("%s: %w", source.Redact(location), err)
			}
			query := source.File{Name: source.Redact(location) + " " + t.input.Query, Named: true}
			t.Files, t.Origins = t.Files+1, append(t.Origins, Origin{query, slices.Clone(t.chunks[first:])})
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
