package condition

import (
	"errors"
	"fmt"
	"slices"

	"github.com/kuberepro/kuberepro/internal/model/timeline"
)

// functions is every function that a condition can call, in the order of the reference.
var functions = []Function{
	{
		Name: "object", Takes: KindAndName, Gives: OneObject,
		Doc: "The object as it is now. It is an error if there is none.",
		call: func(env Environment, args arguments) (any, error) {
			object, err := env.Object(args.first, args.second)
			if err == nil && object == nil {
				err = fmt.Errorf("%w %s %s", errNoObject, args.first, args.second)
			}
			return object, err
		},
	}, {
		Name: "exists", Takes: KindAndName, Gives: Truth,
		Doc: "Whether the object exists.",
		call: func(env Environment, args arguments) (any, error) {
			object, err := env.Object(args.first, args.second)
			return object != nil, err
		},
	}, {
		Name: "objects", Takes: KindAndSelector, Gives: ManyObjects,
		Doc:  "The objects of the kind in the cell's namespace. Narrow it as in `objects('Pod', {'namespace': 'shop', 'selector': 'app=web'})`.",
		call: func(env Environment, args arguments) (any, error) { return env.Objects(args.first, args.where) },
	}, {
		Name: "creations", Takes: KindAndName, Gives: ManyObjects, Needs: History,
		Doc:  "A list with the object as each creation stored it, after admission.",
		call: fromHistory(func(h timeline.History) any { return Plain(orEmpty(h.Creations)) }),
	}, {
		Name: "recreations", Takes: KindAndName, Gives: Count, Needs: History,
		Doc:  "How many creations followed the first.",
		call: fromHistory(func(h timeline.History) any { return max(0, len(h.Creations)-1) }),
	}, {
		Name: "deletions", Takes: KindAndName, Gives: Count, Needs: History,
		Doc:  "How many times it was deleted or evicted.",
		call: fromHistory(func(h timeline.History) any { return len(h.Deleters) }),
	}, {
		Name: "deletedBy", Takes: KindAndName, Gives: Actors, Needs: History | AuditLog,
		Doc:  "A list of who deleted it, such as `replicaset-controller`.",
		call: fromHistory(func(h timeline.History) any { return slices.Compact(slices.Sorted(slices.Values(h.Deleters))) }),
	}, {
		Name: "changes", Takes: KindAndName, Gives: Count, Needs: History | AuditLog,
		Doc:  "How many updates changed it or its status.",
		call: fromHistory(func(h timeline.History) any { return h.Changes }),
	}, {
		Name: "noopWrites", Takes: KindAndName, Gives: Count, Needs: History | AuditLog,
		Doc:  "How many updates changed nothing, apart from those of the status.",
		call: fromHistory(func(h timeline.History) any { return h.NoOpWrites }),
	}, {
		Name: "mostRecreations", Takes: Nothing, Gives: Count, Needs: AuditLog,
		Doc:  "The most recreations of any one object since the first step.",
		call: func(env Environment, _ arguments) (any, error) { return env.Churn().Recreations, nil },
	}, {
		Name: "mostNoopWrites", Takes: Nothing, Gives: Count, Needs: AuditLog,
		Doc:  "The same for updates that changed nothing.",
		call: func(env Environment, _ arguments) (any, error) { return env.Churn().NoOpWrites, nil },
	}, {
		Name: "rejected", Takes: KindAndNamespace, Gives: Rejections, Needs: AuditLog,
		Doc: "The writes that the API server refused, each with `name`, `verb`, `subresource`, `actor`, `code`, `message` and `object`.",
		call: func(env Environment, args arguments) (any, error) {
			rejections, err := env.Rejected(args.first, args.where)
			return Plain(orEmpty(rejections)), err
		},
	}, {
		Name: "audited", Takes: Nothing, Gives: Truth,
		Doc:  "Whether the cluster has an audit log.",
		call: func(env Environment, _ arguments) (any, error) { return env.Audited(), nil },
	}, {
		Name: "events", Takes: Nothing, Gives: Events,
		Doc: "The Events since the first step, each with `reason`, `message`, `type`, `count`, and its object's `kind`, `namespace` and `name`.",
		call: func(env Environment, _ arguments) (any, error) {
			events, err := env.ClusterEvents()
			return Plain(orEmpty(events)), err
		},
	}, {
		Name: "warnings", Takes: Nothing, Gives: Warnings,
		Doc:  "The API server's warnings to the steps, each with `text` and `step`.",
		call: func(env Environment, _ arguments) (any, error) { return Plain(orEmpty(env.Warnings())), nil },
	}, {
		Name: "logLines", Takes: ProgramAndPattern, Gives: Lines, Needs: ProgramLog,
		Doc:  "The matching lines in the log of an operator, `kube-apiserver`, `kube-controller-manager` or `kube-scheduler`.",
		call: func(env Environment, args arguments) (any, error) { return env.LogLines(args.first, args.second) },
	}, {
		Name: "crashed", Takes: Operator, Gives: Truth, Needs: ProgramLog,
		Doc:  "Whether one of those has crashed. An operator needs `mayCrashWith` under `install`.",
		call: func(env Environment, args arguments) (any, error) { return env.Crashed(args.first) },
	}, {
		Name: "command", Takes: CommandName, Gives: StepResult,
		Doc: "The result of a `kubectl` or `helm` step: `ok`, `exitCode`, `stdout`, `stderr`, `output` (both) and `warnings`.",
		call: func(env Environment, args arguments) (any, error) {
			result, err := env.Command(args.first)
			return Plain(result), err
		},
	}, {
		Name: "terraform", Takes: StepName, Gives: StepResult,
		Doc: "The result of a `terraform` step: `ok`, `errors`, `warnings`, `state`, `applies` and `recorded`, and after a plan `planEmpty`, `pending`, `actions` and `plan`.",
		call: func(env Environment, args arguments) (any, error) {
			result, err := env.Terraform(args.first)
			return Plain(result), err
		},
	},
}

var errNoObject = errors.New("there is no")

// fromHistory makes a function that takes a kind and a name, and answers from that object's history.
func fromHistory(answer func(timeline.History) any) func(Environment, arguments) (any, error) {
	return func(env Environment, args arguments) (any, error) {
		history, err := env.History(args.first, args.second)
		return answer(history), err
	}
}

// orEmpty keeps a nil list from becoming null.
func orEmpty[T any](list []T) []T { return append([]T{}, list...) }
