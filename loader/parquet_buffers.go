package loader

import (
	"math/bits"
	"sync"
)

// pageBuffers is an arrow allocator that reuses memory. Every column of every row group wants buffers of megabytes,
// and clearing and collecting those would take longer than decoding them. Its users overwrite what they get.
type pageBuffers struct{}

var buffersBySize [64]sync.Pool

func (pageBuffers) Allocate(size int) []byte {
	class := bits.Len(uint(max(size, 64) - 1))
	if buffer, ok := buffersBySize[class].Get().(*[]byte); ok {
		return (*buffer)[:size]
	}
	return make([]byte, size, 1<<class)
}

func (p pageBuffers) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		return old[:size]
	}
	buffer := p.Allocate(size)
	copy(buffer, old)
	p.Free(old)
	return buffer
}

func (pageBuffers) Free(buffer []byte) {
	if cap(buffer) >= 64 {
		buffersBySize[bits.Len(uint(cap(buffer)))-1].Put(&buffer)
	}
}
