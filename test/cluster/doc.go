// Package cluster tests several real tarn processes on one real PostgreSQL.
//
// Each node reaches the database through a proxy of its own, so a test can stop one
// node's commit exactly where a rival's hurts. Tests wait for conditions, never for a time.
//
// With the build tag "kit" it also runs Iceberg's REST Compatibility Kit across two nodes.
package cluster
