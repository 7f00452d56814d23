package bits

import "golang.org/x/sys/unix"

// AdviseHugePages asks for memory, which starts on a page, to be mapped in huge ones. Failing changes nothing.
func AdviseHugePages(memory []byte) { _ = unix.Madvise(memory, unix.MADV_HUGEPAGE) }
