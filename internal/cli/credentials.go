package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/settings"
)

// No flag takes a secret or a token: other users can read a command line, and a shell keeps it.

var signInVariables = []string{"TARN_TOKEN", "TARN_TOKEN_FILE", "TARN_CREDENTIAL", "TARN_CREDENTIAL_FILE"}

// signInVariable names those of them that are set.
func signInVariable() string {
	set := slices.DeleteFunc(slices.Clone(signInVariables), func(name string) bool { return strings.TrimSpace(os.Getenv(name)) == "" })
	return strings.Join(set, " and ")
}

// signIn says how to reach a server, and as whom.
func signIn(server string) (web *http.Client, as client.Option, _ error) {
	variable := signInVariable()
	saved, err := loadLogin(server)
	if err != nil && variable == "" {
		return nil, as, err
	}
	if web, err = httpClient(cmp.Or(os.Getenv("TARN_CA_FILE"), saved.CAFile)); err != nil {
		return nil, as, err
	}
	switch {
	case variable != "":
		as, err = fromVariable(variable)
	case saved.OIDC != nil:
		as = client.WithTokenSource(saved.refreshing(web))
	case saved.Credential != "":
		as = withCredential(saved.Credential)
	}
	return web, as, err
}

func fromVariable(name string) (as client.Option, err error) {
	if !slices.Contains(signInVariables, name) {
		return as, fmt.Errorf("set only one of %s", name)
	}
	value := strings.TrimSpace(os.Getenv(name))
	if strings.HasSuffix(name, "_FILE") {
		if value, err = settings.ReadSecret(value); err != nil {
			return as, fmt.Errorf("%s: %w", name, err)
		}
	}
	if strings.HasPrefix(name, "TARN_CREDENTIAL") {
		return withCredential(value), nil
	}
	return client.WithToken(value), nil
}

// withCredential takes [ID:]SECRET, as Iceberg's clients do. No secret holds a colon.
func withCredential(credential string) client.Option {
	if id, secret, both := strings.Cut(credential, ":"); both {
		return client.WithSecret(id, secret)
	}
	return client.WithSecret("", credential)
}

// httpClient trusts the authorities in a PEM file, if one is named, as well as the system's.
func httpClient(caFile string) (*http.Client, error) {
	web := &http.Client{Timeout: requestTimeout}
	if caFile == "" {
		return web, nil
	}
	text, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("read the CA file: %w", err)
	}
	system, _ := x509.SystemCertPool()
	roots := cmp.Or(system, x509.NewCertPool())
	if !roots.AppendCertsFromPEM([]byte(strings.TrimPrefix(string(text), "\ufeff"))) {
		return nil, fmt.Errorf("the CA file %s holds no PEM certificate", caFile)
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	web.Transport = transport
	return web, nil
}
