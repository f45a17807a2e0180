package judge

import "time"

// glimpse is the shortest state that a control is sure to have seen too, had it passed through it.
const glimpse = 150 * time.Millisecond

// sighting follows a sign whatever the others do, for a symptom that comes and goes.
type sighting struct {
	// telling is set for a symptom that counts even if it goes again.
	telling bool
	// shared is set for one with a hold that the control shows too.
	shared  bool
	ownHold time.Duration
	ever    bool
	// began is when the present stretch of being true did, and answered whether the controllers had caught up during it.
	began    time.Time
	answered bool
	// proven is the longest stretch from one true look to another, and longest the same up to the next look.
	proven, longest time.Duration
}

func (s *sighting) see(now time.Time, reading Reading) {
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

func (s *sighting) needed() time.Duration { return max(s.ownHold, glimpse) }

func (s *sighting) met() bool { return s.proven >= s.needed() }

// Tell makes a symptom count even if it goes again. It is for one that was not there before the last step,
// where the control took that step too and never showed it. A loop must still go on.
func (j *Judge) Tell(symptom string) {
	for i := range j.signs[1:] {
		if sign := &j.signs[i+1]; sign.Name == symptom && sign.Rising == "" {
			sign.telling = true
		}
	}
}

// Share gives a symptom that the control shows too more time in which to go away, so that the load of the machine
// does not decide whether it counts. It leaves a loop as it is, and a symptom with no hold.
func (j *Judge) Share(symptom string) {
	for i := range j.signs[1:] {
		if sign := &j.signs[i+1]; sign.Name == symptom && sign.Rising == "" && sign.Hold > 0 {
			sign.shared = true
			sign.notBefore = latest(sign.notBefore, j.paced.Add(passingTime))
			j.deadline = latest(j.deadline, sign.notBefore)
		}
	}
}

func (j *Judge) passed() (Decision, bool) {
	for _, sign := range j.signs[1:] {
		if sign.telling && sign.met() && !sign.last.True {
			return Decision{Sign: sign.Sign, Since: j.looked, Passed: true}, true
		}
	}
	return Decision{}, false
}

// Sighting is a symptom that was true at some look.
type Sighting struct {
	Symptom string
	Longest time.Duration
	// Unsure is set when it would have counted, had it lasted long enough to be sure that the control lacks it.
	Unsure bool
	// Outlasted is set when it lasted for its own hold, and did not count only because the control shows it too.
	Outlasted bool
}

// Sightings lists the symptoms that have been seen.
func (j *Judge) Sightings() (seen []Sighting) {
	for _, sign := range j.signs[1:] {
		if sign.ever {
			seen = append(seen, Sighting{
				Symptom: sign.Name, Longest: sign.longest,
				Unsure: sign.telling && sign.ownHold == 0 && sign.answered && !sign.met(), Outlasted: sign.shared && sign.met(),
			})
		}
	}
	return seen
}
