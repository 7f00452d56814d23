package api

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/gin-gonic/gin/binding"

	"profiled/internal/fault"
	"profiled/service"
	"profiled/wire"
)

// handle serves a route whose reply is JSON.
func handle[Request, Reply any](s *server, route wire.Route[Request, Reply], answer func(context.Context, Request) (*Reply, error)) {
	status := statusOf(route.Endpoint, reflect.TypeFor[Reply]())
	register(s, route, func(c *gin.Context, request Request) error {
		reply, err := answer(c.Request.Context(), request)
		if err == nil {
			c.PureJSON(status, reply)
		}
		return err
	})
}

// handleRaw serves a route whose body is a file.
func handleRaw[Request, Reply any](s *server, route wire.Route[Request, Reply], answer func(context.Context, Request, io.Reader) (*Reply, error)) {
	register(s, route, func(c *gin.Context, request Request) error {
		reply, err := answer(c.Request.Context(), request, c.Request.Body)
		if err == nil {
			c.PureJSON(http.StatusOK, reply)
		}
		return err
	})
}

// statusOf is a route's status on success: 202 if it starts a job.
func statusOf(e wire.Endpoint, reply reflect.Type) int {
	if e.Method == http.MethodPost && reply == reflect.TypeFor[wire.Job]() {
		return http.StatusAccepted
	}
	return http.StatusOK
}

// register serves a route with a function that writes its own reply.
func register[Request, Reply any](s *server, route wire.Route[Request, Reply], serve func(*gin.Context, Request) error) {
	s.operations = append(s.operations, operation{route.Endpoint, reflect.TypeFor[Request](), reflect.TypeFor[Reply]()})
	s.routes.Handle(route.Method, strings.NewReplacer("{", ":", "}", "").Replace(route.Path), func(c *gin.Context) {
		respond(c, func() error {
			if err := service.Require(c.Request.Context(), route.Role); err != nil {
				return err
			}
			var request Request
			exchangeOf(c).request = &request
			return s.traffic.run(c, route.Endpoint, func() error { return bind(c, route.Endpoint, &request) }, func() error { return serve(c, request) })
		})
	})
}

func bind(c *gin.Context, e wire.Endpoint, request any) error {
	values := url.Values{}
	if c.Request.URL.RawQuery != "" {
		values = c.Request.URL.Query()
		for name := range values { // a misspelt generation must not read the live one
			if !hasField(reflect.TypeOf(request).Elem(), name) {
				return fault.Invalid.Errorf("this route has no parameter %.60q", name)
			}
		}
	}
	if e.HasBody() {
		if err := decode(c.Request.Body, request); err != nil {
			return err
		}
	}
	if keyed, ok := request.(interface{ IdempotencyKey() *string }); ok {
		*keyed.IdempotencyKey() = c.GetHeader(wire.HeaderIdempotencyKey)
	}
	for _, param := range c.Params {
		value, _ := url.PathUnescape(param.Value) // net/http has checked it
		values.Set(param.Key, value)
	}
	if len(values) == 0 {
		return nil
	}
	if err := binding.MapFormWithTag(request, values, "json"); err != nil {
		return fault.Invalid.Errorf("the query is wrong: %w", err)
	}
	return nil
}

func hasField(request reflect.Type, name string) bool {
	return slices.ContainsFunc(reflect.VisibleFields(request), func(field reflect.StructField) bool {
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		return tagged == name && name != "-" && name != ""
	})
}

// decode refuses unknown fields: a misspelt "limit" must not export everyone.
func decode(body io.Reader, request any) error {
	decoder := json.NewDecoder(body)
	decoder.DisallowUnknownFields()
	err := decoder.Decode(request)
	if _, end := decoder.Token(); err == nil && !errors.Is(end, io.EOF) {
		err = errors.New("something follows the object")
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
		return fault.Invalid.Errorf("%q cannot be this %s; it takes %s", field, wrong.Value, jsonKind(wrong.Type))
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return fault.Invalid.Errorf("the body is not the JSON object that this route takes: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func jsonKind(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}
