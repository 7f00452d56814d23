package clickhouse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"profiled/clickhouse/chsql"
	"profiled/internal/fault"
)

// conn speaks ClickHouse's HTTP interface. It is safe for concurrent use.
type conn struct {
	// address has no password, so that no error can quote one.
	address  string
	user     *url.Userinfo
	database string
	client   *http.Client
	resets   settings
	patience time.Duration
}

// statement is SQL, and the values that it refers to, if any.
type statement struct {
	sql    string
	params *chsql.Params
}

func dial(address string, patience time.Duration) (*conn, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.RawQuery != "" || u.Fragment != "" || strings.Contains(u.Path, "@") {
		return nil, errors.New("--clickhouse takes a URL like http://user:password@host:8123/database; percent-encode the password")
	}
	return &conn{
		address: u.Scheme + "://" + u.Host, user: u.User, database: cmp.Or(strings.Trim(u.Path, "/"), "default"), patience: patience,
		client: &http.Client{Transport: &http.Transport{
			DialContext: (&net.Dialer{Timeout: 5 * time.Second}).DialContext, TLSHandshakeTimeout: 5 * time.Second,
			// ClickHouse may close an idle connection after three seconds, and a write that meets that cannot be repeated.
			IdleConnTimeout: 2 * time.Second, MaxIdleConnsPerHost: 64, DisableCompression: true,
		}},
	}, nil
}

// exec runs a statement that changes something.
func (c *conn) exec(ctx context.Context, s statement) error { return c.execWith(ctx, s, nil, nil) }

// execWith is exec with more settings, or with data to follow the statement.
func (c *conn) execWith(ctx context.Context, s statement, more settings, data io.Reader) error {
	answer, err := c.send(ctx, s, data, writeSettings, more)
	if err != nil {
		return err
	}
	defer answer.Close()
	if _, err := io.Copy(io.Discard, answer); err != nil {
		return c.lost(ctx, err)
	}
	return nil
}

// read runs a query, which ClickHouse gives up if ctx ends.
func (c *conn) read(ctx context.Context, s statement) (io.ReadCloser, error) {
	return c.send(ctx, s, nil, readSettings)
}

// longestURL is somewhat under ClickHouse's limit.
const longestURL = 1_000_000

func (c *conn) send(ctx context.Context, s statement, data io.Reader, more ...settings) (io.ReadCloser, error) {
	fields := url.Values{"database": {c.database}}
	if s.params != nil {
		more = append(more, s.params.Fields())
	}
	for _, values := range append([]settings{c.resets, chsql.Settings}, more...) {
		for name, value := range values {
			fields.Set(name, value)
		}
	}
	kind, body := "text/plain", io.Reader(strings.NewReader(s.sql))
	if data != nil {
		kind, body = "application/octet-stream", io.MultiReader(body, strings.NewReader("\n"), data)
	} else if len(fields.Encode()) > longestURL {
		kind, body = asForm(s.sql, fields)
	}
	waiting, done := c.watch(ctx)
	response, err := c.post(waiting, fields, kind, body)
	if err != nil {
		done()
		return nil, c.lost(ctx, err)
	} else if response.StatusCode == http.StatusOK {
		return watched{response.Body, done}, nil
	}
	defer done()
	defer response.Body.Close()
	message, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16))
	return nil, s.refusal(response.StatusCode, string(message))
}

func (c *conn) post(ctx context.Context, fields url.Values, kind string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.address+"/?"+fields.Encode(), body)
	if err != nil {
		return nil, err
	}
	if request.Header.Set("Content-Type", kind); c.user != nil {
		password, _ := c.user.Password()
		request.SetBasicAuth(c.user.Username(), password)
	}
	if fields.Has("readonly") {
		request.Header["Idempotency-Key"] = nil // lets net/http repeat it if an idle connection proves closed
	}
	return c.client.Do(request)
}

// asForm moves the parameters out of fields, and into a form with the SQL.
func asForm(sql string, fields url.Values) (kind string, body io.Reader) {
	var buffer bytes.Buffer // which no write fails
	form := multipart.NewWriter(&buffer)
	_ = form.WriteField("query", sql)
	for name := range fields {
		if strings.HasPrefix(name, "param_") {
			_ = form.WriteField(name, fields.Get(name))
			delete(fields, name)
		}
	}
	_ = form.Close()
	return form.FormDataContentType(), &buffer
}

// lost describes a connection that failed.
func (c *conn) lost(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if located, ok := errors.AsType[*url.Error](err); ok {
		err = located.Err // the URL has users' values
	}
	return fault.Unavailable.Errorf("ClickHouse at %s does not answer: %w", c.address, err)
}

// exception is an error that ClickHouse reports.
type exception struct {
	code    int
	message string
}

func (e *exception) Error() string { return "ClickHouse: " + e.message }

var (
	exceptionCode = regexp.MustCompile(`Code: (\d+)\.`)
	// quotedQuery starts the part of a message that repeats the query, with users' values in it.
	quotedQuery = regexp.MustCompile(`(?is)[:.]? (in scope|in query|while executing|while processing) .*`)
)

// passing are the codes of the exceptions that mean a server, a shard or Keeper is away or too busy.
var passing = []int{32, 159, 202, 209, 210, 225, 242, 252, 279, 519, 999}

func (s statement) refusal(status int, message string) error {
	e := &exception{message: fmt.Sprintf("%.400s", quotedQuery.ReplaceAllString(strings.TrimSpace(message), ""))}
	if found := exceptionCode.FindStringSubmatch(message); found != nil {
		e.code, _ = strconv.Atoi(found[1])
	} else {
		e.message = http.StatusText(status) + ": " + e.message
	}
	if slices.Contains(passing, e.code) || e.code == 0 && status >= http.StatusBadGateway {
		return fault.Unavailable.Errorf("%w", e)
	} else if s.params != nil {
		return s.params.Cause(e)
	}
	return e
}
