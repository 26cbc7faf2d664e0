// Package stored holds the stored format to its rules: golden.txt pins every column,
// function and JSON field, and a migration may only add.
package stored
