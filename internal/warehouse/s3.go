package warehouse

import "errors"

// ErrUnavailable is the kind of an object store's failures. It says nothing about whether a file is there.
var ErrUnavailable = errors.New("the object store failed")

// S3 is the object store that the operator has set up.
type S3 struct{}
