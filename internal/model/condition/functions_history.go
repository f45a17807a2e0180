package condition

import "slices"

// This file holds the CEL functions that read what has happened to objects.

// auditedFunction tells whether the cluster gives an audit log.
var auditedFunction = Function{
	Name: "audited", Takes: Nothing, Gives: Truth,
	call: func(environment Environment, _ arguments) (any, error) {
		return environment.Audited(), nil
	},
}

// creationsFunction gives the object as each creation stored it.
var creationsFunction = Function{
	Name: "creations", Takes: KindAndName, Gives: ManyObjects, Needs: History,
	call: func(environment Environment, given arguments) (any, error) {
		history, err := environment.History(given.first, given.second)
		if err != nil {
			return nil, err
		}
		return asJSON(history.Creations)
	},
}

// recreationsFunction counts the creations after the first.
var recreationsFunction = Function{
	Name: "recreations", Takes: KindAndName, Gives: Count, Needs: History,
	call: func(environment Environment, given arguments) (any, error) {
		history, err := environment.History(given.first, given.second)
		return max(0, len(history.Creations)-1), err
	},
}

// deletionsFunction counts the incarnations that were deleted.
var deletionsFunction = Function{
	Name: "deletions", Takes: KindAndName, Gives: Count, Needs: History,
	call: func(environment Environment, given arguments) (any, error) {
		history, err := environment.History(given.first, given.second)
		return len(history.Deleters), err
	},
}

// deletedByFunction lists who deleted an object.
var deletedByFunction = Function{
	Name: "deletedBy", Takes: KindAndName, Gives: Actors, Needs: History | AuditLog,
	call: func(environment Environment, given arguments) (any, error) {
		history, err := environment.History(given.first, given.second)
		return slices.Compact(slices.Sorted(slices.Values(history.Deleters))), err
	},
}

// changesFunction counts the accepted updates that changed something, also in the status.
var changesFunction = Function{
	Name: "changes", Takes: KindAndName, Gives: Count, Needs: History | AuditLog,
	call: func(environment Environment, given arguments) (any, error) {
		history, err := environment.History(given.first, given.second)
		return history.Changes, err
	},
}

// noopWritesFunction counts the accepted updates that changed nothing.
var noopWritesFunction = Function{
	Name: "noopWrites", Takes: KindAndName, Gives: Count, Needs: History | AuditLog,
	call: func(environment Environment, given arguments) (any, error) {
		history, err := environment.History(given.first, given.second)
		return history.NoOpWrites, err
	},
}

// mostRecreationsFunction is the highest count of recreations of any object.
var mostRecreationsFunction = Function{
	Name: "mostRecreations", Takes: Nothing, Gives: Count, Needs: AuditLog,
	call: func(environment Environment, _ arguments) (any, error) {
		churn, err := environment.Churn()
		return churn.Recreations, err
	},
}

// mostNoopWritesFunction is the highest count of writes to no effect of any object.
var mostNoopWritesFunction = Function{
	Name: "mostNoopWrites", Takes: Nothing, Gives: Count, Needs: AuditLog,
	call: func(environment Environment, _ arguments) (any, error) {
		churn, err := environment.Churn()
		return churn.NoOpWrites, err
	},
}

// rejectedFunction gives the writes to a kind that the API server refused.
var rejectedFunction = Function{
	Name: "rejected", Takes: KindAndNamespace, Gives: Rejections, Needs: AuditLog,
	call: func(environment Environment, given arguments) (any, error) {
		rejections, err := environment.Rejected(given.first, given.where)
		if err != nil {
			return nil, err
		}
		return asJSON(rejections)
	},
}
