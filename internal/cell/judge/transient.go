package judge

import "time"

// shortestMatch is the shortest state that a control is sure to have seen too, had it passed through it.
const shortestMatch = 150 * time.Millisecond

// transient records when and for how long one condition was true, whatever the others did. It serves symptoms that come and go.
type transient struct {
	// countsIfGone is set for a symptom that counts even if it goes again.
	countsIfGone bool
	// shared is set for one with a hold that the control shows too.
	shared  bool
	ownHold time.Duration
	ever    bool
	// began is when the present stretch of being true did, and answered whether the controllers had caught up during it.
	began    time.Time
	answered bool
	// proven is the longest stretch from one true sample to another, and longest the same up to the next sample.
	proven, longest time.Duration
}

func (s *transient) record(now time.Time, reading Reading) {
	if !s.began.IsZero() {
		s.longest = max(s.longest, now.Sub(s.began))
	}
	if !reading.True {
		s.began = time.Time{}
		return
	}
	if s.began.IsZero() {
		s.began = now
	}
	s.ever, s.answered = true, s.answered || !reading.Early
	s.proven = max(s.proven, now.Sub(s.began))
}

func (s *transient) needed() time.Duration { return max(s.ownHold, shortestMatch) }

func (s *transient) met() bool { return s.proven >= s.needed() }

// CountTransient makes a symptom count even if it goes again. It is for one that was not there before the last step,
// where the control took that step too and never showed it. A loop must still go on.
func (j *Judge) CountTransient(symptom string) {
	for i := range j.conditions[1:] {
		if cond := &j.conditions[i+1]; cond.Name == symptom && cond.Rising == "" {
			cond.countsIfGone = true
		}
	}
}

// AllowForControl gives a symptom that the control shows too more time in which to go away, so that the load of the machine
// does not decide whether it counts. It leaves a loop as it is, and a symptom with no hold.
func (j *Judge) AllowForControl(symptom string) {
	for i := range j.conditions[1:] {
		if cond := &j.conditions[i+1]; cond.Name == symptom && cond.Rising == "" && cond.Hold > 0 {
			cond.shared = true
			cond.notBefore = latest(cond.notBefore, j.paced.Add(passingTime))
			j.deadline = latest(j.deadline, cond.notBefore)
		}
	}
}

func (j *Judge) passed() (Decision, bool) {
	for _, cond := range j.conditions[1:] {
		if cond.countsIfGone && cond.met() && !cond.last.True {
			return Decision{Condition: cond.Condition, Since: j.sampled, Passed: true}, true
		}
	}
	return Decision{}, false
}

// Match is a symptom that was true in some sample, if only for a while.
type Match struct {
	Symptom string
	Longest time.Duration
	// Unsure is set when it would have counted, had it lasted long enough to be sure that the control lacks it.
	Unsure bool
	// Outlasted is set when it lasted for its own hold, and did not count only because the control shows it too.
	Outlasted bool
}

// Matches lists the symptoms that have been seen.
func (j *Judge) Matches() (seen []Match) {
	for _, cond := range j.conditions[1:] {
		if cond.ever {
			seen = append(seen, Match{
				Symptom: cond.Name, Longest: cond.longest,
				Unsure: cond.countsIfGone && cond.ownHold == 0 && cond.answered && !cond.met(), Outlasted: cond.shared && cond.met(),
			})
		}
	}
	return seen
}
