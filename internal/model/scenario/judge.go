package scenario

import (
	"time"

	"github.com/kuberepro/kuberepro/internal/model/condition"
	"github.com/kuberepro/kuberepro/internal/sys/yamlfile"
)

func (b *builder) buildJudge(place yamlfile.Place, format judgeFormat) (err error) {
	if format.Healthy.CEL.Value == "" || len(format.Symptoms) == 0 {
		return place.Errorf("judge needs healthy and at least one entry under symptoms: a verdict needs evidence on both sides")
	}
	judge := &b.made.Judge
	judge.Within, err = b.duration(format.Within, defaultWithin)
	if err != nil {
		return err
	}
	hold, err := b.duration(format.Hold, 0)
	if err != nil {
		return err
	}
	judge.Healthy, err = b.condition(text{Value: "healthy", Line: place.Line}, format.Healthy, hold)
	if err != nil {
		return err
	}
	for _, entry := range format.Symptoms {
		if err := b.checkName("a symptom's name", entry.Key); err != nil {
			return err
		}
		symptom, err := b.condition(entry.Key, entry.Value, hold)
		if err != nil {
			return err
		}
		judge.Symptoms = append(judge.Symptoms, symptom)
	}
	return nil
}

func (b *builder) condition(name text, format conditionFormat, defaultHold time.Duration) (cond Condition, err error) {
	cond = Condition{Name: name.Value, CEL: format.CEL.Value, Place: b.at(format.CEL), Rising: format.Rising.Value, Say: format.Say.Value}
	if cond.CEL == "" {
		return cond, b.at(name).Errorf("%s needs cel, the condition by which it is recognised", name.Value)
	}
	cond.Hold, err = b.duration(format.Hold, defaultHold)
	if err != nil {
		return cond, err
	}
	if err := b.checkCEL(format.CEL, condition.Boolean); err != nil {
		return cond, err
	}
	if format.Rising.Line != 0 {
		if err := b.checkCEL(format.Rising, condition.Integer); err != nil {
			return cond, err
		}
	}
	if err := b.live.CheckTemplate(cond.Say); err != nil {
		return cond, b.at(format.Say).Errorf("%w", err)
	}
	return cond, nil
}

// checkCEL checks in the scope as it stands, which knows only the terraform steps so far.
func (b *builder) checkCEL(source text, wanted condition.Type) error {
	if err := b.live.Check(source.Value, wanted); err != nil {
		return b.at(source).Errorf("%w", err)
	}
	return nil
}
