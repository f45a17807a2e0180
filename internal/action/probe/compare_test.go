package probe

import (
	"slices"
	"testing"
)

func TestEachStrictnessComparesMore(t *testing.T) {
	condition := func(name string, got, want any) difference {
		return difference{target{"things.example.com", "a"}, path{".status", ".conditions", "[type=" + name, ".status"}, got, want}
	}
	for _, test := range []struct {
		d        difference
		countsAt []strictness
	}{
		{difference{target{"services", "a"}, nil, nil, true}, []strictness{sameObjects, sameFields, identical}},
		{difference{target{"services", "a"}, path{".spec", ".type"}, "NodePort", "ClusterIP"}, []strictness{sameFields, identical}},
		{difference{target{secrets, "lost"}, nil, nil, true}, []strictness{sameObjects, sameFields, identical}},
		{difference{target{secrets, "kept"}, nil, true, nil}, []strictness{identical}},
		{difference{target{claims, "data"}, nil, true, nil}, []strictness{identical}},
		{condition("Ready", "False", "True"), []strictness{sameObjects, sameFields, identical}},
		{condition("Ready", "False", "Unknown"), nil},
		{condition("Degraded", "True", "False"), []strictness{sameObjects, sameFields, identical}},
		{condition("Degraded", "False", "True"), nil},
	} {
		if got := filter([]strictness{sameObjects, sameFields, identical}, test.d.counts); !slices.Equal(got, test.countsAt) {
			t.Errorf("%s: counts at %v; want %v", test.d, got, test.countsAt)
		}
	}
}

func TestEveryFieldThatAChangeDoesNotReachIsOneCause(t *testing.T) {
	seq := offline()
	seq.mayBeInvalid = true
	d := difference{target{"services", "db"}, path{".spec", ".type"}, "ClusterIP", "NodePort"}
	got := []string{seq.causeOf(d, nil, sameFields, differs), seq.causeOf(d, audit(operatorAccount, "services", "db", 1, "update"), sameFields, differs)}
	if want := []string{"a change does not reach services", "services spec.type"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
