package bits

import "unsafe"

// Cast views a slice's memory as elements of another type. Neither type may hold pointers. Files are little-endian
// and are read through Cast, which is right on amd64 and arm64.
func Cast[To, From any](s []From) []To {
	var from From
	var to To
	n := uintptr(len(s)) * unsafe.Sizeof(from) / unsafe.Sizeof(to)
	if n == 0 {
		return nil
	}
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Bytes views a slice's memory as bytes.
func Bytes[T any](s []T) []byte { return Cast[byte](s) }

// Text views bytes as a string, which is valid only while they stay as they are.
func Text(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// TextBytes views a string as bytes, which must not be changed.
func TextBytes(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// Resize returns a slice of n elements, in s's memory when they fit. New memory is zero.
func Resize[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return Reserve(s[:0], n)[:n]
}

// Reserve makes room in s for n more elements. Large buffers ask for huge pages, which spares a load most of its
// page faults.
func Reserve[T any](s []T, n int) []T {
	if n <= cap(s)-len(s) {
		return s
	}
	grown := make([]T, len(s), max(len(s)+n, cap(s)+cap(s)/2))
	if memory := Bytes(grown[:cap(grown)]); len(memory) >= 4<<20 {
		AdviseHugePages(memory)
	}
	copy(grown, s)
	return grown
}

// Keep does nothing, but the compiler cannot tell. Loads that are made only to fill the cache end in it.
//
//go:noinline
func Keep(uint64) {}
