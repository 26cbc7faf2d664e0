package store

import "fmt"

// Hold is the subject of a job that nobody runs. While one is unfinished, Tarn deletes no
// file: what the store says of who needs which has yet to be checked. A check that passes finishes it.
const Hold = "hold"

// NewHold returns a hold. The cause is one word, for an operator to read.
func NewHold(cause string) Job {
	return Job{Subject: Hold, Body: fmt.Appendf(nil, `{"after":%q}`, cause)}
}
