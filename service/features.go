package service

import (
	"slices"

	"profiled/engine"
	"profiled/wire"
)

func (s *Service) lacks() []wire.Feature {
	if partial, ok := s.engine.(engine.Partial); ok {
		return partial.Lacks()
	}
	return nil
}

// need comes before any other check of a request, so that nobody corrects one that could never work.
func (s *Service) need(feature wire.Feature) error {
	if slices.Contains(s.lacks(), feature) {
		return engine.Lacking(feature)
	}
	return nil
}
