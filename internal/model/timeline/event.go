// Package timeline records what happened in a cell, and who did it.
package timeline

import (
	"encoding/json"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const formatVersion = 1

// FieldManager is the name under which the harness writes.
const FieldManager = "kuberepro"

// Source says where an event was learned.
type Source string

// The sources.
const (
	FromAudit   Source = "audit"
	FromWatch   Source = "watch"
	FromHarness Source = "harness"
)

// Milestone marks the events of the harness that code looks for. Their notes are for people.
type Milestone string

// The milestones.
const (
	StepsBegin     Milestone = "steps-begin"
	TerraformApply Milestone = "terraform-apply"
	Decided        Milestone = "decided"
)

// Key names an object across its incarnations.
type Key struct {
	// Resource is the plural name with its group, such as deployments.apps.
	Resource  string `json:"resource,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Event is one line of timeline.jsonl.
type Event struct {
	Time   time.Time `json:"time"`
	Source Source    `json:"source"`
	// Verb is the API verb of a write, the type of a watch event, or "step".
	Verb string `json:"verb"`
	Key
	Subresource string `json:"subresource,omitempty"`
	UID         string `json:"uid,omitempty"`
	// Actor is the authenticated user.
	Actor string `json:"actor,omitempty"`
	// Manager is the field manager of a write.
	Manager string `json:"manager,omitempty"`
	// Code is the HTTP status of a write.
	Code int32 `json:"code,omitempty"`
	// NoOp marks an accepted write that left the object as it was.
	NoOp bool `json:"noOp,omitempty"`
	// MutatedBy names the admission webhooks that changed the request.
	MutatedBy []string  `json:"mutatedBy,omitempty"`
	Note      string    `json:"note,omitempty"`
	Milestone Milestone `json:"milestone,omitempty"`
	// Warning marks a Kubernetes Event of that type.
	Warning bool `json:"warning,omitempty"`

	// written is nil once a timeline has taken the event in.
	*written
}

// written is what a timeline learns from a write, and does not keep with it.
type written struct {
	resourceVersion, generateName string
	controller                    metav1.OwnerReference
	// content is a hash of what a creation asked for.
	content uint64
	// succeeded marks a write that returned a pod which has succeeded.
	succeeded bool
	// finalized marks a write that returned an object which is being deleted and waits for nothing more.
	finalized bool
	// harnessTry marks a request that names the harness as its field manager. Evictions and deletions name none.
	harnessTry bool
	// body is the object as a creation stored it, or as a rejected request had it.
	body json.RawMessage
	// members are what a deletecollection deleted.
	members []metav1.PartialObjectMetadata
}

func (e Event) accepted() bool { return e.Source == FromAudit && e.Code >= 200 && e.Code < 300 }

// ByHarness is true for the writes of apply and patch steps, and of the set-up.
func (e Event) ByHarness() bool { return e.Manager == FieldManager }

// Creation goes by the status, because a server-side apply creates with the verb patch.
func (e Event) Creation() bool {
	return e.Source == FromAudit && e.Code == http.StatusCreated && e.Subresource == ""
}

// Change is an accepted update or patch, which may have changed nothing.
func (e Event) Change() bool {
	return e.accepted() && (e.Verb == "update" || e.Verb == "patch") && !e.Creation()
}

// HasEffect is true for a creation, a deletion, and a change that changed something.
func (e Event) HasEffect() bool { return e.Creation() || e.Deletion() || e.Change() && !e.NoOp }

// Deletion is an accepted request to delete.
func (e Event) Deletion() bool {
	return e.accepted() && (e.Verb == "delete" || e.Subresource == "eviction")
}

// OrphanPrefix begins the name of the ConfigMap with which the harness sees that the garbage collector works.
const OrphanPrefix = "kuberepro-orphan-"
