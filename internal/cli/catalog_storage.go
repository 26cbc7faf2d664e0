package cli

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/client"
)

var storageAccesses = []string{string(client.StorageOff), string(client.StorageVend), string(client.StorageSign)}

// storageFlags set how clients get at a catalog's files on S3.
type storageFlags struct {
	flags                *pflag.FlagSet
	access, role, delete string
}

func (f *storageFlags) add(cmd *cobra.Command) {
	f.flags = cmd.Flags()
	f.flags.StringVar(&f.role, "sts-role", "", "assume the role `ARN` for clients' access to S3, or none")
	f.flags.StringVar(&f.access, "storage-access", "", "say `HOW` clients that ask get at files on S3: vend, sign or off")
	f.flags.StringVar(&f.delete, "storage-delete", "", "say `WHETHER` that access may delete files in clean-up mode tarn: allow or refuse")
	_ = cmd.RegisterFlagCompletionFunc("storage-access", cobra.FixedCompletions(storageAccesses, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("storage-delete", cobra.FixedCompletions([]string{"allow", "refuse"}, cobra.ShellCompDirectiveNoFileComp))
}

func (f *storageFlags) given() bool {
	return slices.ContainsFunc([]string{"sts-role", "storage-access", "storage-delete"}, f.flags.Changed)
}

func (f *storageFlags) apply(ctx context.Context, s *session) error {
	change := client.StorageAccessChange{Access: client.StorageAccess(f.access)}
	if f.flags.Changed("storage-access") && !slices.Contains(storageAccesses, f.access) {
		return usagef("--storage-access takes vend, sign or off, not %q", f.access)
	}
	if f.flags.Changed("storage-delete") {
		if f.delete != "allow" && f.delete != "refuse" {
			return usagef("--storage-delete takes allow or refuse, not %q", f.delete)
		}
		change.Delete = new(f.delete == "allow")
	}
	switch role := strings.TrimSpace(f.role); {
	case role == "none":
		change.STSRole = new("")
	case role != "":
		change.STSRole = &role
	case f.flags.Changed("sts-role"): // An unset variable must not take a catalog's role away.
		return usagef("--sts-role takes an ARN, or none")
	}
	return s.client.SetStorageAccess(ctx, change)
}

// storageRows are left out for a catalog that has nothing to do with S3.
func storageRows(info *client.CatalogInfo) [][]string {
	if !strings.HasPrefix(info.Location, "s3") && cmp.Or(info.StorageAccess, client.StorageOff) == client.StorageOff && info.STSRole == "" && !info.StorageDelete {
		return nil
	}
	deletes := "refuse"
	if info.StorageDelete {
		deletes = "allow"
	}
	return [][]string{{"Storage access:", string(info.StorageAccess)}, {"STS role:", cmp.Or(info.STSRole, "none")}, {"Storage delete:", deletes}}
}
