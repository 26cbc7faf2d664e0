// Package oidc tests sign-in against a real OIDC issuer, npm's oidc-provider, which "make oidc" installs.
package oidc
