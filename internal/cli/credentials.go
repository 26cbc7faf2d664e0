package cli

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"strings"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/settings"
)

// No flag takes a secret or a token: other users can read a command line, and a shell keeps it.

// signInOptions says how to reach a server, and as whom.
func signInOptions() ([]client.Option, error) {
	web, err := httpClient(os.Getenv("TARN_CA_FILE"))
	if err != nil {
		return nil, err
	}
	as, err := fromVariables()
	return []client.Option{client.WithHTTPClient(web), as}, err
}

func fromVariables() (as client.Option, err error) {
	var chosen string
	for _, name := range []string{"TARN_TOKEN", "TARN_TOKEN_FILE", "TARN_CREDENTIAL", "TARN_CREDENTIAL_FILE"} {
		value := strings.TrimSpace(os.Getenv(name))
		if value == "" {
			continue
		} else if chosen != "" {
			return as, fmt.Errorf("set %s or %s, not both", chosen, name)
		}
		if chosen = name; strings.HasSuffix(name, "_FILE") {
			if value, err = settings.ReadSecret(value); err != nil {
				return as, fmt.Errorf("%s: %w", name, err)
			}
		}
		if as = client.WithToken(value); strings.HasPrefix(name, "TARN_CREDENTIAL") {
			as = withCredential(value)
		}
	}
	return as, nil
}

// withCredential takes [ID:]SECRET, as Iceberg's clients do.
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
