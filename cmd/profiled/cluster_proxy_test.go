package main

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
)

// relay stands between one server and ClickHouse.
type relay struct {
	url string
	// meddle, if it is set, gets each statement in place of ClickHouse, and can pass it or another on.
	meddle atomic.Pointer[meddler]
}

type meddler func(w http.ResponseWriter, r *http.Request, statement string, pass func(w http.ResponseWriter, statement string))

func newRelay(t testing.TB, database string) *relay {
	target, err := url.Parse(database)
	if err != nil {
		t.Fatal(err)
	}
	r, proxy := new(relay), httputil.NewSingleHostReverseProxy(&url.URL{Scheme: target.Scheme, Host: target.Host})
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) { panic(http.ErrAbortHandler) }
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			panic(http.ErrAbortHandler)
		}
		pass := func(w http.ResponseWriter, statement string) {
			request.Body, request.ContentLength, request.TransferEncoding = io.NopCloser(strings.NewReader(statement)), int64(len(statement)), nil
			proxy.ServeHTTP(w, request)
		}
		if meddle := r.meddle.Load(); meddle != nil {
			(*meddle)(w, request, string(body), pass)
		} else {
			pass(w, string(body))
		}
	}))
	t.Cleanup(server.Close)
	r.url = (&url.URL{Scheme: "http", User: target.User, Host: server.Listener.Addr().String(), Path: target.Path}).String()
	return r
}

func (r *relay) set(meddle meddler) { r.meddle.Store(&meddle) }
func (r *relay) mend()              { r.meddle.Store(nil) }

// cut drops every connection.
func (r *relay) cut() {
	r.set(func(http.ResponseWriter, *http.Request, string, func(http.ResponseWriter, string)) {
		panic(http.ErrAbortHandler)
	})
}

// cutAnswers drops each connection just before the end of its answer, after all the rows.
func (r *relay) cutAnswers() {
	r.set(func(w http.ResponseWriter, _ *http.Request, statement string, pass func(http.ResponseWriter, string)) {
		whole := httptest.NewRecorder()
		pass(whole, statement)
		_, _ = w.Write(bytes.TrimSuffix(whole.Body.Bytes(), []byte("\xff\xff\xff\xff\x00\x00\x00\x00")))
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	})
}

// held is a statement that has not yet reached ClickHouse.
type held struct{ arrived, abandoned, release chan struct{} }

// hold keeps back the next statement that has all the words.
func (r *relay) hold(words ...string) held {
	h, taken := held{make(chan struct{}), make(chan struct{}), make(chan struct{})}, new(atomic.Bool)
	r.set(func(w http.ResponseWriter, request *http.Request, statement string, pass func(http.ResponseWriter, string)) {
		if !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(statement, word) }) && !taken.Swap(true) {
			close(h.arrived)
			select {
			case <-h.release:
			case <-request.Context().Done():
				close(h.abandoned)
				return
			}
		}
		pass(w, statement)
	})
	return h
}
