// Package systemtest tests the product whole: through the Go client and the HTTP handlers, down to the store's files.
package systemtest
