// Package client is the Go client of the REST API. The command line uses it too.
//
//	c := client.New("http://127.0.0.1:8080", token)
//	n, err := c.Count(ctx, "gender = 'M' AND member_level < 5")
//
// Call reaches every route of package wire. An error from the server is a *wire.Problem.
package client

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"profiled/wire"
)

// Client is safe for concurrent use.
type Client struct {
	// HTTP sends the requests.
	HTTP *http.Client
	// Patience is how long to go on sending a request that a busy server has turned away. With 0 the caller gets the
	// refusal, whose RetryAfter is set. So it does if the body is a stream, which cannot be sent twice.
	Patience    time.Duration
	base, token string
}

// New returns a client of the server at a URL.
func New(server, token string) *Client {
	return &Client{HTTP: http.DefaultClient, base: strings.TrimSuffix(server, "/"), token: token}
}

// Over returns a client that gets its connections from dial.
func Over(dial func(context.Context) (net.Conn, error)) *Client {
	transport := &http.Transport{
		DialContext:    func(ctx context.Context, _, _ string) (net.Conn, error) { return dial(ctx) },
		ReadBufferSize: 64 << 10,
	}
	return &Client{HTTP: &http.Client{Transport: transport}, base: "http://profiled"}
}

// Call makes a request whose reply is JSON.
func Call[Request, Reply any](ctx context.Context, c *Client, route wire.Route[Request, Reply], request Request) (*Reply, error) {
	return decode[Reply](c.sendJSON(ctx, route.Endpoint, &request)) //nolint:bodyclose // decode does
}

func decode[Reply any](response *http.Response, err error) (*Reply, error) {
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	reply := new(Reply)
	if err == nil {
		err = json.Unmarshal(body, reply)
	}
	if err != nil {
		return nil, fmt.Errorf("reading the server's reply: %w", err)
	}
	return reply, nil
}

func (c *Client) sendJSON(ctx context.Context, e wire.Endpoint, request any) (*http.Response, error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	path := e.Path
	if !e.HasBody() || strings.Contains(path, "{") {
		if path, err = pathOf(e, body); err != nil {
			return nil, err
		}
	}
	if !e.HasBody() {
		return c.send(ctx, e.Method, path, nil, nil)
	}
	header := http.Header{"Content-Type": {"application/json"}}
	if keyed, ok := request.(interface{ IdempotencyKey() *string }); ok && *keyed.IdempotencyKey() != "" {
		header.Set(wire.HeaderIdempotencyKey, *keyed.IdempotencyKey())
	}
	return c.send(ctx, e.Method, path, header, bytes.NewReader(body))
}

// pathOf puts a request's fields in the path and, if it has no body, in the query.
func pathOf(e wire.Endpoint, request []byte) (string, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(request, &fields); err != nil {
		return "", err
	}
	path, query := e.Path, url.Values{}
	for name, raw := range fields {
		values := []string{string(raw)} // a number or a bool stays as it is
		if json.Unmarshal(raw, &values[0]) != nil && raw[0] == '[' && !e.HasBody() {
			_ = json.Unmarshal(raw, &values)
		}
		if strings.Contains(path, "{"+name+"}") {
			path = strings.Replace(path, "{"+name+"}", url.PathEscape(values[0]), 1)
		} else if !e.HasBody() {
			query[name] = values
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?"), nil
}

// send returns a successful response, whose body the caller closes.
func (c *Client) send(ctx context.Context, method, path string, header http.Header, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, body)
	if err != nil {
		return nil, err
	}
	if header != nil {
		request.Header = header
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for start := time.Now(); ; {
		response, err := c.try(request)
		busy, ok := errors.AsType[*wire.Problem](err)
		if !ok || busy.RetryAfter == 0 || body != nil && request.GetBody == nil {
			return response, err
		}
		pause := time.Duration(busy.RetryAfter) * time.Second
		if time.Since(start)+pause > c.Patience {
			return nil, err
		}
		select {
		case <-ctx.Done():
			return nil, errors.Join(err, ctx.Err())
		case <-time.After(pause + rand.N(pause/2)): // or all who were turned away would come back together
		}
		if request = request.Clone(ctx); body != nil {
			request.Body, _ = request.GetBody() // it is in memory
		}
	}
}

func (c *Client) try(request *http.Request) (*http.Response, error) {
	response, err := c.HTTP.Do(request)
	if err != nil || response.StatusCode < 300 {
		return response, err
	}
	problem, err := decode[wire.Problem](response, nil)
	if err != nil || problem.Detail == "" {
		problem = &wire.Problem{Status: response.StatusCode, Detail: "the server answered " + response.Status}
	}
	if response.StatusCode == http.StatusTooManyRequests || response.StatusCode == http.StatusServiceUnavailable {
		seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
		problem.RetryAfter = int(seconds)
	}
	return nil, problem
}
