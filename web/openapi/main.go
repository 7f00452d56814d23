// Command openapi prints the OpenAPI document, from which the console's types are generated.
package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"

	"profiled/api"
	"profiled/service"
)

func main() {
	reply := httptest.NewRecorder()
	api.New(new(service.Service), api.Access{Local: true}).ServeHTTP(reply, httptest.NewRequest(http.MethodGet, "/openapi.json", nil))
	fmt.Println(reply.Body)
}
