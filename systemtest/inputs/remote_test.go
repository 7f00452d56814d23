package inputs

import (
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"testing"

	"profiled/internal/outside"
	"profiled/service"
	"profiled/wire"
)

// keeps checks that no secret is in the jobs, with their errors and reports, or in the log.
func (s *store) keeps(secrets ...string) {
	s.t.Helper()
	jobs, err := json.Marshal(call(s, wire.Jobs, wire.JobsRequest{}))
	check(s.t, err)
	for _, secret := range secrets {
		if strings.Contains(string(jobs)+logs.String(), secret) {
			s.t.Errorf("%q is in the jobs or the log: %s", secret, jobs)
		}
	}
}

func TestS3(t *testing.T) {
	folder, put := outside.S3(t)
	key, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	packed := gzipped(t, "id,a\n2,y\n")
	for name, content := range (files{
		"in/dt=2027-01-01/city=Oslo/part-0.parquet": parquetOf(t, "id", int64s, "[1]", "a", texts, "['x']"),
		"in/dt=2027-01-01/city=%E5%8C%97/part-1.gz": packed,
		"in/dt=2027-01-01/_SUCCESS":                 "",
		"in/dt=2027-01-02/part-0.gz":                packed[:20],
		"inner/users.csv":                           cleanCSV,
	}) {
		put(name, []byte(content))
	}
	const all = "a:string city:string | 1 'x' 'Oslo' | 2 'y' '北'"
	s := newStore(t, folder+"/in")
	day := folder + "/in/dt=2027-01-01"
	for _, location := range []string{day, day + "/", day + "/*/part-?.*"} {
		s.load("", location)
		s.holds(all)
	}
	s.load(`'replace': true, 'force': true`, day+"/city=Oslo/part-0.parquet")
	s.holds("a:string | 1 'x'")
	s.refuses("", folder+"/in/none", "no such file")
	s.refuses("", folder+"/in/dt=2027-01-02", "part-0.gz", "cut off")
	s.forbids(folder + "/inner/users.csv")
	s.forbids(folder + "/in/../inner/users.csv")
	s.forbids(folder + "/in*")
	s.refuses("", day+"?X-Amz-Signature="+secret, "credentials come from the environment")
	if _, err := s.try("", strings.Replace(day, "//", "//"+key+":"+secret+"@", 1)); err == nil || strings.Contains(err.Error(), secret) {
		t.Errorf("keys in the location give %v", err)
	}

	fed := newStore(t)
	fed.host.Service.Watch(map[string]service.Feed{"daily": {Location: folder + "/in"}})
	fed.awaitJobs(1)
	fed.holds(all)
	fed.stop()

	t.Setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
	s.refuses("", day, "AWS_ACCESS_KEY_ID")
	t.Setenv("AWS_ACCESS_KEY_ID", "wrong-key")
	s.refuses("", day, "AWS_ACCESS_KEY_ID")
	s.keeps(key, secret, "wrong-secret", "wrong-key")
}

func TestPostgres(t *testing.T) {
	t.Parallel()
	database := outside.Postgres(t, `
		CREATE TABLE users (user_id bigint, a text, b numeric(30, 2), c float8, d bool, e date, f timestamptz, g text[], h int[], i int);
		INSERT INTO users VALUES
			(9007199254740993, '007', 12345678901234567890.25, 0.1::float8 + 0.2, true, '2012-09-04', '2012-09-04 08:00:00.5+08', '{"x,y",NA,NULL}', '{1,2}', 20120904),
			(2, 'NA', 'NaN', NULL, false, NULL, NULL, '{}', NULL, NULL)`)
	wrong, err := url.Parse(database)
	check(t, err)
	password, _ := wrong.User.Password()
	wrong.User = url.UserPassword(wrong.User.Username(), "wrong-password")
	s := newStore(t, database, wrong.String())

	s.load(`'query': 'SELECT * FROM users', 'types': ['i=date']`, database)
	s.holds("a:string b:decimal c:float d:bool e:date f:timestamp g:string[] h:int[] i:date | 2 'NA' - - false - - - - - | 9007199254740993 '007' " +
		"12345678901234567890.25 0.30000000000000004 true '2012-09-04' '2012-09-04T00:00:00.5Z' ['x,y','NA'] [1,2] '2012-09-04'")
	s.load(`'query': 'SELECT i AS id, i % 7 AS n FROM generate_series(1, 70000) i', 'replace': true`, database)
	s.counts("n = 0", 10_000)

	s.refuses(`'query': 'SELECT i AS id, 1 / (69000 - i) AS n FROM generate_series(1, 70000) i'`, database, "division by zero")
	s.refuses(`'query': 'SELECT * FROM nothing'`, database, `"nothing" does not exist`)
	s.refuses(`'query': 'DELETE FROM users RETURNING *'`, database, "read-only")
	s.refuses(`'query': 'COMMIT; DELETE FROM users'`, database, "multiple commands")
	s.refuses(`'query': 'SELECT 1'`, wrong.String(), "authentication failed")
	s.forbids(database + "?application_name=other")
	if password != "" {
		s.keeps(password)
	}
	s.keeps("wrong-password")
}
