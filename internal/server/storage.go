package server

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/tarncatalog/tarn/internal/catalog"
	"github.com/tarncatalog/tarn/internal/warehouse"
)

func storageFlags(flags *pflag.FlagSet, s *warehouse.S3Settings) {
	flags.StringVar(&s.Endpoint, "s3-endpoint", "", "reach s3:// locations at this `URL` (default AWS's)")
	flags.StringVar(&s.Region, "s3-region", "", "the buckets' `REGION` (default $AWS_REGION or the profile's, else us-east-1)")
	flags.BoolVar(&s.PathStyle, "s3-path-style", false, "name a bucket in the path and not in the host, as many compatible stores want")
	flags.StringVar(&s.STSEndpoint, "sts-endpoint", "", "get the credentials to vend from this `URL` (default --s3-endpoint if set, else AWS's)")
}

var regionName = regexp.MustCompile(`^[\w-]{0,63}$`)

// openS3 returns nil, without a look at the SDK's settings, unless a prefix is on S3. It contacts nothing.
func openS3(ctx context.Context, settings warehouse.S3Settings, opts catalog.Options) (_ *warehouse.S3, err error) {
	if settings.Endpoint, err = checkEndpoint("--s3-endpoint", settings.Endpoint); err != nil {
		return nil, err
	}
	if settings.STSEndpoint, err = checkEndpoint("--sts-endpoint", settings.STSEndpoint); err != nil {
		return nil, err
	}
	if settings.Region = strings.TrimSpace(settings.Region); !regionName.MatchString(settings.Region) {
		return nil, fmt.Errorf("--s3-region takes a name such as eu-west-1, not %.100q", settings.Region)
	}
	if !warehouse.OnS3(opts.Warehouse) && !slices.ContainsFunc(opts.Allowed, warehouse.OnS3) {
		return nil, nil
	}
	return warehouse.NewS3(ctx, settings)
}

// parseBaseURL accepts only http[s]://HOST[:PORT][/PATH].
func parseBaseURL(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil && !strings.ContainsAny(text, "?#")
}

// checkEndpoint does not quote what it refuses, which may hold keys.
func checkEndpoint(flag, setting string) (string, error) {
	if setting = strings.TrimSpace(setting); setting == "" {
		return "", nil
	}
	u, ok := parseBaseURL(setting)
	if !ok {
		return "", fmt.Errorf("%s takes a URL such as https://store.example:9000, with no keys or query", flag)
	}
	return strings.TrimRight(u.String(), "/"), nil
}

// prepareStorage makes a local warehouse, and tries each prefix that is on S3. One that is
// only allowed may be meant for reading, so nothing is written there until a catalog is.
func prepareStorage(ctx context.Context, opts catalog.Options) error {
	if dir, local := strings.CutPrefix(opts.Warehouse, "file://"); local {
		if err := warehouse.MakeDir(dir); err != nil {
			return fmt.Errorf("--warehouse: %w", err)
		}
	} else if err := tryPrefix(ctx, opts.S3, opts.Warehouse, warehouse.ToWrite); err != nil {
		return fmt.Errorf("--warehouse: %w", err)
	}
	for _, prefix := range opts.Allowed {
		if !warehouse.OnS3(prefix) {
			continue
		}
		if err := tryPrefix(ctx, opts.S3, prefix, warehouse.ToList); err != nil {
			return fmt.Errorf("--allow-location: %w", err)
		}
	}
	return nil
}

func tryPrefix(ctx context.Context, s3 *warehouse.S3, prefix string, use warehouse.Use) error {
	area, err := warehouse.NewArea(s3, []string{prefix})
	if err != nil {
		return err
	}
	return area.Try(ctx, prefix, use)
}
