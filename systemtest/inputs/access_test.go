package inputs

import (
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"profiled/wire"
)

func (s *store) forbids(location string) {
	s.t.Helper()
	options := ""
	if strings.HasPrefix(location, "postgres") {
		options = `'query': 'SELECT 1'`
	}
	_, err := s.try(options, location)
	if problem, ok := errors.AsType[*wire.Problem](err); !ok || problem.Status != http.StatusForbidden {
		s.t.Errorf("%s gives %v, want it forbidden", location, err)
	}
}

func TestImportRoots(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	s.write("", files{"root/users.csv": cleanCSV, "root/linked/a.csv": cleanCSV, "root-2/users.csv": "id,secret\n1,1\n"})
	root, other := filepath.Join(s.dir, "root"), filepath.Join(s.dir, "root-2")
	for link, target := range map[string]string{
		"out.csv": other + "/users.csv", "out": other, "up": "../root-2", "linked/b.csv": "../../root-2/users.csv", "in.csv": root + "/users.csv",
	} {
		check(t, os.Symlink(target, filepath.Join(root, link)))
	}
	s.config.Service.ImportRoots = nil
	s.restart()
	s.forbids(root + "/users.csv")

	s.config.Service.ImportRoots = []string{root}
	s.restart()
	for _, inside := range []string{"-2/users.csv", "/../root-2/users.csv", "/../*/users.csv", "*/users.csv", "/out.csv", "/out", "/up/users.csv", "/linked", "/o*.csv", "/out/../root-2/users.csv", "/up/none.csv"} {
		s.forbids(root + inside)
	}
	s.refuses("", root+"/up/*.csv", "no data files")
	for _, inside := range []string{"/users.csv", "/in.csv", "/us*.csv", "/linked/../users.csv"} {
		s.load("", root+inside)
		s.holds(clean)
	}
}

func TestUploads(t *testing.T) {
	t.Parallel()
	s := newStore(t)
	upload, err := s.Upload(t.Context(), "kind=new/users.csv.gz", strings.NewReader(gzipped(t, cleanCSV)))
	check(t, err)
	s.refuses(`'id': 'age'`, upload, "users.csv.gz, line 3")
	report := s.load(`'dry_run': true`, upload)
	if age := report.Tags[0]; len(s.tags()) > 0 || age.Type != "int" || string(age.Samples[0]) != "30" {
		t.Errorf("a dry run gives %+v, and the tags %v", report, s.tags())
	}
	if stored := call(s, wire.Jobs, wire.JobsRequest{}).Jobs; len(stored) != 2 || stored[0].Report != nil {
		t.Errorf("the history is %+v, want two jobs and no samples", stored)
	}
	s.load("", upload)
	s.holds("age:int city:string kind:string | 1 30 'New York' 'new' | 2 - '北京' 'new'")
	s.refuses("", upload, "upload the file again")
}
