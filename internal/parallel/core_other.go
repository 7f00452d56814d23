//go:build !linux

package parallel

func changeCore() {}
