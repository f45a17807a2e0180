package condition

import "fmt"

// This file holds the CEL functions that read the live objects.

// existsFunction tells whether there is such an object.
var existsFunction = Function{
	Name: "exists", Takes: KindAndName, Gives: Truth,
	call: func(environment Environment, given arguments) (any, error) {
		object, err := environment.Object(given.first, given.second)
		return object != nil, err
	},
}

// objectFunction gives the live object, and an error if there is none.
var objectFunction = Function{
	Name: "object", Takes: KindAndName, Gives: OneObject,
	call: func(environment Environment, given arguments) (any, error) {
		object, err := environment.Object(given.first, given.second)
		if err == nil && object == nil {
			err = fmt.Errorf("%w %s %s", errNoObject, given.first, given.second)
		}
		return object, err
	},
}

// objectsFunction gives the live objects of a kind.
var objectsFunction = Function{
	Name: "objects", Takes: KindAndSelector, Gives: ManyObjects,
	call: func(environment Environment, given arguments) (any, error) {
		return environment.Objects(given.first, given.where)
	},
}
