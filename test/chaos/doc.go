// Package chaos tests, on real tarn processes and a real PostgreSQL under Linux,
// that a cluster's answers stay true while its parts fail.
//
// The flag -operations sets the length of TestLinearizable. The flag -seed fixes its
// random draws but not its timing, so a failure saves the history that shows it.
package chaos
