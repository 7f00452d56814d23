package bits

import "golang.org/x/sys/unix"

// adviseHugePages is only advice, so its failure changes nothing. Go starts large allocations on a page.
func adviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
