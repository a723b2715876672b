package plan

import (
	"github.com/berth-dev/berth/internal/document"
	"github.com/berth-dev/berth/internal/snapshot"
)

// Saver is a Kind that has edits which may lower a cluster's price. Whether they do is found by planning them.
type Saver interface {
	Ideas(cluster *snapshot.Snapshot) []Idea
}

// Idea is an edit to try.
type Idea struct {
	// ID is the same for the same sort of edit to the same thing, such as "spot/default".
	ID    string `json:"id"`
	Title string `json:"title"`
	Pool  string `json:"pool,omitempty"`
	Risk  Risk   `json:"risk"`
	// Document makes the edit. It is nil for one that is not Berth's to make.
	Document *document.Document `json:"document,omitempty"`
	// Includes is the ID of an idea that is a part of this one, which is worth telling only if it saves more.
	Includes string `json:"includes,omitempty"`
}

// Risk is what a person has to weigh, since no simulation can.
type Risk struct {
	Level RiskLevel `json:"level"`
	Why   string    `json:"why"`
}

// RiskLevel is low, medium or high.
type RiskLevel string

// The levels.
const (
	LowRisk    RiskLevel = "low"
	MediumRisk RiskLevel = "medium"
	HighRisk   RiskLevel = "high"
)
