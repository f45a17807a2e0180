package scenario

import (
	"time"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

func (b *Builder) buildJudge(format judgeFormat) {
	if format.Healthy.CEL.Value == "" || len(format.Symptoms) == 0 {
		b.Failf("judge needs healthy and at least one entry under symptoms: a verdict needs evidence on both sides")
	}
	judge := &b.made.Judge
	judge.Within = b.Within(format.Within)
	hold := b.duration(format.Hold, 0)
	judge.Healthy = b.condition(text{Value: "healthy", Line: b.Place.Line}, format.Healthy, hold)
	for _, entry := range format.Symptoms {
		b.checkName("a symptom's name", entry.Key)
		judge.Symptoms = append(judge.Symptoms, b.condition(entry.Key, entry.Value, hold))
	}
}

func (b *Builder) condition(name text, format conditionFormat, defaultHold time.Duration) Condition {
	if format.CEL.Value == "" {
		b.failf(b.at(name), "%s needs cel, the condition by which it is recognised", name.Value)
	}
	hold := b.duration(format.Hold, defaultHold)
	place := b.CheckCEL(format.CEL, condition.Boolean)
	if format.Rising.Line != 0 {
		b.CheckCEL(format.Rising, condition.Integer)
	}
	b.failAt(b.at(format.Say), b.live.CheckTemplate(format.Say.Value))
	return Condition{Name: name.Value, CEL: format.CEL.Value, Place: place, Hold: hold, Rising: format.Rising.Value, Say: format.Say.Value}
}

// CheckCEL compiles an expression that is evaluated while the cell runs, and returns its place. It can name only the steps so far.
func (b *Builder) CheckCEL(source text, wanted condition.Type) yamlfile.Place {
	b.failAt(b.at(source), b.live.Check(source.Value, wanted))
	return b.at(source)
}
