package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/tarncatalog/tarn/client"
	"github.com/tarncatalog/tarn/internal/settings"
)

const signInScope = "a sign-in is to the whole server"

type loginFlags struct{ secretFile, issuer, caFile string }

func newLoginCommand(g *globals) *cobra.Command {
	var f loginFlags
	cmd := &cobra.Command{
		Use:   "login",
		Short: "Sign in to a server, and save that for later commands",
		Long: `Sign in to a server, and save that in a file that only you can read.

A person signs in through the server's OIDC issuer, with a browser on any device.
A service principal gives its secret in a file, or on standard input.

TARN_CREDENTIAL, TARN_CREDENTIAL_FILE, TARN_TOKEN and TARN_TOKEN_FILE each beat a saved sign-in.`,
		Example: "  tarn login --server https://tarn.example\n  tarn login --secret-file tarn-data/admin-secret",
		Args:    noSecretArgument,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s := &session{printer: &printer{asJSON: g.json}, server: canonical(g.serverURL())}
			if err := s.login(cmd, f); err != nil {
				return s.explain(err)
			}
			if name := signInVariable(); name != "" {
				cmd.PrintErrf("%s is set, and beats this sign-in.\n", name)
			}
			_, err := s.out.WriteTo(cmd.OutOrStdout())
			return err
		},
	}
	cmd.Flags().StringVar(&f.secretFile, "secret-file", "", "sign in with the secret in this `FILE`, or - for standard input")
	cmd.Flags().StringVar(&f.issuer, "issuer", "", "sign in through the OIDC issuer with this `ALIAS`, if the server has several")
	cmd.Flags().StringVar(&f.caFile, "ca-file", "", "trust the authorities in this PEM `FILE` too, from now on (default $TARN_CA_FILE)")
	cmd.MarkFlagsMutuallyExclusive("secret-file", "issuer")
	return cmd
}

func noSecretArgument(_ *cobra.Command, args []string) error {
	if len(args) > 0 { // It may be a secret, so it is not quoted.
		return withHint(usagef("unexpected argument"), "A server's URL goes after --server, and a secret in --secret-file.")
	}
	return nil
}

func (s *session) login(cmd *cobra.Command, f loginFlags) (err error) {
	ctx := cmd.Context()
	if _, err := client.New(s.server); err != nil {
		return withHint(usagef("%v", err), "Check --server or TARN_SERVER. An example is %s", defaultServer)
	}
	before, _ := loadLogin(s.server) // A damaged one is replaced.
	l := login{Server: s.server}
	if caFile := cmp.Or(f.caFile, os.Getenv("TARN_CA_FILE"), before.CAFile); caFile != "" {
		if l.CAFile, err = filepath.Abs(caFile); err != nil {
			return err
		}
	}
	web, err := httpClient(l.CAFile)
	if err != nil {
		return err
	}
	as, err := l.obtain(cmd, web, f)
	if err != nil {
		return err
	}
	if s.client, err = client.New(s.server, client.WithHTTPClient(web), as); err != nil {
		return err
	}
	me, err := s.client.WhoAmI(ctx)
	if refusedAs(err, "OAuthException") || errors.Is(err, client.ErrUnauthenticated) {
		return withHint(err, "Nothing was saved.")
	} else if err != nil {
		return err
	}
	file, unlock, err := lockLogin(ctx, s.server)
	if err != nil {
		return err
	}
	defer unlock()
	if err := l.write(file); err != nil {
		return err
	}
	return s.result(me, "Signed in to %s as %s", s.server, me.Name)
}

// obtain fills in l's credential or its tokens, and returns the way to use them.
func (l *login) obtain(cmd *cobra.Command, web *http.Client, f loginFlags) (none client.Option, err error) {
	ways, err := askWays(cmd.Context(), web, l.Server)
	switch {
	case err != nil:
		return none, err
	case !ways.Required:
		return none, fmt.Errorf("the server at %s has sign-in off, so there is nothing to do", l.Server)
	case f.issuer != "" || f.secretFile == "" && len(ways.Issuers) > 0:
		if l.OIDC, err = deviceFlow(cmd, web, ways.Issuers, f.issuer); err != nil {
			return none, err
		}
		return client.WithToken(l.OIDC.Token), nil
	case f.secretFile != "" && f.secretFile != "-":
		l.Credential, err = settings.ReadSecret(f.secretFile)
	case term.IsTerminal(int(os.Stdin.Fd())):
		cmd.PrintErr("Secret: ")
		var typed []byte
		typed, err = term.ReadPassword(int(os.Stdin.Fd()))
		l.Credential = string(typed)
		cmd.PrintErrln()
	case f.secretFile == "-":
		l.Credential, err = settings.SecretFrom(cmd.InOrStdin())
	default:
		return none, usagef("the server has no OIDC issuer, so give a secret with --secret-file FILE")
	}
	if err != nil {
		return none, fmt.Errorf("--secret-file: %w", err)
	}
	return withCredential(l.Credential), nil
}

func newLogoutCommand(g *globals) *cobra.Command {
	return &cobra.Command{
		Use:   "logout",
		Short: "Forget the saved sign-in to a server",
		Long:  "Forget the saved sign-in to a server. This revokes nothing: a copy of the secret or the tokens still works.",
		Args:  noSecretArgument,
		RunE: func(cmd *cobra.Command, _ []string) error {
			p, server := &printer{asJSON: g.json}, canonical(g.serverURL())
			forgot, err := forgetLogin(cmd.Context(), server)
			if err != nil {
				return err
			}
			sentence := "No sign-in to %s was saved"
			if forgot {
				sentence = "Signed out of %s"
			}
			if err = p.result(map[string]any{"server": server, "forgotten": forgot}, sentence, server); err == nil {
				_, err = p.out.WriteTo(cmd.OutOrStdout())
			}
			return err
		},
	}
}

func forgetLogin(ctx context.Context, server string) (forgot bool, err error) {
	file, unlock, err := lockLogin(ctx, server)
	if err != nil {
		return false, err
	}
	defer unlock()
	if err = os.Remove(file); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}
