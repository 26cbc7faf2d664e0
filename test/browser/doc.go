// Package browser drives the web page in headless Chromium, with a real mouse and keyboard, against real servers.
//
// Invariant: a test fails if the page throws, breaks its content security policy, or asks any other host for anything.
package browser
