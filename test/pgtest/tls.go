package pgtest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"path/filepath"
	"time"
)

// CAFile returns the certificate to trust for sslmode=verify-full, or "" without Options.TLS.
func (s *Server) CAFile() string { return s.caFile }

// enableTLS gives the server a self-signed certificate. It lies in the data directory, under
// PostgreSQL's default name, so that a standby inherits it.
func (s *Server) enableTLS() error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	cert := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "pgtest"},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().AddDate(0, 1, 0),
		DNSNames:              []string{"localhost"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:              x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, cert, cert, &key.PublicKey, key)
	if err != nil {
		return err
	}
	keyDER, err := x509.MarshalPKCS8PrivateKey(key)
	if err != nil {
		return err
	}
	write := func(path, kind string, der []byte) error {
		return writeFile(path, string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der})))
	}
	s.settings["ssl"] = "on"
	s.caFile = filepath.Join(s.data(), "server.crt")
	return errors.Join(write(s.caFile, "CERTIFICATE", certDER), write(filepath.Join(s.data(), "server.key"), "PRIVATE KEY", keyDER))
}
