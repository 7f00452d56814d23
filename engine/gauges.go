package engine

// Gauge is a figure for operators. A name that ends in _total only grows.
type Gauge struct {
	Name, Help string
	Value      float64
}

// Gauged is an engine with figures of its own.
type Gauged interface{ Gauges() []Gauge }
