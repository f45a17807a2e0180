// Package harness runs scenarios against real programs and gives each cell an outcome.
//
// NewPlan checks a Selection and expands it to cells. A Runner runs them, and keeps the
// reports in its folder up to date as each one ends.
package harness
